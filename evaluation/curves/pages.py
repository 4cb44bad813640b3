"""A model's curves: a grid or, with `kc` or `opportunity`, one curve and the steps behind a point."""

from dataclasses import asdict
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_http_methods

from evaluation.boards.work import WorkSummary, work_of
from evaluation.curves.service import CurvesQuery, PointQuery, curves_of, fitted_of, splits_for, steps_of
from evaluation.runs.choosing import statistical_model_in, switcher
from evaluation.runs.learning import learning_notice
from evaluation.runs.results import run_of
from evaluation.texts.service import with_step_texts
from evaluation.web.forms import errors_as_messages, valid_query
from evaluation.web.public import open_if_published
from registry.access import require, visible_kc_model
from registry.models import KCModel, Role
from registry.rates import TooOftenError, count_curves
from studentmodels import InputError, Log
from studentmodels.curves import Thresholds
from studentmodels.curves.entries import measure_columns, student_position
from studentmodels.curves.points import EARLY

_KCS_A_PAGE = 24
_STEPS_A_PAGE = 50
_SUGGESTED_STUDENTS = 500
_MEASURES = {
    "error_rate": "Error rate",
    "assistance": "Assistance score",
    "duration": "Step duration",
    "correct_duration": "Correct step duration",
    "error_duration": "Error step duration",
}
_ORDERINGS = {
    "misfit": "Worst fit first",
    "name": "Name",
    "category": "DataShop's category",
    "observations": "Most observations",
    "error_rate": "Highest error rate",
    "slope": "Lowest slope in AFM",
}


@open_if_published
@require_http_methods(["GET", "HEAD", "POST"])
def curves_page(request: HttpRequest, pk: int) -> HttpResponse:
    model = visible_kc_model(request, pk, Role.PUBLIC, only_reads=True)
    context: dict[str, Any] = {"dataset": model.dataset, "kc_model": model}
    kind = statistical_model_in(request.GET)
    context |= switcher(model.runs.all(), kind) | learning_notice(model)
    jobs = [job for job in work_of(model.dataset, kind) if job.kc_model_id == pk]
    if not ((run := run_of(model, kind)) and run.finished_at):
        work = WorkSummary(jobs, finished=0)
        context |= {"work": work, "pending": bool(work.unfinished)}
    elif request.method == "POST":
        return _choose_student(request, fitted_of(model, kind).log)
    else:
        try:
            count_curves(request)
            context |= _curves_context(model, request.GET)
        except TooOftenError as error:
            refusal = render(request, "pages/curves.html", context | {"error": str(error)}, status=429)
            refusal["Retry-After"] = error.seconds
            return refusal
        except InputError as error:
            context["error"] = str(error)
    return render(request, "pages/curves.html", context, status=400 if "error" in context else 200)


def _choose_student(request: HttpRequest, log: Log) -> HttpResponse:
    """The id is posted and becomes a number, which keeps it out of addresses and logs."""
    address = request.GET.copy()
    for name in ("student_number", "page"):
        address.pop(name, None)
    with errors_as_messages(request):
        if student := request.POST.get("student", "").strip():
            address["student_number"] = str(student_position(log.students, student) + 1)
    return redirect(f"{request.path}?{address.urlencode()}")


def _curves_context(model: KCModel, address: QueryDict) -> dict[str, Any]:
    dataset, log, given = model.dataset, fitted_of(model, statistical_model_in(address)).log, address.copy()
    given.setdefault("ordering", "misfit")
    if not dataset.can_edit:
        given.pop("group", None)  # Choosing a group's point lists everyone's steps.
    if number := given.get("student_number"):
        require(dataset, Role.EDITOR)
        if not (number.isdecimal() and len(number) < 10 and 1 <= int(number) <= len(log.students)):
            raise InputError(f"Students are numbered from 1 to {len(log.students):,}.")
        given["student"] = log.students[int(number) - 1].as_py()
    query = valid_query(CurvesQuery(data=given))
    curves, found = curves_of(model, query)
    context = {
        "query": query,
        "measure": _MEASURES[query["measure"]],
        "measures": {
            name: label for name, label in _MEASURES.items() if measure_columns(log, name) is not None
        },
        "splits": [name for name in splits_for(dataset) if name in log.rows.column_names],
        "orderings": _ORDERINGS,
        "students": log.students[:_SUGGESTED_STUDENTS].to_pylist() if dataset.can_edit else [],
        "own_thresholds": any(query[name] != usual for name, usual in asdict(Thresholds()).items()),
    }
    grid_page = Paginator(found, _KCS_A_PAGE).get_page(given.get("page"))
    stride = curves.stride_for(found[-1:] if query.get("kc") else grid_page)
    overall = curves.overall(stride)
    main = curves.curve(found[-1], stride) if query.get("kc") else overall
    drawn: dict[str, Any] = {
        "model": model.name,
        "main": main.as_dict(),
        "grid": [],
    }
    drawn |= {"groups": [group.name for group in overall.groups], "one_student": "student" in query}
    if given.get("opportunity"):
        point = valid_query(PointQuery(data=given))
        steps = steps_of(model, point)
        page = Paginator(range(len(steps)), _STEPS_A_PAGE).get_page(given.get("page"))
        rows = steps.slice((page.number - 1) * _STEPS_A_PAGE, _STEPS_A_PAGE).to_pylist()
        context |= {
            "point": point,
            "page": page,
            "steps": list(map(_in_percent, with_step_texts(model.dataset, rows))),
        }
        drawn["picked"] = point["opportunity"]
    elif not query.get("kc"):
        grid = [curves.curve(kc, stride) for kc in grid_page]
        drawn["grid"] = [curve.as_dict() for curve in grid]
        context |= {
            "page": grid_page,
            "grid": grid,
            "categories": curves.category_counts(query["search"]),
            "verdicts": curves.verdict_counts(query["search"]),
        }
    return context | {"main": main, "drawn": drawn, "early": EARLY}


def _in_percent(step: dict[str, Any]) -> dict[str, Any]:
    return step | {name: 100 * step[name] for name in ("error_rate", "predicted", "residual")}


urlpatterns = [path("kc-models/<int:pk>/curves/", curves_page, name="kc-model-curves")]
