"""The student model that a page's address asks for, and the links to the others."""

from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict

from evaluation.models import Run
from studentmodels.models import AFM, EVERY_MODEL, STUDENT_MODELS


def statistical_model_in(query: QueryDict, or_all: bool = False) -> str:
    asked = query.get("statistical_model", "").lower()
    return asked if asked in STUDENT_MODELS or (or_all and asked == EVERY_MODEL) else AFM.name


def switcher(runs: QuerySet[Run], chosen: str) -> dict[str, Any]:
    """For `components/student_model_switch.html`: the student models of the finished `runs`."""
    finished = runs.filter(finished_at__isnull=False).order_by().values_list("statistical_model", flat=True)
    fitted = {AFM.name, chosen, *finished.distinct()}
    return {
        "kind": STUDENT_MODELS[chosen],
        "kinds": [kind for name, kind in STUDENT_MODELS.items() if name in fitted],
        "and_kind": "" if chosen == AFM.name else f"&statistical_model={chosen}",
    }
