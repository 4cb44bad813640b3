from typing import Any

import pandas as pd
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation.runs.choosing import statistical_model_in, switcher
from evaluation.runs.learning import learning_notice
from evaluation.runs.results import run_of
from evaluation.values import service
from evaluation.web.downloads import csv_for_excel
from evaluation.web.forms import errors_as_messages
from registry.access import visible_kc_model
from registry.models import Role
from studentmodels import InputError
from studentmodels.runs.values import STATUSES

_ROWS_ON_A_PAGE = 100
_ROLES = {"kcs": Role.VIEWER, "students": Role.EDITOR}
_HEADINGS = {
    "kc": "KC",
    "learning": "Learning",
    "learning_slope": "Slope, allowing for steps",
    "intercept": "Intercept (logit)",
    "probability": "Intercept (probability)",
    "proficiency": "Proficiency (logit)",
}
_COUNTS = ("steps", "observations")


@require_safe
def values(request: HttpRequest, pk: int, table: str) -> HttpResponse:
    model = visible_kc_model(request, pk, _ROLES[table])
    kind = statistical_model_in(request.GET)
    context: dict[str, Any] = {"dataset": model.dataset, "kc_model": model, "table": table}
    context |= switcher(model.runs.all(), kind) | (learning_notice(model) if table == "kcs" else {})
    if (run := run_of(model, kind)) and run.finished_at:
        context |= {"run": run, "result": run.figures}
        try:
            found = service.values_of(model, kind)
        except InputError:  # It has nothing by KC or by student, which the page says.
            return render(request, "pages/kc_model_values.html", context)
        used = set(found.kcs.filter(regex="_status$").to_numpy().ravel()) - {"estimated"}
        context |= _listing(request, getattr(found, table))
        context |= {
            "notes": found.notes,
            "statuses": {name: STATUSES[name] for name in STATUSES if name in used},
        }
    return render(request, "pages/kc_model_values.html", context)


@require_safe
@csv_for_excel
def download(request: HttpRequest, pk: int, table: str) -> HttpResponseBase:
    with errors_as_messages(request):
        return service.download(
            visible_kc_model(request, pk, _ROLES[table]), table, statistical_model_in(request.GET)
        )
    return redirect("kc-model-detail", pk)


def _listing(request: HttpRequest, rows: pd.DataFrame) -> dict[str, Any]:
    fields = [each for each in rows.columns if not each.endswith(("_se", "_status", "probability"))]
    if "probability" in rows:
        fields.insert(fields.index("intercept") + 1, "probability")
    headings = {each: _HEADINGS.get(each, each.replace("_", " ").capitalize()) for each in fields}
    parameters = [each for each in fields[1:] if each not in _COUNTS]
    name, ordering = next(iter(headings)), request.GET.get("ordering", "")
    ordering = ordering if ordering.removeprefix("-") in headings else name
    field = ordering.removeprefix("-")
    rows = rows[rows[name].astype(str).str.contains(request.GET.get("q", ""), case=False, regex=False)]
    rows = rows.sort_values(field, ascending=ordering == field, kind="stable")
    page = Paginator(range(len(rows)), _ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    direction = "ascending" if ordering == field else "descending"
    return {
        "page": page,
        "labels": list(headings.values()),
        "has_errors": any(f"{each}_se" in rows for each in parameters if each != "learning_slope"),
        "own_columns": len(parameters) - 2 * ("learning" in rows),
        "has_parameters": bool(parameters),
        "rows": [
            (
                row[name],
                [row[each] for each in _COUNTS if each in row],
                row.get("learning"),
                [
                    (row[each], row.get(f"{each}_se"), row.get(f"{each}_status"))
                    for each in parameters
                    if each != "learning"
                ],
            )
            for row in service.records(rows.iloc[list(page)])
        ],
        "ordering": ordering,
        "headings": [
            (label, f"-{each}" if each == ordering else each, direction if each == field else "")
            for each, label in headings.items()
        ],
    }


urlpatterns = [
    path("kc-models/<int:pk>/values/", values, {"table": "kcs"}, "kc-model-values"),
    path("kc-models/<int:pk>/values.csv", download, {"table": "kcs"}, "kc-model-values-csv"),
    path("kc-models/<int:pk>/proficiencies/", values, {"table": "students"}, "kc-model-proficiencies"),
    path(
        "kc-models/<int:pk>/proficiencies.csv", download, {"table": "students"}, "kc-model-proficiencies-csv"
    ),
]
