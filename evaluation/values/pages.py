from typing import Any

import pandas as pd
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_safe

from evaluation.models import Result
from evaluation.values import service
from evaluation.web.downloads import csv_for_excel
from registry.access import visible_kc_model
from registry.models import Role
from studentmodels import InputError
from studentmodels.fitting.parameters import STATUSES

_ROWS_ON_A_PAGE = 100
_ROLES = {"kcs": Role.VIEWER, "students": Role.EDITOR}
_HEADINGS = {
    "kcs": {
        "kc": "KC",
        "steps": "Steps",
        "observations": "Observations",
        "intercept": "Intercept (logit)",
        "probability": "Intercept (probability)",
        "slope": "Slope",
    },
    "students": {"student": "Student", "observations": "Observations", "proficiency": "Proficiency (logit)"},
}


@require_safe
def values(request: HttpRequest, pk: int, table: str) -> HttpResponse:
    model = visible_kc_model(request, pk, _ROLES[table])
    result = Result.objects.afm().filter(kc_model=model).first()
    context: dict[str, Any] = {"dataset": model.dataset, "kc_model": model, "result": result, "table": table}
    if result:
        found = service.values_of(model)
        used = {*found.kcs["intercept_status"], *found.kcs["slope_status"]} - {"estimated"}
        context |= _listing(request, getattr(found, table), _HEADINGS[table])
        context |= {
            "notes": found.notes,
            "statuses": {name: STATUSES[name] for name in STATUSES if name in used},
        }
    return render(request, "pages/kc_model_values.html", context)


@require_safe
@csv_for_excel
def download(request: HttpRequest, pk: int, table: str) -> HttpResponseBase:
    try:
        return service.download(visible_kc_model(request, pk, _ROLES[table]), table)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("kc-model-detail", pk)


def _listing(request: HttpRequest, rows: pd.DataFrame, headings: dict[str, str]) -> dict[str, Any]:
    name, ordering = next(iter(headings)), request.GET.get("ordering", "")
    ordering = ordering if ordering.removeprefix("-") in headings else name
    field = ordering.removeprefix("-")
    rows = rows[rows[name].str.contains(request.GET.get("q", ""), case=False, regex=False)]
    rows = rows.sort_values(field, ascending=ordering == field, kind="stable")
    page = Paginator(range(len(rows)), _ROWS_ON_A_PAGE).get_page(request.GET.get("page"))
    direction = "ascending" if ordering == field else "descending"
    return {
        "page": page,
        "rows": service.records(rows.iloc[list(page)]),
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
