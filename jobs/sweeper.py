"""What every worker does in the background: find work that a killed process or the broker has dropped."""

import logging
import threading
import time
from datetime import timedelta
from typing import Any

from celery import bootsteps, current_app
from django.conf import settings
from django.db import connection
from django.db.models import F, Q, Value
from django.db.models.functions import Coalesce, Now

from jobs import QUEUES, files, queue, slots
from jobs.attempts import record_outcomes
from jobs.models import Job, JobQuerySet, LooseFile, Worker
from jobs.outages import log_once
from jobs.row_locks import unlocked

logger = logging.getLogger(__name__)

MOST_INTERRUPTIONS = 5
_SWEEPS_PER_LEASE = 6
_TIME_TO_SEND = timedelta(seconds=2)
_KEEPS_STOPPING = (
    "The worker stopped again and again during this job, even with no other to run. "
    "The usual cause is too little memory. Free some, then retry."
)
_UNKNOWN_TASK = (
    "The worker does not know this kind of job. "
    "Check that it runs the same version of KCBoard as the server, then retry."
)


def sweep() -> None:
    _take_back(Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=Now()))
    with unlocked(Worker.objects.filter(alive_until__lt=Now())) as silent:
        for worker in silent:
            if Worker.objects.filter(pk=worker.pk, alive_until__lt=Now()).delete()[0]:
                logger.warning("%s has gone silent.", worker)
    files.remove_abandoned()


def send_lost_jobs() -> None:
    """Sends a queue's waiting jobs again if the broker has too few messages for them.

    The broker then has enough, so a backlog is not sent over and over.
    """
    waiting = Job.objects.waiting().annotate(since=Coalesce("state_since", "created_at"))
    overdue = waiting.filter(since__lt=Now() - _TIME_TO_SEND)
    for name in QUEUES:
        with current_app.connection_for_write() as broker:
            messages = broker.default_channel.queue_declare(name).message_count
        # Each worker may hold a message whose job it is about to claim.
        if not messages or messages + Worker.objects.count() < overdue.in_queue(name).count():
            queue.send(overdue.in_queue(name))


def fail_unknown_jobs() -> None:
    """Celery drops a message whose task it does not know, which leaves the job waiting."""
    with unlocked(Job.objects.waiting().exclude(task__in=list(current_app.tasks))) as unknown:
        for job in unknown:
            logger.error("Job %s has failed: this worker has no task named %s.", job.pk, job.task)
            Job.objects.waiting().filter(pk=job.pk).fail(_UNKNOWN_TASK)


def resume_all() -> None:
    """Requeues all unfinished jobs at once, without waiting for their leases to end.

    Call it only when no other process is alive and the queue is empty.
    """
    queue.send_on_commit(Job.objects.waiting())
    running = Job.objects.filter(state=Job.State.RUNNING)
    if Worker.objects.all().delete()[0]:
        _take_back(running)
    else:  # The workers were stopped on purpose, so this does not count as an interruption.
        jobs = list(running)
        running.requeue()
        queue.send_on_commit(jobs)
    files.remove_abandoned(even_of_requests=True)


def _has_anything_to_check() -> bool:
    """One query, since an idle worker asks it at every sweep."""
    jobs, *others = (
        rows.values(found=Value(1))
        for rows in (
            Job.objects.filter(
                Q(state=Job.State.WAITING) | Q(state=Job.State.RUNNING, lease_until__lt=Now())
            ),
            Worker.objects.filter(alive_until__lt=Now()),
            LooseFile.objects.filter(keep_until__lte=Now()),
        )
    )
    return jobs.union(*others, all=True).exists()


def _take_back(running: JobQuerySet) -> None:
    with unlocked(running) as free:
        for job in free:
            _interrupt(job, running.filter(pk=job.pk, attempt=job.attempt))


def _interrupt(job: Job, unchanged: JobQuerySet) -> None:
    if job.interruptions + 1 >= MOST_INTERRUPTIONS:
        fate, changed = "has failed", unchanged.fail(_KEEPS_STOPPING)
    else:
        fate, changed = "was taken back", unchanged.requeue(interruptions=F("interruptions") + 1)
    if changed:
        logger.warning(
            "Job %s (%s, attempt %s) lost its worker, and %s.", job.pk, job.task, job.attempt, fate
        )
        queue.send_on_commit(Job.objects.waiting().filter(pk=job.pk))


class Sweeper(bootsteps.StartStopStep):
    """Sweeps in a thread of its own, so that a long job does not hold it up."""

    requires = ("celery.worker.components:Pool",)

    def start(self, worker: Any) -> None:
        self._pool, self._stopped = worker.pool, threading.Event()
        threading.Thread(target=self._keep_sweeping, name="sweeper", daemon=True).start()

    def stop(self, worker: Any) -> None:
        if hasattr(self, "_stopped"):
            self._stopped.set()

    def _keep_sweeping(self) -> None:
        """Sweeps until it is stopped.

        No worker can renew a lease while the database is down or the computer sleeps. So when a sweeper
        starts, or has been out of contact itself, it waits half a lease before it takes any job back.
        """
        lease, last_contact, patient_until = settings.JOB_LEASE_SECONDS, 0.0, 0.0
        while not self._stopped.is_set():
            try:
                record_outcomes()
                has_anything_to_check = _has_anything_to_check()
                now = time.time()  # The monotonic clock stops during sleep.
                if abs(now - last_contact) > lease / 2:
                    patient_until = now + lease / 2
                if has_anything_to_check:
                    fail_unknown_jobs()
                    self._deliver_lost_jobs()
                    if now >= patient_until:
                        sweep()
                last_contact = time.time()
            except Exception as error:
                log_once("sweep for dropped jobs", error)
                connection.close()
            self._stopped.wait(lease / _SWEEPS_PER_LEASE)

    def _deliver_lost_jobs(self) -> None:
        try:
            send_lost_jobs()
        except Exception as error:
            log_once("reach the broker", error, is_foreseen=True)
            # Without the broker, each sweep starts one job from the database in each free slot.
            for name in filter(slots.is_free, current_app.amqp.queues.consume_from):
                if job := Job.objects.waiting().in_queue(name).first():
                    self._pool.apply_async(current_app.tasks[job.task], [job.pk], callback=lambda _: None)
