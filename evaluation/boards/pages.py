from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from evaluation.boards import service
from evaluation.boards.options import BoardOptions, statistical_model_in
from evaluation.boards.table import BoardTable
from evaluation.boards.work_summary import WorkSummary
from evaluation.runs import fits
from evaluation.web.downloads import csv_for_excel
from evaluation.web.public import open_if_published
from registry.access import visible_dataset
from registry.models import Dataset, Role
from studentmodels.ranking.uncertainty import FEWEST_UNITS


@open_if_published
@require_http_methods(["GET", "HEAD", "POST"])
def leaderboard(request: HttpRequest, pk: int) -> HttpResponse:
    """Posting to a board's address fits the KC models that it lacks."""
    dataset = visible_dataset(request, pk, Role.PUBLIC)
    options = BoardOptions.from_query(request.GET)
    if request.method == "POST":
        fits.fit_board(dataset, options.kind.name)
        return redirect(request.get_full_path())
    board = service.leaderboard(dataset, options.ordering, options.kind.name)
    upload = dataset.kc_model_uploads.filter(pk=options.upload or 0).first() if dataset.can_edit else None
    context = {
        "dataset": dataset,
        "options": options,
        "board": board,
        "table": BoardTable(board.results, options),
        "work": WorkSummary(board.jobs, finished=len(board.kc_models)),
        "upload": upload,
        "models": board.kc_models,
        "fewest_students": FEWEST_UNITS,
        "new_models": set(upload.kc_models.values_list("pk", flat=True)) if upload else set(),
        # If the import ended between the two reads, one more refresh brings the dataset's counts.
        "pending": board.pending or dataset.status == Dataset.Status.IMPORTING,
    }
    return render(request, "pages/leaderboard.html", context)


@open_if_published
@require_safe
@csv_for_excel
def download(request: HttpRequest, pk: int, extension: str) -> HttpResponse:
    options = BoardOptions.from_query(request.GET)
    return service.download(
        visible_dataset(request, pk, Role.PUBLIC),
        extension,
        options.ordering,
        options.extra_fields,
        options.kind.name,
    )


@require_POST
def retry(request: HttpRequest, pk: int, job_id: int | None = None) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    if job_id is None:
        service.retry_imports_and_fits(dataset, statistical_model_in(request.POST).name)
    else:
        service.retry(dataset, job_id)
    return _back(request, pk)


@require_POST
def cancel(request: HttpRequest, pk: int, job_id: int | None = None) -> HttpResponse:
    dataset = visible_dataset(request, pk)
    if job_id is None:
        service.cancel_imports_and_fits(dataset, statistical_model_in(request.POST).name)
    else:
        service.cancel(dataset, job_id)
    return _back(request, pk)


def _back(request: HttpRequest, pk: int) -> HttpResponse:
    page = request.POST.get("next", "")
    if page.startswith("/") and url_has_allowed_host_and_scheme(page, allowed_hosts=None):
        return redirect(page)
    return redirect("dataset-detail", pk)
