"""Submitting jobs. Workers choose among the waiting rows, and a message only wakes them to look."""

import threading
import uuid
from collections.abc import Iterable, Sequence

from celery import Task, current_app, shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from jobs.models import Job
from jobs.outages import log_once

_message = threading.Condition()


def submit(task: Task, costs: Sequence[float]) -> list[Job]:
    """Makes a job for each cost, which is an estimate in seconds on one core and chooses the job's queue.

    Call this in the transaction that creates the rows which point to the jobs.
    """
    batch = uuid.uuid4()
    jobs = Job.objects.bulk_create(
        Job(task=task.name, cost=cost, batch=batch, place_in_batch=place) for place, cost in enumerate(costs)
    )
    if jobs:
        transaction.on_commit(_send)
    return jobs


def retry(jobs: QuerySet[Job]) -> int:
    """Submits the failed and cancelled ones again, and returns how many there were."""
    count = jobs.filter(state__in=Job.STOPPED).update(
        state=Job.State.WAITING,
        error="",
        error_code="",
        progress=0,
        interruptions=0,
        state_since=Now(),
        finished_at=None,
    )
    if count:
        transaction.on_commit(_send)
    return count


def cancel(ids: Iterable[int]) -> int:
    """Once this commits, none of the jobs can store a result. A running one stops at its next heartbeat."""
    return Job.objects.filter(pk__in=ids, state__in=Job.UNFINISHED).update(
        state=Job.State.CANCELLED, error="Cancelled.", finished_at=Now()
    )


def wait_for_message(seconds: float) -> None:
    with _message:
        _message.wait(seconds)


@shared_task
def wake() -> None:
    with _message:
        _message.notify_all()


def _send() -> None:
    try:
        current_app.send_task(wake.name, ignore_result=True)
    except Exception as error:
        # The work is accepted all the same: workers also look for it unprompted.
        log_once("reach the broker", error, is_foreseen=True)
