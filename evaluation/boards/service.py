"""A dataset's leaderboard, with the work that is still to come."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpResponse

from evaluation.analyses.service import retry_jobs
from evaluation.boards.leads import current_contenders
from evaluation.models import FIGURES, Analysis, Fit
from evaluation.web.downloads import attachment
from jobs import queue
from jobs.models import Job
from registry.models import Dataset, KCModelUpload
from studentmodels.exporting import to_csv
from studentmodels.exporting.latex import to_latex
from studentmodels.fitting.statistical_models import AFM, USES_OUTCOMES
from studentmodels.ranking.leaderboard import DEFAULT_ORDERING, Row, rank_models
from studentmodels.ranking.leads import rows_with_leads

_UNNAMED = {"import": "the log", "kc-models": "a file of KC models"}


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
    statistical_model: str
    pending: int
    """Imports, and fits of this statistical model, that are waiting or running."""
    unfitted: int
    """KC models for which this statistical model has not been asked."""
    withheld: int
    """Rows that cover too few students for this reader."""
    results: list[Row]
    """`rank_models` rows with `LEAD_FIELDS`. Each has a KC model's `id`, or else an `external_id`."""
    jobs: list[Work]

    @property
    def kc_models(self) -> list[Row]:
        """The results without the external analyses."""
        return [row for row in self.results if row["id"]]

    @property
    def note(self) -> str:
        return "" if self.statistical_model == AFM.name else USES_OUTCOMES


def leaderboard(
    dataset: Dataset, ordering: str = DEFAULT_ORDERING, statistical_model: str = AFM.name
) -> Board:
    """Raises `InputError` for an unknown ordering."""
    # Jobs are read in the order in which they beget each other, and results last. Then work that ends
    # meanwhile is seen twice rather than not at all, and `pending == 0` always comes with a whole board.
    work = _imports(dataset) + _fits(dataset, statistical_model)
    asked = Fit.objects.filter(kc_model__dataset=dataset, statistical_model=statistical_model)
    unfitted = dataset.kc_models.exclude(pk__in=asked.values("kc_model")).count()
    rows = rows_with_leads(current_contenders(dataset.pk, statistical_model, *FIGURES))
    # Models on the same rows have the same students, so a group is withheld whole or not at all.
    results = rank_models((row for row in rows if row["students"] >= dataset.fewest_students), ordering)
    for row in results:
        row["fingerprint"] = dataset.shown_fingerprint(row["fingerprint"])
        row["description"] = dataset.shown_description(row["description"])
    finished = {row["id"] for row in rows if row["id"]}
    work = [each for each in work if each.kc_model_id not in finished]
    pending = sum(each.state in Job.UNFINISHED for each in work)
    return Board(statistical_model, pending, unfitted, len(rows) - len(results), results, work)


def download(
    dataset: Dataset,
    extension: str,
    ordering: str = DEFAULT_ORDERING,
    extra_fields: Sequence[str] = (),
    statistical_model: str = AFM.name,
) -> HttpResponse:
    """The finished rows as `csv` or `json` with every field, or as `tex` with the usual and extra ones."""
    board = leaderboard(dataset, ordering, statistical_model)
    rows, is_usual = board.results, statistical_model == AFM.name
    if extension == "tex":
        about = f"{statistical_model.upper()}, which has student folds alone. {board.note}"
        text = to_latex(rows, extra_fields, "" if is_usual else about)
    else:
        text = to_csv(rows) if extension == "csv" else json.dumps(rows, indent=2, ensure_ascii=False)
    prefix = "" if is_usual else f"{statistical_model}-"
    return attachment(text, dataset.name, f"{prefix}leaderboard.{extension}")


def retry(dataset: Dataset, job_id: int | None = None) -> int:
    """Queues one failed or cancelled job of the dataset again, or all of them. Returns how many."""
    jobs = jobs_of(dataset)
    return retry_jobs(jobs if job_id is None else jobs.filter(pk=job_id))


def cancel(dataset: Dataset, job_id: int | None = None) -> int:
    """Stops one unfinished job of the dataset, or all of them. Returns how many were stopped."""
    jobs = jobs_of(dataset)
    return queue.cancel((jobs if job_id is None else jobs.filter(pk=job_id)).values_list("pk", flat=True))


def _listed_jobs(dataset: Dataset, statistical_model: str) -> list[int]:
    """The ids of the jobs that a board lists."""
    return [work.id for work in _imports(dataset) + _fits(dataset, statistical_model) if work.id]


def cancel_imports_and_fits(dataset: Dataset, statistical_model: str = AFM.name) -> None:
    queue.cancel(_listed_jobs(dataset, statistical_model))


def retry_imports_and_fits(dataset: Dataset, statistical_model: str) -> None:
    queue.retry(Job.objects.filter(pk__in=_listed_jobs(dataset, statistical_model)))


def jobs_of(dataset: Dataset) -> QuerySet[Job]:
    wanted = Q(pk=dataset.job_id) | Q(pk__in=Fit.objects.filter(kc_model__dataset=dataset).values("job"))
    parts: list[Any] = [KCModelUpload, Analysis]
    for part in parts:
        wanted |= Q(pk__in=part.objects.filter(dataset=dataset).values("job"))
    return Job.objects.filter(wanted)


def _imports(dataset: Dataset) -> list[Work]:
    job = Job.objects.filter(pk=dataset.job_id).exclude(state=Job.State.DONE).first()
    work = [_work(dataset, "import", dataset.file_name, job)] if job else []
    for upload in dataset.kc_model_uploads.filter(report__isnull=True).select_related("job"):
        if upload.job:
            work.append(_work(dataset, "kc-models", upload.file_name, upload.job, upload_id=upload.pk))
        elif job and job.state in Job.UNFINISHED:
            work.append(Work("kc-models", upload.file_name, None, Job.State.WAITING, 0, "", None, upload.pk))
    return work if dataset.can_edit else [replace(each, name=_UNNAMED[each.kind]) for each in work]


def _fits(dataset: Dataset, statistical_model: str) -> list[Work]:
    fits = Fit.objects.filter(kc_model__dataset=dataset, statistical_model=statistical_model)
    fits = fits.exclude(job__state=Job.State.DONE)
    return [
        _work(dataset, "fit", fit.kc_model.name, fit.job, kc_model_id=fit.kc_model_id)
        for fit in fits.select_related("job", "kc_model").order_by("pk")
    ]


def _work(dataset: Dataset, kind: str, name: str, job: Job, **subject: int) -> Work:
    return Work(kind, name, job.pk, job.state, job.progress, dataset.error_of(job), **subject)
