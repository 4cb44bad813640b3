"""A dataset's Elo tab, and the page of one study."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_safe

from evaluation import boards, deletion, elo
from evaluation.models import EloStudy
from evaluation.pages.elo_figures import in_words, study_context
from evaluation.pages.elo_form import EloForm
from evaluation.pages.forms import errors_on
from evaluation.templatetags.figures import counted
from jobs.models import Job
from registry import rates
from registry.access import visible_dataset, visible_part
from registry.models import Dataset, Role
from studentmodels import InputError
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, ELO_LISTING

_STUDIES_A_PAGE = 20
_DOWNLOADS = {
    "table": ("Table of variants", "Every metric with its interval, as CSV."),
    "difficulties": ("Item difficulties", "Each item under every variant, as CSV."),
    "skills": ("Student skills", "Each student's skills under every variant, as CSV. It has student ids."),
}


@require_http_methods(["GET", "HEAD", "POST"])
def studies(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk, Role.VIEWER)
    context: dict[str, Any] = {"dataset": dataset, "pending": dataset.status == Dataset.Status.IMPORTING}
    if dataset.status != Dataset.Status.READY:
        return render(request, "elo/studies.html", context)
    if dataset.can_edit:
        options = elo.options(dataset)
        form = EloForm(request.POST if request.method == "POST" else None, options)
        context |= {"form": form, "options": options}
        if form.is_valid():
            with errors_on(form, "__all__"):
                rates.count_search(request.user)
                return redirect("elo-study", elo.start_study(dataset, form.settings()).pk)
    page = Paginator(elo.studies_of(dataset), _STUDIES_A_PAGE).get_page(request.GET.get("page"))
    context |= {
        "page": page,
        "studies": [_listed(each) for each in page],
        "latest": elo.studies_of(dataset).filter(job__state=Job.State.DONE).first(),
        "pending": any(each.job.state in Job.UNFINISHED for each in page),
    }
    return render(request, "elo/studies.html", context, status=400 if request.method == "POST" else 200)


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
        context |= study_context(elo.summary(study), ordering)
        context["files"] = [
            (reverse(f"elo-study-{kind}", args=[pk]), *_DOWNLOADS[kind])
            for kind, least in elo.DOWNLOADS.items()
            if study.dataset.role >= least
        ]
    return render(request, "elo/study.html", context)


@require_safe
def items(request: HttpRequest, pk: int) -> HttpResponse:
    """The points of the scatter plot, and a note on them."""
    x, y, family = (request.GET.get(name, "").strip() for name in ("x", "y", "family"))
    try:
        found = elo.scatter(_visible_study(request, pk, Role.VIEWER), x, y, highlight=family)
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
def download(request: HttpRequest, pk: int, kind: str) -> HttpResponseBase:
    try:
        return elo.download(_visible_study(request, pk, elo.DOWNLOADS[kind]), kind)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("elo-study", pk)


@require_http_methods(["GET", "HEAD", "POST"])
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    study = _visible_study(request, pk)
    if request.method == "POST":
        deletion.delete_analysis(study)
        messages.success(request, "The study is deleted.")
        return redirect("dataset-elo", study.dataset_id)
    return render(request, "elo/delete.html", {"dataset": study.dataset, "study": study})


def _visible_study(request: HttpRequest, pk: int, least: Role = Role.EDITOR) -> EloStudy:
    return visible_part(request, EloStudy.objects.select_related("job"), pk, least)


def _listed(study: EloStudy) -> tuple[EloStudy, dict[str, Any], str]:
    """With its settings, as resolved once it has run, and its best variant."""
    if study.summary is None:
        return study, study.settings, ""
    best = study.summary["rows"][0]
    words = "–" if best["auc"] is None else f"{best['auc']:.4f}: {in_words(best)}"
    return study, study.summary["settings"], words


def _item_name(item: dict[str, Any]) -> str:
    return " / ".join(dict.fromkeys(filter(None, (item["problem"], item["step"]))))


urlpatterns = [
    path("datasets/<int:pk>/elo/", studies, name="dataset-elo"),
    path("elo-studies/<int:pk>/", detail, name="elo-study"),
    path("elo-studies/<int:pk>/items/", items, name="elo-study-items"),
    path("elo-studies/<int:pk>/delete/", delete, name="elo-study-delete"),
    *(
        path(f"elo-studies/<int:pk>/{kind}.csv", download, {"kind": kind}, f"elo-study-{kind}")
        for kind in elo.DOWNLOADS
    ),
]
