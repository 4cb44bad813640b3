"""The workers and the unfinished jobs, as one user may see them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import BigIntegerField, Case, Count, F, Min, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce, Now
from django.urls import reverse
from django.utils import timezone
from django.utils.text import capfirst

from evaluation.analyses.kinds import kinds
from jobs import LONG_QUEUE
from jobs.models import Job, Worker
from registry.models import Dataset, Visitor
from studentmodels.models import AFM, label_of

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
    """The name of the KC model or the file that the job is about, if any."""
    dataset_id: int
    dataset: str
    page: str
    """The address that shows its progress."""
    is_long: bool
    progress: float
    seconds: int


@dataclass(frozen=True)
class Jobs:
    """All the jobs that are in one state, such as waiting."""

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
    # Only a worker takes a dead one's job back. Until then its row says "running", though it waits.
    is_held = Q(state=Job.State.RUNNING, lease_until__gte=Now()) if workers else Q(pk__in=[])
    state_since = Coalesce("state_since", "created_at")
    waits_since = Case(When(state=Job.State.RUNNING, then="lease_until"), default=state_since)
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED).annotate(dataset_pk=_dataset_of_job())
    return Queue(
        workers,
        _jobs(unfinished.filter(is_held).annotate(since=state_since, share=F("progress")), user),
        _jobs(unfinished.exclude(is_held).annotate(since=waits_since, share=Value(0.0)), user),
    )


def _jobs(jobs: QuerySet[Any], user: Visitor) -> Jobs:
    is_visible = Q(dataset_pk__in=Dataset.objects.visible_to(user).values("pk"))
    first = list(
        jobs.filter(is_visible)
        .select_related("analysis")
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
            page=_page_of(job),
            is_long=job.queue == LONG_QUEUE,
            progress=job.share,
            seconds=_seconds_since(job.since),
        )
        for job in first
        if job.dataset_pk in names
    ]
    # One query makes all the counts, so that they agree although jobs come and go.
    totals = jobs.aggregate(count=Count("pk"), own=Count("pk", filter=is_visible), oldest=Min("since"))
    others = totals["count"] - totals["own"]
    return Jobs(others + max(totals["own"], len(listed)), others, _seconds_since(totals["oldest"]), listed)


def _dataset_of_job() -> Coalesce:
    of_parts = [f"{part}__dataset" for part in ("run", "kc_model_upload", "version_upload", "analysis")]
    return Coalesce("dataset__pk", *of_parts, output_field=BigIntegerField())


def _page_of(job: Any) -> str:
    if kind := kinds().get(job.analysis_kind or ""):
        return kind.page(job.analysis)
    board = reverse("dataset-detail", args=[job.dataset_pk])
    is_usual = job.statistical_model in (None, AFM.name)
    return board if is_usual else f"{board}?statistical_model={job.statistical_model}"


def _label(task: str, analysis_kind: str | None) -> str:
    kind = kinds().get(analysis_kind or "")
    return str(capfirst(kind.label)) if kind else _LABELS.get(task, task)


def _seconds_since(moment: datetime | None) -> int:
    return max(0, int((timezone.now() - moment).total_seconds())) if moment else 0
