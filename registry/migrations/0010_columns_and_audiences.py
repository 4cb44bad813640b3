"""Notes which KC models came with their log, and which versions have viewers or a public."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q

_VIEWER = 2


def fill_in(apps: Any, schema_editor: Any) -> None:
    of_log = apps.get_model("registry", "KCModel").objects.filter(upload=None, matched_steps=None)
    of_log.update(column=F("name"))
    has_audience = Q(dataset__published=True) | Q(dataset__shares__role=_VIEWER)
    apps.get_model("registry", "Version").objects.filter(has_audience).update(was_seen=True)


class Migration(migrations.Migration):
    dependencies = [("registry", "0009_more_versions")]
    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
