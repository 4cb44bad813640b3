"""A dataset's leaderboard, with the work that is still to come."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q, QuerySet
from django.http import HttpResponse

from evaluation.downloads import attachment
from evaluation.leads import current_contenders
from evaluation.models import FIGURES, Analysis, Fit, Result
from jobs import queue
from jobs.models import Job
from registry.models import Dataset, KCModelUpload
from studentmodels.exporting.latex import to_latex
from studentmodels.leaderboard import DEFAULT_ORDERING, Row, rank_models, to_csv
from studentmodels.leads import rows_with_leads


@dataclass(frozen=True)
class Work:
    """An import or a fit that is waiting, running, failed or cancelled."""

    KINDS = ("import", "kc-models", "fit")

    kind: str
    name: str
    """Of the file, or of the KC model."""
    id: int | None
    """The job's. A file of KC models has none until the log is imported."""
    state: str
    progress: float
    error: str
    kc_model_id: int | None = None
    upload_id: int | None = None


@dataclass(frozen=True)
class Board:
    pending: int
    """Imports and fits that are waiting or running."""
    results: list[Row]
    """`rank_models` rows of the finished models, with `LEAD_FIELDS`, `id`, `description` and `author`."""
    jobs: list[Work]


def leaderboard(dataset: Dataset, ordering: str = DEFAULT_ORDERING) -> Board:
    """Raises `InputError` for an unknown ordering."""
    # Jobs are read in the order in which they beget each other, and results last. Then work that ends
    # meanwhile is seen twice rather than not at all, and `pending == 0` always comes with a whole board.
    work = _imports(dataset) + _fits(dataset)
    contenders = current_contenders(
        Result.objects.filter(kc_model__dataset=dataset),
        *FIGURES,
        "kc_model",
        name=F("kc_model__name"),
        description=F("kc_model__description"),
        author=F("kc_model__author"),
    )
    rows = rows_with_leads(contenders)
    results = rank_models(({"id": row.pop("kc_model"), **row} for row in rows), ordering)
    finished = {row["id"] for row in results}
    work = [each for each in work if each.kc_model_id not in finished]
    return Board(sum(each.state in Job.UNFINISHED for each in work), results, work)


def download(
    dataset: Dataset, extension: str, ordering: str = DEFAULT_ORDERING, extra_fields: Sequence[str] = ()
) -> HttpResponse:
    """The finished rows as `csv` or `json` with every field, or as `tex` with the usual and extra ones."""
    rows = leaderboard(dataset, ordering).results
    if extension == "tex":
        text = to_latex(rows, extra_fields)
    else:
        text = to_csv(rows) if extension == "csv" else json.dumps(rows, indent=2, ensure_ascii=False)
    return attachment(text, dataset.name, f"leaderboard.{extension}")


def retry(dataset: Dataset, job_id: int | None = None) -> int:
    """Queues one failed or cancelled job of the dataset again, or all of them. Returns how many."""
    jobs = jobs_of(dataset)
    return queue.retry(jobs if job_id is None else jobs.filter(pk=job_id))


def cancel(dataset: Dataset, job_id: int | None = None) -> int:
    """Stops one unfinished job of the dataset, or all of them. Returns how many were stopped."""
    jobs = jobs_of(dataset)
    return queue.cancel((jobs if job_id is None else jobs.filter(pk=job_id)).values_list("pk", flat=True))


def cancel_imports_and_fits(dataset: Dataset) -> None:
    queue.cancel([work.id for work in _imports(dataset) + _fits(dataset) if work.id])


def jobs_of(dataset: Dataset) -> QuerySet[Job]:
    wanted = Q(pk=dataset.job_id) | Q(pk__in=Fit.objects.filter(kc_model__dataset=dataset).values("job"))
    parts: list[Any] = [KCModelUpload, *Analysis.__subclasses__()]
    for part in parts:
        wanted |= Q(pk__in=part.objects.filter(dataset=dataset).values("job"))
    return Job.objects.filter(wanted)


def _imports(dataset: Dataset) -> list[Work]:
    job = Job.objects.filter(pk=dataset.job_id).exclude(state=Job.State.DONE).first()
    work = [_work("import", dataset.file_name, job)] if job else []
    for upload in dataset.kc_model_uploads.filter(report__isnull=True).select_related("job"):
        if upload.job:
            work.append(_work("kc-models", upload.file_name, upload.job, upload_id=upload.pk))
        elif job and job.state in Job.UNFINISHED:
            work.append(Work("kc-models", upload.file_name, None, Job.State.WAITING, 0, "", None, upload.pk))
    return work


def _fits(dataset: Dataset) -> list[Work]:
    fits = Fit.objects.filter(kc_model__dataset=dataset).exclude(job__state=Job.State.DONE)
    return [
        _work("fit", fit.kc_model.name, fit.job, kc_model_id=fit.kc_model_id)
        for fit in fits.select_related("job", "kc_model").order_by("pk")
    ]


def _work(kind: str, name: str, job: Job, **subject: int) -> Work:
    return Work(kind, name, job.pk, job.state, job.progress, job.error, **subject)
