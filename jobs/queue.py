"""Submitting jobs. Each is a row, and a Celery message that names the row."""

import uuid
from collections.abc import Iterable, Sequence

from celery import Task, current_app
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from jobs.models import Job
from jobs.outages import log_once

_LAST_PRIORITY = 9  # Kombu has ten, and serves 0 first.


def submit(task: Task, costs: Sequence[float]) -> list[Job]:
    """Makes a job for each cost, which is an estimate in seconds on one core and chooses the job's queue.

    Call this in the transaction that creates the rows which point to the jobs.
    """
    batch = uuid.uuid4()
    jobs = Job.objects.bulk_create(
        Job(task=task.name, cost=cost, batch=batch, place_in_batch=place) for place, cost in enumerate(costs)
    )
    send_on_commit(jobs)
    return jobs


def retry(jobs: QuerySet[Job]) -> int:
    """Submits the failed and cancelled ones again, and returns how many there were."""
    ids = list(jobs.filter(state__in=Job.STOPPED).values_list("pk", flat=True))
    chosen = Job.objects.filter(pk__in=ids)
    count = chosen.filter(state__in=Job.STOPPED).requeue(
        error="", error_code="", interruptions=0, finished_at=None
    )
    send_on_commit(chosen.waiting())
    return count


def cancel(ids: Iterable[int]) -> int:
    """Once this commits, none of the jobs can store a result. A running one stops at its next heartbeat."""
    return Job.objects.filter(pk__in=ids, state__in=Job.UNFINISHED).update(
        state=Job.State.CANCELLED, error="Cancelled.", finished_at=Now()
    )


def send_on_commit(jobs: Iterable[Job]) -> None:
    def try_to_send() -> None:
        try:
            send(listed)
        except Exception as error:  # The work is accepted all the same: a sweep finds it.
            log_once("reach the broker", error, is_foreseen=True)

    if listed := list(jobs):
        transaction.on_commit(try_to_send)


def send(jobs: Iterable[Job]) -> None:
    with current_app.producer_or_acquire() as producer:
        for job in jobs:
            current_app.send_task(
                job.task,
                [job.pk],
                queue=job.queue,
                priority=_priority(job),
                ignore_result=True,
                producer=producer,
            )


def _priority(job: Job) -> int:
    """Orders jobs so that batches take turns, and a small batch does not wait behind a large one.

    Every batch's first job comes first, then its second, then its next two, its next four, and so on.
    """
    return 0 if job.runs_alone else min(job.place_in_batch.bit_length(), _LAST_PRIORITY)
