"""Submitting jobs. A message carries only a job's id, and is sent once the job's row is committed."""

import logging
from collections.abc import Iterable, Sequence

from celery import Task, current_app
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from jobs.models import Job

logger = logging.getLogger(__name__)


def submit(task: Task, count: int = 1) -> list[Job]:
    """Call this in the transaction that creates the rows which point to the jobs."""
    jobs = Job.objects.bulk_create(Job(task=task.name, sent_at=Now()) for _ in range(count))
    send_on_commit(jobs)
    return jobs


@transaction.atomic
def retry(jobs: QuerySet[Job]) -> int:
    """Submits the failed ones again, and returns how many there were."""
    failed = list(jobs.filter(state=Job.State.FAILED))
    send_on_commit(failed)
    return Job.objects.filter(pk__in=[job.pk for job in failed], state=Job.State.FAILED).update(
        state=Job.State.WAITING, error="", progress=0, interruptions=0, sent_at=Now(), finished_at=None
    )


def cancel(ids: Iterable[int]) -> None:
    """Once this commits, none of the jobs can store a result. A running one stops at its next heartbeat."""
    Job.objects.filter(pk__in=ids, state__in=Job.UNFINISHED).update(
        state=Job.State.FAILED, error="Cancelled.", finished_at=Now()
    )


def send_on_commit(jobs: Sequence[Job]) -> None:
    if jobs:
        transaction.on_commit(lambda: _send(jobs))


def is_empty() -> bool:
    with current_app.connection_for_write() as connection:
        queue = current_app.amqp.queues[current_app.conf.task_default_queue]
        return queue(connection.default_channel).queue_declare().message_count == 0


def _send(jobs: Sequence[Job]) -> None:
    try:
        with current_app.producer_or_acquire() as producer:
            for job in jobs:
                current_app.send_task(job.task, [job.pk], producer=producer, ignore_result=True)
    except Exception as error:
        # The work is accepted all the same: a sweep sends it when the broker is back.
        logger.warning("Could not reach the queue: %s", error)
