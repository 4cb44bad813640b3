"""What every worker does in the background: find work that a killed process has dropped."""

import logging
import threading
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.db import connection
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from jobs import files
from jobs.models import Job

logger = logging.getLogger(__name__)

MOST_INTERRUPTIONS = 5
_SWEEPS_PER_LEASE = 8


def sweep() -> None:
    _take_back(Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=Now()))
    files.remove_abandoned()


def resume_all() -> None:
    """For when no other process is alive, so that no lease needs to be waited out."""
    _take_back(Job.objects.filter(state=Job.State.RUNNING))
    files.remove_abandoned(even_of_requests=True)


def _take_back(running: QuerySet[Job]) -> None:
    for job in running:
        unchanged = running.filter(pk=job.pk, attempt=job.attempt)
        if job.interruptions + 1 >= MOST_INTERRUPTIONS:
            cause = (
                f"The worker stopped during this job {MOST_INTERRUPTIONS} times. "
                "The usual cause is too little memory or disk space."
            )
            unchanged.update(state=Job.State.FAILED, error=cause, finished_at=Now())
        else:
            unchanged.update(state=Job.State.WAITING, interruptions=F("interruptions") + 1, progress=0)


class Sweeper(bootsteps.StartStopStep):
    """Sweeps in a thread of its own, so that a long job does not hold it up."""

    def start(self, worker: Any) -> None:
        self._stopped = threading.Event()
        threading.Thread(target=self._keep_sweeping, name="sweeper", daemon=True).start()

    def stop(self, worker: Any) -> None:
        if hasattr(self, "_stopped"):
            self._stopped.set()

    def _keep_sweeping(self) -> None:
        while not self._stopped.wait(settings.JOB_LEASE_SECONDS / _SWEEPS_PER_LEASE):
            try:
                sweep()
            except Exception as error:
                logger.warning("Could not sweep for dropped jobs: %s", error)
                connection.close()
