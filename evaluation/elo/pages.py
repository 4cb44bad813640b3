"""What the Elo study adds to the pages of any analysis."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from evaluation.analyses.service import analyses_of, visible_analysis
from evaluation.elo import downloads, results
from evaluation.elo.figures import study_context
from evaluation.elo.withholding import is_shown
from evaluation.models import Analysis
from evaluation.templatetags.figures import counted
from evaluation.web.downloads import csv_for_excel
from evaluation.web.forms import errors_as_messages
from jobs.models import Job
from registry.models import Dataset, Role
from studentmodels import InputError
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, ELO_LISTING
from studentmodels.elo.stored import up_to_date

_DOWNLOADS = {
    "table": ("Table of variants", "Every metric with its interval, as CSV."),
    "difficulties": ("Item difficulties", "Each item{limit} under every variant, as CSV."),
    "skills": ("Student skills", "Each student's skills under every variant, as CSV. It has student ids."),
}


def latest_findings(dataset: Dataset) -> dict[str, Any]:
    latest = analyses_of(dataset, results.KIND).filter(job__state=Job.State.DONE).first()
    summary = latest and latest.summary
    findings = up_to_date(summary)["findings"] if summary and is_shown(summary, dataset) else None
    return {"latest": latest, "findings": findings}


def results_context(request: HttpRequest, study: Analysis, summary: dict[str, Any]) -> dict[str, Any]:
    ordering = request.GET.get("ordering", "")
    if ordering.removeprefix("-") not in ELO_LISTING:
        ordering = DEFAULT_ELO_ORDERING
    files = [
        (reverse(f"elo-study-{kind}", args=[study.number]), title, about.format(limit=_limit(study.dataset)))
        for kind, (title, about) in _DOWNLOADS.items()
        if study.dataset.role >= downloads.DOWNLOADS[kind]
    ]
    return study_context(summary, ordering) | {"files": files}


@require_safe
def items(request: HttpRequest, pk: int) -> HttpResponse:
    """The points of the scatter plot, and a note on them."""
    x, y, family = (request.GET.get(name, "").strip() for name in ("x", "y", "family"))
    study = visible_analysis(request, results.KIND, pk, Role.VIEWER)
    try:
        found = results.scatter(study, x, y, highlight=family)
    except InputError as error:
        return JsonResponse({"detail": str(error)}, status=400)
    total = counted(found["count"], "item") + _limit(study.dataset)
    note = f"{found['highlighted']:,} of {total} highlighted." if family else f"{total}."
    if len(found["items"]) < found["count"]:
        note += f" Only {len(found['items']):,} are drawn, the most answered first."
    points = [
        {field: item[field] for field in ("answers", "x", "y", "highlighted")}
        | {"name": _item_name(item), "kcs": ", ".join(item["kcs"])}
        for item in found["items"]
    ]
    return JsonResponse({"items": points, "note": note})


@require_safe
@csv_for_excel
def download(request: HttpRequest, pk: int, kind: str) -> HttpResponseBase:
    with errors_as_messages(request):
        return downloads.download(
            visible_analysis(request, results.KIND, pk, downloads.DOWNLOADS[kind]), kind
        )
    return redirect("elo-study-detail", pk)


def _limit(dataset: Dataset) -> str:
    """Which items this reader gets, to follow the word "item"."""
    return "" if dataset.can_edit else f" with answers from at least {dataset.fewest_students} students"


def _item_name(item: dict[str, Any]) -> str:
    return " / ".join(dict.fromkeys(filter(None, (item["problem"], item["step"]))))


urlpatterns = [
    path("elo-studies/<int:pk>/items/", items, name="elo-study-items"),
    *(
        path(f"elo-studies/<int:pk>/{kind}.csv", download, {"kind": kind}, f"elo-study-{kind}")
        for kind in downloads.DOWNLOADS
    ),
]
