"""What every worker does in the background: find work that a killed process has dropped."""

import logging
import threading
import time
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.db import connection
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from jobs import files
from jobs.models import Job, Worker
from jobs.outages import log_once
from jobs.row_locks import unlocked

logger = logging.getLogger(__name__)

MOST_INTERRUPTIONS = 5
_SWEEPS_PER_LEASE = 8
_KEEPS_STOPPING = (
    "The worker stopped again and again during this job, even with no other to run. "
    "The usual cause is too little memory. Free some, then retry."
)


def sweep() -> None:
    _take_back(Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=Now()))
    with unlocked(Worker.objects.filter(alive_until__lt=Now())) as silent:
        for worker in silent:
            if Worker.objects.filter(pk=worker.pk, alive_until__lt=Now()).delete()[0]:
                logger.warning("%s has gone silent.", worker)
    files.remove_abandoned()


def resume_all() -> None:
    """For when no other process is alive, so that no lease needs to be waited out."""
    running = Job.objects.filter(state=Job.State.RUNNING)
    if Worker.objects.all().delete()[0]:
        _take_back(running)
    else:  # The workers were stopped on purpose, which says nothing against their jobs.
        running.update(state=Job.State.WAITING, progress=0, state_since=Now())
    files.remove_abandoned(even_of_requests=True)


def _take_back(running: QuerySet[Job]) -> None:
    with unlocked(running) as free:
        for job in free:
            _interrupt(job, running.filter(pk=job.pk, attempt=job.attempt))


def _interrupt(job: Job, unchanged: QuerySet[Job]) -> None:
    if job.interruptions + 1 >= MOST_INTERRUPTIONS:
        fate = "has failed"
        changed = unchanged.update(state=Job.State.FAILED, error=_KEEPS_STOPPING, finished_at=Now())
    else:
        fate = "was taken back"
        changed = unchanged.update(
            state=Job.State.WAITING, interruptions=F("interruptions") + 1, progress=0, state_since=Now()
        )
    if changed:
        logger.warning(
            "Job %s (%s, attempt %s) lost its worker, and %s.", job.pk, job.task, job.attempt, fate
        )


class Sweeper(bootsteps.StartStopStep):
    """Sweeps in a thread of its own, so that a long job does not hold it up."""

    def start(self, worker: Any) -> None:
        self._stopped = threading.Event()
        threading.Thread(target=self._keep_sweeping, name="sweeper", daemon=True).start()

    def stop(self, worker: Any) -> None:
        if hasattr(self, "_stopped"):
            self._stopped.set()

    def _keep_sweeping(self) -> None:
        """While the database was away or the computer slept, no worker could renew a lease.

        So after a gap in its own contact, a sweeper gives them time to. So does a new one.
        """
        lease, last_contact, patient_until = settings.JOB_LEASE_SECONDS, 0.0, 0.0
        while not self._stopped.wait(lease / _SWEEPS_PER_LEASE):
            try:
                Worker.objects.exists()
                now = time.time()  # The monotonic clock stops during sleep.
                if abs(now - last_contact) > lease / 2:
                    patient_until = now + lease / 2
                if now >= patient_until:
                    sweep()
                last_contact = time.time()
            except Exception as error:
                log_once("sweep for dropped jobs", error)
                connection.close()
