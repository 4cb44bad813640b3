"""The workers and the unfinished jobs, as one user may see them."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import BigIntegerField, Count, F, Min, Q
from django.db.models.functions import Coalesce
from django.utils import timezone
from django.utils.text import capfirst

from evaluation.analyses.kinds import kinds
from jobs import LONG_QUEUE
from jobs.models import Job, Worker
from registry.models import Dataset, Visitor
from studentmodels.models import label_of

MOST_LISTED = 50
_UPLOADS = ("kc_model_upload", "version_upload", "dataset")
_LABELS = {
    "import_log": "Import",
    "import_version": "New version",
    "import_kc_models": "KC model import",
    "import_sample": "Sample",
}


@dataclass(frozen=True)
class ListedJob:
    id: int
    kind: str
    name: str
    """Of the KC model or the file, if the job is about one."""
    dataset_id: int
    dataset: str
    is_long: bool
    progress: float
    seconds: int


@dataclass(frozen=True)
class Jobs:
    """All those in one state."""

    count: int
    others: int
    longest_seconds: int
    listed: list[ListedJob]

    @property
    def unlisted(self) -> int:
        return self.count - self.others - len(self.listed)


@dataclass(frozen=True)
class Queue:
    workers: list[Worker]
    running: Jobs
    waiting: Jobs


def queue_for(user: Visitor) -> Queue:
    workers = list(Worker.objects.alive().order_by("host", "pid"))
    return Queue(workers, _jobs(Job.State.RUNNING, user), _jobs(Job.State.WAITING, user))


def _jobs(state: str, user: Visitor) -> Jobs:
    jobs = Job.objects.filter(state=state).annotate(
        since=Coalesce("state_since", "created_at"), dataset_pk=_dataset_of_job()
    )
    is_visible = Q(dataset_pk__in=Dataset.objects.visible_to(user).values("pk"))
    first = list(
        jobs.filter(is_visible)
        .annotate(
            name=Coalesce("run__kc_model__name", *(f"{each}__file_name" for each in _UPLOADS)),
            analysis_kind=F("analysis__kind"),
            statistical_model=F("run__statistical_model"),
        )
        .order_by("place_in_batch", "pk")[:MOST_LISTED]
    )
    names = dict(Dataset.objects.filter(pk__in={job.dataset_pk for job in first}).values_list("pk", "name"))
    listed = [
        ListedJob(
            id=job.pk,
            kind=f"{label_of(job.statistical_model)} fit"
            if job.statistical_model
            else _label(job.task, job.analysis_kind),
            name=job.name or "",
            dataset_id=job.dataset_pk,
            dataset=names[job.dataset_pk],
            is_long=job.queue == LONG_QUEUE,
            progress=job.progress,
            seconds=_seconds_since(job.since),
        )
        for job in first
        if job.dataset_pk in names
    ]
    # Jobs come and go meanwhile, so all the counts are of one statement.
    totals = jobs.aggregate(count=Count("pk"), own=Count("pk", filter=is_visible), oldest=Min("since"))
    others = totals["count"] - totals["own"]
    return Jobs(others + max(totals["own"], len(listed)), others, _seconds_since(totals["oldest"]), listed)


def _dataset_of_job() -> Coalesce:
    of_parts = [f"{part}__dataset" for part in ("run", "kc_model_upload", "version_upload", "analysis")]
    return Coalesce("dataset__pk", *of_parts, output_field=BigIntegerField())


def _label(task: str, analysis_kind: str | None) -> str:
    kind = kinds().get(analysis_kind or "")
    return str(capfirst(kind.label)) if kind else _LABELS.get(task, task)


def _seconds_since(moment: datetime | None) -> int:
    return max(0, int((timezone.now() - moment).total_seconds())) if moment else 0
