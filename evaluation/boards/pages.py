from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from evaluation.analyses.service import retry_jobs
from evaluation.boards import downloads, service, work
from evaluation.boards.options import BoardOptions
from evaluation.boards.table import BoardTable
from evaluation.boards.work import WorkSummary
from evaluation.runs import asking
from evaluation.runs.choosing import statistical_model_in
from evaluation.web.downloads import csv_for_excel
from evaluation.web.forms import errors_as_messages, say_too_late_to_stop
from evaluation.web.public import open_if_published
from jobs.models import Job
from registry.access import visible_dataset
from registry.contents import row_columns
from registry.models import Dataset, Role
from studentmodels.data.kc_sets import BUILT_IN_MODELS
from studentmodels.models import EVERY_MODEL
from studentmodels.ranking.uncertainty import FEWEST_UNITS


@open_if_published
@require_http_methods(["GET", "HEAD", "POST"])
def leaderboard(request: HttpRequest, pk: int) -> HttpResponse:
    """Posting to a board's address fits the KC models that it lacks."""
    dataset = visible_dataset(request, pk, Role.PUBLIC)
    options = BoardOptions.from_query(request.GET)
    if options.board == EVERY_MODEL:
        return redirect(f"{reverse('dataset-student-models', args=[pk])}?{options.query}")
    if request.method == "POST":
        with errors_as_messages(request):
            asking.fit_board(dataset, options.board)
        return redirect(request.get_full_path())
    board = service.leaderboard(dataset, options.ordering, options.board)
    upload = dataset.kc_model_uploads.filter(pk=options.upload or 0).first() if dataset.can_edit else None
    added = upload.kc_models.all() if upload else dataset.kc_models.filter(pk=options.added or 0)
    new_models = set(added.values_list("pk", flat=True))
    context = {
        "dataset": dataset,
        "options": options,
        "board": board,
        "table": BoardTable(board.results, options),
        "work": WorkSummary(board.jobs, finished=sum(not row["external_id"] for row in board.results)),
        "objection": board.unfitted and options.traits.objection(row_columns(dataset)),
        "upload": upload,
        "offers_proposal": dataset.can_change and _has_only_built_in_models(dataset),
        "models": board.kc_models,
        "fewest_students": FEWEST_UNITS,
        "new_models": new_models,
        "new_rows": [row for row in board.results if row["id"] in new_models],
        # If the import ended between the two reads, one more refresh brings the dataset's counts.
        "pending": board.pending or dataset.status == Dataset.Status.IMPORTING,
    }
    return render(request, "pages/leaderboard.html", context)


@open_if_published
@require_safe
@csv_for_excel
def download(request: HttpRequest, pk: int, extension: str) -> HttpResponse:
    options = BoardOptions.from_query(request.GET)
    return downloads.download(
        visible_dataset(request, pk, Role.PUBLIC),
        extension,
        options.ordering,
        options.extra_fields,
        options.board,
        options.intervals,
    )


@require_POST
def retry(request: HttpRequest, pk: int, job_id: int | None = None) -> HttpResponse:
    retry_jobs(_chosen_jobs(request, pk, job_id))
    return back(request, reverse("dataset-detail", args=[pk]))


@require_POST
def cancel(request: HttpRequest, pk: int, job_id: int | None = None) -> HttpResponse:
    if not work.cancel(_chosen_jobs(request, pk, job_id)):
        say_too_late_to_stop(request)
    return back(request, reverse("dataset-detail", args=[pk]))


def _has_only_built_in_models(dataset: Dataset) -> bool:
    return bool(dataset.version) and not dataset.kc_models.exclude(name__in=BUILT_IN_MODELS).exists()


def _chosen_jobs(request: HttpRequest, pk: int, job_id: int | None) -> QuerySet[Job]:
    """One, or else those that the posting page lists."""
    dataset, board = visible_dataset(request, pk), statistical_model_in(request.POST, or_all=True)
    return work.listed_jobs(dataset, board) if job_id is None else work.jobs_of(dataset, job_id)


def back(request: HttpRequest, usual: str) -> HttpResponse:
    """To the page that the form names, or else to the `usual` address."""
    page = request.POST.get("next", "")
    if page.startswith("/") and url_has_allowed_host_and_scheme(page, allowed_hosts=None):
        return redirect(page)
    return redirect(usual)
