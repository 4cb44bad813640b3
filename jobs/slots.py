"""A worker has one slot for each queue, so that small work never waits for huge work.

The two jobs share the worker's memory.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from celery.worker import state
from django.dispatch import Signal

from jobs.models import Job

memory_wanted = Signal()
"""Sent when the worker has finished with a batch of long jobs, and around a job that runs alone."""

_occupants: dict[threading.Event, Job] = {}  # Each event is set when its job ends.
_entering = threading.Lock()
_batch_in_memory: UUID | None = None


def is_free(queue: str) -> bool:
    # Other threads change both collections, so these are copies.
    delivered = [request.delivery_info["routing_key"] for request in state.requests.copy().values()]
    return queue not in delivered + [job.queue for job in _occupants.copy().values()]


@contextmanager
def occupying(job: Job) -> Iterator[None]:
    """First waits for the job in the other slot to end, if either of them must run alone."""
    ended = threading.Event()
    with _entering:
        earlier = _occupants.copy()
        _occupants[ended] = job
    try:
        for other_ended, other in earlier.items():
            if job.runs_alone or other.runs_alone:
                other_ended.wait()
        if job.runs_alone or (job.is_long and _batch_in_memory not in (None, job.batch)):
            memory_wanted.send(None)
        yield
        if job.runs_alone or job.is_long:
            _keep_memory_if_of_use(job)
    finally:
        del _occupants[ended]
        ended.set()


def _keep_memory_if_of_use(ended: Job) -> None:
    """Frees the cached log, unless more jobs of this batch are waiting to use it."""
    global _batch_in_memory
    is_of_use = not ended.runs_alone and Job.objects.waiting().filter(batch=ended.batch).exists()
    _batch_in_memory = ended.batch if is_of_use else None
    if not is_of_use:
        memory_wanted.send(None)
