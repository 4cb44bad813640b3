"""The Practice tab: KCs with the advice, steps, the heat map, wheel-spinning, and each student's page."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_safe

from evaluation.curves.service import fitted_of
from evaluation.practice import service
from evaluation.practice.heat_map import heat_map_context
from evaluation.runs.choosing import statistical_model_in, switcher
from evaluation.runs.learning import evidence_is_slow, learning_notice
from evaluation.runs.results import run_of
from evaluation.texts.service import with_step_texts
from evaluation.values.service import records
from evaluation.web.downloads import csv_for_excel
from evaluation.web.forms import errors_as_messages, valid_query
from registry.access import visible_kc_model
from registry.models import KCModel
from studentmodels import InputError
from studentmodels.curves.entries import student_position
from studentmodels.practice.advice import ACTIONS
from studentmodels.practice.report import PracticeReport
from studentmodels.runs.learning import UNTESTED

_ROWS_ON_A_PAGE, _ADVICE_IN_VIEW, _ANSWERS_SHOWN, _SUGGESTED_STUDENTS = 100, 3, 90, 500
_KC_HEADINGS = {
    "kc": "KC",
    "students": "Students",
    "opportunities": "Typical opportunities",
    "opportunities_to_mastery": "Opportunities to mastery",
    "after_mastery": "Practice after mastery",
    "time_after_mastery": "Time after mastery",
    "stopped_short": "Students who stopped short",
    "learning": "Learning",
}
_STEP_HEADINGS = {
    "step": "Step",
    "kcs": "KC",
    "students": "Students",
    "error_rate": "Error rate",
    "predicted": "AFM predicts",
    "difference": "Difference in points, with its 95% interval",
}
Context = dict[str, Any]


@require_safe
def kcs(request: HttpRequest, pk: int) -> HttpResponse:
    def context(report: PracticeReport) -> Context:
        advice = {action: records(report.advice[report.advice["action"] == action]) for action in ACTIONS}
        return _listing(request.GET, report.kcs, _KC_HEADINGS, ["kc"]) | {
            "advice": [
                (action, rows[:_ADVICE_IN_VIEW], rows[_ADVICE_IN_VIEW:]) for action, rows in advice.items()
            ],
            "is_untested": (report.kcs["learning"] == UNTESTED).any(),
            "has_projections": report.kcs["projected"].any(),
        }

    return _page(request, pk, "kcs", context)


@require_safe
def steps(request: HttpRequest, pk: int) -> HttpResponse:
    def context(report: PracticeReport) -> Context:
        listing = _listing(request.GET, report.steps, _STEP_HEADINGS, ["step", "problem", "kcs"])
        return listing | {"verdicts": report.steps["verdict"].value_counts().to_dict()}

    return _page(request, pk, "steps", context)


@require_http_methods(["GET", "HEAD", "POST"])
def students(request: HttpRequest, pk: int) -> HttpResponse:
    if request.method == "POST":
        return _find_student(request, visible_kc_model(request, pk, only_reads=True))

    def context(report: PracticeReport) -> Context:
        suggested = report.students["student"][:_SUGGESTED_STUDENTS].tolist()
        return heat_map_context(report, request.GET) | {"suggested": suggested}

    return _page(request, pk, "students", context)


@require_safe
def student(request: HttpRequest, pk: int, student_number: int) -> HttpResponse:
    def context(report: PracticeReport) -> Context:
        if not 1 <= student_number <= len(report.fit.log.students):
            raise Http404("This log has no student of that number.")
        own = report.mastery[report.mastery["student_number"] == student_number]
        own = own.sort_values(["wheel_spinning", "mastery"], ascending=[False, True]).reset_index(names="row")
        listing = _listing(request.GET, own, {}, ["kc"])
        for row in listing["rows"]:
            row["answers"] = report.answers(row["row"])[:_ANSWERS_SHOWN]
        totals = records(report.students[report.students["student_number"] == student_number])
        name = report.fit.log.students[student_number - 1].as_py()
        return listing | {"student": name, "totals": next(iter(totals), None)}

    return _page(request, pk, "students", context, "student")


@require_safe
def wheel_spinning(request: HttpRequest, pk: int) -> HttpResponse:
    def context(report: PracticeReport) -> Context:
        return _listing(request.GET, report.wheel_spinning, {}, ["kc"]) | {
            "spinning": int((report.students["wheel_spinning"] > 0).sum()),
            "beyond_chance": int(report.students["beyond_chance"].sum()),
        }

    return _page(request, pk, "wheel-spinning", context)


@require_safe
@csv_for_excel
def download(request: HttpRequest, pk: int, table: str) -> HttpResponseBase:
    model = visible_kc_model(request, pk, service.ROLES[table])
    with errors_as_messages(request):
        return service.download(model, valid_query(service.ReportQuery(data=request.GET)), table)
    return redirect("kc-model-practice", pk)


def _page(
    request: HttpRequest, pk: int, part: str, fill: Callable[[PracticeReport], Context], template: str = ""
) -> HttpResponse:
    model, kind = visible_kc_model(request, pk, service.ROLES[part]), statistical_model_in(request.GET)
    context: Context = {
        "dataset": model.dataset,
        "kc_model": model,
        "practice_part": part,
        "choice": _choice(request),
    }
    context |= switcher(model.runs.all(), kind)
    tests_learning = part in service.WITH_LEARNING
    if tests_learning and _is_opening(request) and evidence_is_slow(model):
        tests_learning, context["pending"], context["testing"] = False, True, True
    elif tests_learning:
        context |= learning_notice(model)
    if (run := run_of(model, kind)) and run.finished_at:
        try:
            report = service.report_of(
                model, valid_query(service.ReportQuery(data=request.GET)), tests_learning
            )
            context |= fill(report) | {"report": report, "thresholds": service.VIEWERS_THRESHOLDS}
            if part == "steps":
                context["rows"] = with_step_texts(model.dataset, context["rows"])
        except InputError as error:
            context["error"] = str(error)
    return render(
        request, f"practice/{template or part}.html", context, status=400 if "error" in context else 200
    )


def _is_opening(request: HttpRequest) -> bool:
    """A page opens at once, and its live refresh, which does not ask for HTML by name, waits for the rest."""
    return "text/html" in request.headers.get("Accept", "") and "wait" not in request.GET


def _choice(request: HttpRequest) -> str:
    """The query that keeps the student model and the threshold from one of the report's pages to the next."""
    kept = QueryDict(mutable=True)
    kept.update(
        {name: request.GET[name] for name in ("statistical_model", "threshold") if request.GET.get(name)}
    )
    return f"?{kept.urlencode()}" if kept else ""


def _find_student(request: HttpRequest, model: KCModel) -> HttpResponse:
    """The id is posted and becomes a number, which keeps it out of addresses and logs."""
    with errors_as_messages(request):
        ids = fitted_of(model, statistical_model_in(request.GET)).log.students
        number = student_position(ids, request.POST.get("student", "").strip()) + 1
        return redirect(reverse("kc-model-practice-student", args=[model.pk, number]) + _choice(request))
    return redirect(request.path + _choice(request))


def _listing(
    address: QueryDict, rows: pd.DataFrame, headings: dict[str, str], searched: list[str]
) -> Context:
    """A page of the rows, in their own order unless the address sorts by one of the headings."""
    if words := address.get("q", ""):
        found = [rows[each].str.contains(words, case=False, regex=False) for each in searched]
        rows = rows[pd.concat(found, axis=1).any(axis=1)]
    ordering = address.get("ordering", "")
    if (field := ordering.removeprefix("-")) in headings:
        rows = rows.sort_values(field, ascending=ordering == field, kind="stable")
    page = Paginator(range(len(rows)), _ROWS_ON_A_PAGE).get_page(address.get("page"))
    direction = "ascending" if ordering == field else "descending"
    return {
        "page": page,
        "rows": records(rows.iloc[list(page)]),
        "headings": [
            (
                label,
                each if ordering == f"-{each}" else f"-{each}",
                direction * (each == field),
                each in searched,
            )
            for each, label in headings.items()
        ],
    }


_REPORT = "kc-models/<int:pk>/practice/"
urlpatterns = [
    path(_REPORT, kcs, name="kc-model-practice"),
    path(f"{_REPORT}steps/", steps, name="kc-model-practice-steps"),
    path(f"{_REPORT}students/", students, name="kc-model-practice-students"),
    path(f"{_REPORT}students/<int:student_number>/", student, name="kc-model-practice-student"),
    path(f"{_REPORT}wheel-spinning/", wheel_spinning, name="kc-model-practice-wheel-spinning"),
    *(path(f"{_REPORT}{table}.csv", download, {"table": table}) for table in service.ROLES),
]
