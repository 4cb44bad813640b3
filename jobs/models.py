from django.db import models

LARGEST_QUICK_SIZE = 500_000


class JobQuerySet(models.QuerySet["Job"]):
    def in_lane(self, *, long: bool) -> "JobQuerySet":
        return (self.filter if long else self.exclude)(size__gt=LARGEST_QUICK_SIZE)


class Job(models.Model):
    """A piece of background work. The row that it is for points here."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    UNFINISHED = (State.WAITING, State.RUNNING)
    STOPPED = (State.FAILED, State.CANCELLED)

    task = models.CharField(max_length=200)
    size = models.PositiveBigIntegerField(default=0, help_text="Roughly, the rows that it works through.")
    turn = models.PositiveIntegerField(default=0, help_text="Its place among jobs submitted together.")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING, db_index=True)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    attempt = models.PositiveIntegerField(default=0, help_text="Never reset, so it identifies a lease.")
    interruptions = models.PositiveIntegerField(default=0, help_text="Leases lost since it was submitted.")
    # Leases are timed by the database's clock, which all hosts share.
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return f"{self.task} {self.pk} ({self.state})"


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
