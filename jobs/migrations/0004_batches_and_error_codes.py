import uuid

from django.db import migrations, models

_UNKNOWN_LAYOUT = "KCBoard does not know this layout. Say which column is which, and it will import it."


def code_errors(apps, schema_editor):
    apps.get_model("jobs", "Job").objects.filter(error=_UNKNOWN_LAYOUT).update(error_code="awaiting_columns")


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_task_names_and_costs")]

    operations = [
        migrations.AddField(
            "job",
            "batch",
            models.UUIDField(default=uuid.uuid4, help_text="Shared by jobs that were submitted together."),
        ),
        migrations.AlterField("job", "place_in_batch", models.PositiveIntegerField(default=0)),
        migrations.AddField(
            "job",
            "error_code",
            models.CharField(blank=True, help_text="For an error that other code acts on.", max_length=40),
        ),
        migrations.RunPython(code_errors),
    ]
