"""A worker runs one quick job and one long job at a time, so that small work never waits for huge work."""

import logging
import threading
from typing import Any

from celery import bootsteps, current_app
from django.db import connection

from jobs import queue
from jobs.models import Job

logger = logging.getLogger(__name__)

# A message wakes one worker. This is how the others, and all when a message is lost, learn of the work.
_POLL_SECONDS = 0.2
_PAUSE_AFTER_ERROR_SECONDS = 2


def next_job(*, long: bool) -> Job | None:
    return Job.objects.filter(state=Job.State.WAITING).in_lane(long=long).order_by("turn", "pk").first()


class Lanes(bootsteps.StartStopStep):
    def __init__(self, worker: Any, **options: Any) -> None:
        super().__init__(worker, **options)
        self._stopped = threading.Event()
        self._threads = [
            threading.Thread(target=self._keep_working, args=[long], name="lane", daemon=True)
            for long in (False, True)
        ]

    def start(self, worker: Any) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self, worker: Any) -> None:
        """Celery's warm shutdown, which lets the running jobs end."""
        self._stopped.set()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()

    def terminate(self, worker: Any) -> None:
        self._stopped.set()

    def free_memory(self) -> None:
        """Called when the long lane has no more work on the log that it had."""

    def _keep_working(self, long: bool) -> None:
        last_size = None
        while not self._stopped.is_set():
            try:
                job = next_job(long=long)
                size = job.size if job else None
                if long and last_size not in (None, size):
                    self.free_memory()
                last_size = size
                if job:
                    current_app.tasks[job.task](job.pk)
                else:
                    queue.wait_for_message(_POLL_SECONDS)
            except Exception as error:
                logger.warning("Could not take a job: %r", error)
                connection.close()
                self._stopped.wait(_PAUSE_AFTER_ERROR_SECONDS)
