import uuid
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from jobs import LONG_QUEUE, QUICK_QUEUE

LONGEST_QUICK_SECONDS = 2.0  # A job that is estimated to cost more goes to the long queue.
# A worker's death interrupts the jobs in both its slots. Running each alone shows which was the cause.
ALONE_AFTER_INTERRUPTIONS = 2


def lease_end() -> models.Expression:
    """Leases are timed by the database's clock, which all hosts share."""
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


class JobQuerySet(models.QuerySet["Job"]):
    def in_queue(self, name: str) -> "JobQuerySet":
        in_long = Q(cost__gt=LONGEST_QUICK_SECONDS) | Q(interruptions__gte=ALONE_AFTER_INTERRUPTIONS)
        return self.filter(in_long if name == LONG_QUEUE else ~in_long)

    def waiting(self) -> "JobQuerySet":
        """The waiting jobs, in the order in which they should run."""
        return self.filter(state=Job.State.WAITING).order_by("place_in_batch", "pk")

    def requeue(self, **changes: Any) -> int:
        return self.update(state=Job.State.WAITING, progress=0, state_since=Now(), **changes)

    def fail(self, cause: str) -> int:
        return self.update(state=Job.State.FAILED, error=cause.replace("\0", "\ufffd"), finished_at=Now())


class Job(models.Model):
    """A piece of background work. The run, import or analysis that it works on has a key to it."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.WAITING, State.RUNNING)
    STOPPED = (State.FAILED, State.CANCELLED)

    task = models.CharField(max_length=200)
    cost = models.FloatField(default=0, help_text="Estimated seconds on one core.")
    batch = models.UUIDField(default=uuid.uuid4, help_text="Shared by jobs that were submitted together.")
    place_in_batch = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    error_code = models.CharField(
        max_length=40, blank=True, help_text="For an error that other code acts on."
    )
    attempt = models.PositiveIntegerField(default=0, help_text="Never reset, so it identifies a lease.")
    interruptions = models.PositiveIntegerField(default=0, help_text="Leases lost since it was submitted.")
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    state_since = models.DateTimeField(null=True, help_text="When it was last claimed, or queued again.")
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.task} {self.pk} ({self.state})"

    @property
    def is_long(self) -> bool:
        return self.cost > LONGEST_QUICK_SECONDS

    @property
    def runs_alone(self) -> bool:
        return self.interruptions >= ALONE_AFTER_INTERRUPTIONS

    @property
    def queue(self) -> str:
        """A job that runs alone waits in the long slot, where it holds up no quick work."""
        return LONG_QUEUE if self.is_long or self.runs_alone else QUICK_QUEUE


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(alive_until__gte=Now())


class Worker(models.Model):
    """A worker process, for as long as it keeps renewing this row."""

    host = models.CharField(max_length=255)
    pid = models.PositiveBigIntegerField()
    is_ready = models.BooleanField(default=False, help_text="False while it loads or compiles the kernels.")
    started_at = models.DateTimeField(auto_now_add=True)
    alive_until = models.DateTimeField()

    objects = WorkerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["host", "pid"], name="one_row_for_a_worker")]

    def __str__(self) -> str:
        return f"Worker {self.pid} on {self.host}"


class LooseFile(models.Model):
    """A stored file that no row refers to: one that is being written, or whose row was deleted."""

    name = models.CharField(max_length=100, primary_key=True)
    keep_until = models.DateTimeField()
    # The file is also kept while this attempt runs. With a foreign key, deleting the job would have to
    # lock this row, and could deadlock with the attempt.
    job_id = models.BigIntegerField(null=True)
    attempt = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.name
