"""Running a job: claim it, hold its lease, and commit only while the lease is still held."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue

from celery import Task, shared_task
from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, Max
from django.db.models.functions import Now

from jobs import QUEUES, queue, reserve, slots
from jobs.models import ALONE_AFTER_INTERRUPTIONS, Job, JobQuerySet, lease_end
from jobs.outages import Outage, log_once, outage_of, storage_error
from jobs.row_locks import barely_waiting, unlocked
from jobs.storage import StorageOutageError
from studentmodels.errors import InputError
from studentmodels.support.threads import usable_cores

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.4
_PAUSE_FOR_STORAGE_SECONDS = 2
_NO_FILE = "A stored file is missing, or the worker has another bucket or data folder than the server."

_unrecorded: SimpleQueue[Callable[[], object]] = SimpleQueue()


class LeaseLostError(Exception):
    """The job was cancelled, deleted or given to another worker."""


class Attempt:
    """One worker's try at a job."""

    def __init__(self, job: Job) -> None:
        """`job` is the row as it was read, before this worker claimed it."""
        self.job_id, self.number, self.runs_alone = job.pk, job.attempt + 1, job.runs_alone
        self.label = f"Job {job.pk} ({job.task}, attempt {self.number})"
        self.is_finished = False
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
            # This comes last, so that all transactions lock rows in the same order and cannot deadlock.
            if not self._leased().update(state=Job.State.DONE, progress=1, finished_at=Now()):
                raise LeaseLostError
        self.is_finished = True

    def fail(self, cause: str) -> bool:
        return bool(self._leased().fail(cause))

    def hand_back(self, *, to_run_alone: bool = False, to_go_last: bool = False) -> None:
        changes = {"interruptions": ALONE_AFTER_INTERRUPTIONS} if to_run_alone else {}
        if to_go_last:
            changes |= Job.objects.filter(state__in=Job.UNFINISHED).aggregate(
                place_in_batch=Max("place_in_batch", default=0) + 1
            )
        if self._leased().requeue(**changes):
            queue.send_on_commit(Job.objects.filter(pk=self.job_id))

    def renew(self) -> None:
        self._lost = not self._leased().update(lease_until=lease_end(), progress=self._progress)

    def _leased(self) -> JobQuerySet:
        return Job.objects.filter(pk=self.job_id, attempt=self.number, state=Job.State.RUNNING)


def job_task(name: str) -> Callable[[Callable[[Attempt], None]], Task]:
    """Makes a Celery task of a function, which must end by storing its results in `attempt.finishing()`.

    Jobs are stored under `name`, so changing it takes a migration.
    """

    def register(work: Callable[[Attempt], None]) -> Task:
        def task(job_id: int) -> None:
            try:
                _drop_broken_connection()
                if job := Job.objects.waiting().filter(pk=job_id).first():
                    with slots.occupying(job):
                        if attempt := claim(job_id):
                            _run(work, attempt)
            except Exception as error:  # A sweep sends the job again, or records how it ended.
                log_once("run a job", error)

        return shared_task(task, name=name)

    return register


def claim(job_id: int) -> Attempt | None:
    """Takes the job for this worker. Gives None if it is no longer waiting, or its row is locked."""
    waiting = Job.objects.filter(pk=job_id, state=Job.State.WAITING)
    with unlocked(waiting) as free:
        job = free.first()
        if job and waiting.filter(attempt=job.attempt).update(
            state=Job.State.RUNNING,
            attempt=F("attempt") + 1,
            lease_until=lease_end(),
            progress=0,
            state_since=Now(),
        ):
            return Attempt(job)
    return None


def record_outcomes() -> None:
    """Writes how attempts ended. What the database cannot take now is kept for the next call."""
    with suppress(Empty):
        for _ in range(_unrecorded.qsize()):
            record = _unrecorded.get_nowait()
            try:
                with barely_waiting():
                    record()
            except Exception as error:
                if outage := outage_of(error):
                    _unrecorded.put(record)
                if outage is not Outage.LOCK:  # After a locked row, the other jobs can still be recorded.
                    raise


def spare_threads() -> int:
    """A job's share of this host's cores: all of them if the other slots have nothing to do."""
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
    busy = sum(unfinished.in_queue(name)[: settings.WORKERS or 1].count() for name in QUEUES)
    return max(1, usable_cores() // max(1, busy))


def _run(work: Callable[[Attempt], None], attempt: Attempt) -> None:
    logger.info("%s started.", attempt.label)
    started, level, outcome, outage = time.monotonic(), logging.INFO, "done", None
    try:
        with _heartbeat(attempt):
            work(attempt)
    except LeaseLostError:
        outcome = "cancelled or taken back"
    except Exception as error:
        outage = outage_of(error)
        if attempt.is_finished:
            log_once("tidy up after a job", error)
        else:
            level, outcome = _deal_with(error, attempt)
    logger.log(level, "%s ended after %.2f s: %s.", attempt.label, time.monotonic() - started, outcome)
    if outage is Outage.DISK:
        reserve.tend()
    if outage:
        _drop_broken_connection()
    record_outcomes()


def _deal_with(error: Exception, attempt: Attempt) -> tuple[int, str]:
    """Decides what becomes of the job. Returns the level and the words for the log."""
    outage = outage_of(error)
    if outage:
        log_once("finish a job", error)
    if outage is Outage.DATABASE:
        _unrecorded.put(attempt.hand_back)
        return logging.INFO, "handed back, since the database went away"
    if outage is Outage.LOCK:
        _unrecorded.put(partial(attempt.hand_back, to_go_last=True))
        return logging.INFO, "handed back, since its data is locked"
    if isinstance(storage_error(error), StorageOutageError):
        time.sleep(_PAUSE_FOR_STORAGE_SECONDS)  # Otherwise the next job would fail at once too.
        _unrecorded.put(attempt.hand_back)
        return logging.INFO, "handed back, since the storage is down or busy"
    if outage is Outage.MEMORY and not attempt.runs_alone:  # The job beside it may have used the memory.
        _unrecorded.put(partial(attempt.hand_back, to_run_alone=True))
        return logging.WARNING, "out of memory, so it runs again alone"
    if outage is Outage.MEMORY:
        cause, outcome = "The worker ran out of memory. Free some, then retry.", "out of memory"
    elif outage is Outage.DISK:
        cause, outcome = f"{outage.value} Free some space, then retry.", "the disk is full"
    elif outage is Outage.STORAGE:
        cause, outcome = str(storage_error(error)), "the storage cannot be used"
    elif isinstance(error, InputError):
        cause, outcome = str(error), "bad input"  # The cause may quote the data, so it is not logged.
    else:
        name = type(error).__name__
        cause = _NO_FILE if isinstance(error, FileNotFoundError) else f"KCBoard met an unexpected {name}."
        # Deleting a job's dataset can raise any error here. That is not worth logging.
        if not attempt.fail(f"{cause} The worker's log has the details."):
            return logging.INFO, "cancelled or taken back"
        logger.error("%s met an unexpected error.", attempt.label, exc_info=error)
        return logging.ERROR, f"failed, {name}"
    _unrecorded.put(partial(attempt.fail, cause))
    return logging.ERROR if outage else logging.INFO, f"failed, {outcome}"


def _drop_broken_connection() -> None:
    if not connection.in_atomic_block:
        connection.close_if_unusable_or_obsolete()


@contextmanager
def _heartbeat(attempt: Attempt) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            try:
                attempt.renew()
            except Exception as error:
                log_once("renew a lease", error)
                connection.close()
        connection.close()

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
