"""Running a job: claim it, hold its lease, and commit only while the lease is still held."""

import errno
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from celery import Task, shared_task
from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import Expression, F, QuerySet
from django.db.models.functions import Now

from jobs.models import Job
from studentmodels.errors import InputError
from studentmodels.threads import usable_cores

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.4


class LeaseLostError(Exception):
    """The job was cancelled, deleted or given to another worker."""


class Attempt:
    """One worker's turn at a job."""

    def __init__(self, job_id: int, number: int) -> None:
        self.job_id = job_id
        self.number = number
        self._progress = 0.0
        self._lost = False

    def report(self, share: float) -> None:
        """A `studentmodels` progress callback. It is cheap: the heartbeat does the writing."""
        if self._lost:
            raise LeaseLostError
        self._progress = max(self._progress, min(share, 1.0))

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """The transaction that stores the job's results. It rolls back unless the lease is still held."""
        with transaction.atomic():
            yield
            # Last, so that every transaction locks a job's row after the rows that point to it.
            if not self._leased().update(state=Job.State.DONE, progress=1, finished_at=Now()):
                raise LeaseLostError

    def fail(self, cause: str) -> bool:
        cause = cause.replace("\0", "\ufffd")
        return bool(self._leased().update(state=Job.State.FAILED, error=cause, finished_at=Now()))

    def renew(self) -> None:
        self._lost = not self._leased().update(lease_until=_lease_end(), progress=self._progress)

    def _leased(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, attempt=self.number, state=Job.State.RUNNING)


def job_task(work: Callable[[Attempt], None]) -> Task:
    """Makes a Celery task of a function, which must end by storing its results in `attempt.finishing()`."""

    def task(job_id: int) -> None:
        if not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()
        if attempt := claim(job_id):
            _run(work, attempt)

    return shared_task(task, name=f"{work.__module__}.{work.__name__}")


def claim(job_id: int) -> Attempt | None:
    """None if the job is not waiting, as when another worker was first."""
    waiting = Job.objects.filter(pk=job_id, state=Job.State.WAITING)
    last = waiting.values_list("attempt", flat=True).first()
    if last is not None and waiting.filter(attempt=last).update(
        state=Job.State.RUNNING, attempt=F("attempt") + 1, lease_until=_lease_end(), progress=0
    ):
        return Attempt(job_id, last + 1)
    return None


def spare_threads() -> int:
    """A job's share of this host's cores: all of them if the other lanes have nothing to do."""
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
    busy = sum(unfinished.in_lane(long=long)[: settings.WORKERS or 1].count() for long in (False, True))
    return max(1, usable_cores() // max(1, busy))


def _run(work: Callable[[Attempt], None], attempt: Attempt) -> None:
    try:
        with _heartbeat(attempt):
            work(attempt)
    except LeaseLostError:
        logger.info("Job %s is no longer this worker's.", attempt.job_id)
    except InputError as error:
        attempt.fail(str(error))
    except (OperationalError, InterfaceError):
        logger.exception("Job %s lost the database. It runs again when its lease ends.", attempt.job_id)
    except Exception as error:
        if attempt.fail(_cause(error)):
            logger.exception("Job %s failed.", attempt.job_id)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Free some, then retry."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The server's disk is full. Free some space, then retry."
    return f"KCBoard met an unexpected {type(error).__name__}. The worker's log has the details."


@contextmanager
def _heartbeat(attempt: Attempt) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            try:
                attempt.renew()
            except (DatabaseError, InterfaceError) as error:
                logger.warning("Could not renew the lease of job %s: %s", attempt.job_id, error)
                connection.close()
        connection.close()

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def _lease_end() -> Expression:
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
