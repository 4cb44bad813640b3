"""A dataset's Elo tab, and the page of one study."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_safe

from evaluation.analyses.pages import AnalysisTab
from evaluation.boards import service as boards
from evaluation.datasets import deletion
from evaluation.elo import service
from evaluation.elo.figures import study_context
from evaluation.elo.form import EloForm
from evaluation.models import EloStudy
from evaluation.templatetags.figures import counted
from evaluation.web.downloads import csv_for_excel
from evaluation.web.editing import delete_page
from jobs.models import Job
from registry.access import visible_part
from registry.models import Role
from studentmodels import InputError
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, ELO_LISTING

_DOWNLOADS = {
    "table": ("Table of variants", "Every metric with its interval, as CSV."),
    "difficulties": ("Item difficulties", "Each item under every variant, as CSV."),
    "skills": ("Student skills", "Each student's skills under every variant, as CSV. It has student ids."),
}
_TAB = AnalysisTab(
    "elo/studies.html", "elo-study", EloForm, service.options, service.start_study, service.studies_of
)


@require_http_methods(["GET", "HEAD", "POST"])
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    """Posting retries a failed study."""
    study = _visible_study(request, pk, Role.VIEWER)
    if request.method == "POST":
        boards.retry(study.dataset, study.job_id)
        return redirect("elo-study", pk)
    context: dict[str, Any] = {
        "dataset": study.dataset,
        "study": study,
        "pending": study.job.state in Job.UNFINISHED,
    }
    if study.job.state == Job.State.DONE:
        ordering = request.GET.get("ordering", "")
        if ordering.removeprefix("-") not in ELO_LISTING:
            ordering = DEFAULT_ELO_ORDERING
        context |= study_context(service.summary(study), ordering)
        context["files"] = [
            (reverse(f"elo-study-{kind}", args=[pk]), *_DOWNLOADS[kind])
            for kind, least in service.DOWNLOADS.items()
            if study.dataset.role >= least
        ]
    return render(request, "elo/study.html", context)


@require_safe
def items(request: HttpRequest, pk: int) -> HttpResponse:
    """The points of the scatter plot, and a note on them."""
    x, y, family = (request.GET.get(name, "").strip() for name in ("x", "y", "family"))
    try:
        found = service.scatter(_visible_study(request, pk, Role.VIEWER), x, y, highlight=family)
    except InputError as error:
        return JsonResponse({"detail": str(error)}, status=400)
    total = counted(found["count"], "item")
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
    try:
        return service.download(_visible_study(request, pk, service.DOWNLOADS[kind]), kind)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("elo-study", pk)


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    study = _visible_study(request, pk)
    return delete_page(
        request,
        "elo/delete.html",
        partial(deletion.delete_analysis, study),
        "the study",
        reverse("dataset-elo", args=[study.dataset_id]),
        dataset=study.dataset,
        study=study,
    )


def _visible_study(request: HttpRequest, pk: int, least: Role = Role.EDITOR) -> EloStudy:
    return visible_part(request, EloStudy.objects.select_related("job"), pk, least)


def _item_name(item: dict[str, Any]) -> str:
    return " / ".join(dict.fromkeys(filter(None, (item["problem"], item["step"]))))


urlpatterns = [
    path("datasets/<int:pk>/elo/", _TAB.page, name="dataset-elo"),
    path("elo-studies/<int:pk>/", detail, name="elo-study"),
    path("elo-studies/<int:pk>/items/", items, name="elo-study-items"),
    path("elo-studies/<int:pk>/delete/", delete, name="elo-study-delete"),
    *(
        path(f"elo-studies/<int:pk>/{kind}.csv", download, {"kind": kind}, f"elo-study-{kind}")
        for kind in service.DOWNLOADS
    ),
]
