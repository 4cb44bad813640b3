"""The work that is still to come on a board, and stopping or retrying it."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet

from jobs import queue
from jobs.models import Job
from registry.models import Dataset
from studentmodels.models import AFM, EVERY_MODEL, STUDENT_MODELS, label_of

_UNNAMED = {"import": "the log", "version": "more data", "kc-models": "a file of KC models"}


@dataclass(frozen=True)
class Work:
    """An import or a run that is waiting, running, failed or cancelled."""

    KINDS = ("import", "version", "kc-models", "fit")

    kind: str
    name: str
    """Of the file or the KC model, or else of the student model."""
    id: int | None
    """The job's. A file of KC models has none until the log is imported."""
    state: str
    progress: float
    error: str
    kc_model_id: int | None = None
    upload_id: int | None = None
    run_id: int | None = None
    statistical_model: str | None = None

    @property
    def student_model(self) -> str:
        """Its label, unless that is the name already."""
        return label_of(self.statistical_model) if self.statistical_model and self.kc_model_id else ""


def work_of(dataset: Dataset, board: str) -> list[Work]:
    """Jobs are read in the order in which they beget each other, so that none is missed."""
    work = _imports(dataset)
    runs = dataset.runs.filter(job__isnull=False).exclude(job__state=Job.State.DONE)
    if board != EVERY_MODEL:
        wanted = Q(statistical_model=board)
        if STUDENT_MODELS[board].traits.kcs != "needed":  # Any KC model's first run may bring new rows.
            wanted |= Q(statistical_model=AFM.name, finished_at=None, job__state__in=Job.UNFINISHED)
        runs = runs.filter(wanted)
    for run in runs.select_related("job", "kc_model"):
        assert run.job
        whose = {"kc_model_id": run.kc_model_id, "run_id": run.pk, "statistical_model": run.statistical_model}
        work.append(_work(dataset, "fit", str(run), run.job, **whose))
    return work


def jobs_of(dataset: Dataset, job_id: int | None = None) -> QuerySet[Job]:
    """All of them, or the one with this id."""
    wanted = Q(pk=dataset.job_id)
    for parts in (dataset.all_runs, dataset.kc_model_uploads, dataset.all_analyses, dataset.version_uploads):
        wanted |= Q(pk__in=parts.values("job"))
    return Job.objects.filter(wanted) if job_id is None else Job.objects.filter(wanted, pk=job_id)


def listed_jobs(dataset: Dataset, board: str) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=[work.id for work in work_of(dataset, board) if work.id])


def cancel(jobs: QuerySet[Job]) -> int:
    return queue.cancel(jobs.values_list("pk", flat=True))


def _imports(dataset: Dataset) -> list[Work]:
    job = Job.objects.filter(pk=dataset.job_id).exclude(state=Job.State.DONE).first()
    work = [_work(dataset, "import", dataset.file_name, job)] if job else []
    work += _new_versions(dataset)
    for upload in dataset.kc_model_uploads.filter(report__isnull=True).select_related("job"):
        if upload.job:
            work.append(_work(dataset, "kc-models", upload.file_name, upload.job, upload_id=upload.pk))
        elif job and job.state in Job.UNFINISHED:
            work.append(Work("kc-models", upload.file_name, None, Job.State.WAITING, 0, "", None, upload.pk))
    return work if dataset.can_edit else [replace(each, name=_UNNAMED[each.kind]) for each in work]


def _new_versions(dataset: Dataset) -> list[Work]:
    """One that arrived after the dataset was read counts as running: the board in hand is not its board."""
    if dataset.is_earlier or not dataset.version:
        return []
    arrived = dataset.visible_versions.filter(number__gt=dataset.version.number)
    uploads = dataset.version_uploads.filter(Q(version=None) | Q(version__in=arrived)).select_related("job")
    listed = [_work(dataset, "version", each.file_name, each.job) for each in uploads]
    return [
        replace(each, state=Job.State.RUNNING) if each.state == Job.State.DONE else each for each in listed
    ]


def _work(dataset: Dataset, kind: str, name: str, job: Job, **subject: Any) -> Work:
    return Work(kind, name, job.pk, job.state, job.progress, dataset.error_of(job), **subject)


@dataclass(frozen=True)
class WorkSummary:
    """Background work as a page shows it: one progress bar, and the failures."""

    jobs: list[Work]
    finished: int
    """Models that already have their figures."""

    @property
    def failed(self) -> list[Work]:
        return [job for job in self.jobs if job.state == Job.State.FAILED]

    @property
    def cancelled(self) -> list[Work]:
        return [job for job in self.jobs if job.state == Job.State.CANCELLED]

    @property
    def only_job_id(self) -> int | None:
        return self.unfinished[0].id if len(self.unfinished) == 1 else None

    @property
    def unfinished(self) -> list[Work]:
        return [job for job in self.jobs if job.state in Job.UNFINISHED]

    @property
    def current(self) -> Work:
        running = (job for job in self.jobs if job.state == Job.State.RUNNING)
        return next(running, self.unfinished[0])

    @property
    def expected(self) -> int:
        return self.finished + sum(job.kind == "fit" for job in self.unfinished)

    @property
    def progress(self) -> float:
        if self.current.kind != "fit":
            return self.current.progress
        return (
            self.finished + sum(job.progress for job in self.unfinished if job.kind == "fit")
        ) / self.expected
