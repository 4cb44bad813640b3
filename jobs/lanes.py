"""A worker runs one quick job and one long job at a time, so that small work never waits for huge work."""

import threading
from typing import Any, cast

from celery import bootsteps, current_app
from django.core.files.storage import default_storage
from django.db import connection

from jobs import queue
from jobs.attempts import record_outcomes
from jobs.models import ALONE_AFTER_INTERRUPTIONS, Job
from jobs.outages import log_once
from jobs.row_locks import unlocked
from jobs.storage import StorageError

# A message wakes one worker. This is how the others, and all when a message is lost, learn of the work.
_POLL_SECONDS = 0.2
_PAUSE_AFTER_ERROR_SECONDS = 0.5


def next_job(*, long: bool, beside: Job | None = None) -> Job | None:
    """What a lane should run, while the worker's other lane runs `beside`."""
    if beside and beside.runs_alone:
        return None
    with unlocked(Job.objects.filter(state=Job.State.WAITING).order_by("place_in_batch", "pk")) as waiting:
        if suspect := waiting.filter(interruptions__gte=ALONE_AFTER_INTERRUPTIONS).first():
            if not beside:
                return suspect
            if long:  # The quick job ends soon, and then the worker is free.
                return None
        return waiting.filter(interruptions__lt=ALONE_AFTER_INTERRUPTIONS).in_queue(long=long).first()


class Lanes(bootsteps.StartStopStep):
    def __init__(self, worker: Any, **options: Any) -> None:
        super().__init__(worker, **options)
        try:
            cast(Any, default_storage).check()
        except StorageError as error:  # This worker would fail every job that it took.
            raise SystemExit(f"kcboard: {error}") from None
        self._stopped = threading.Event()
        self._choosing = threading.Lock()
        self._running: dict[bool, Job | None] = {False: None, True: None}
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
        """Called when the long lane has no more work on the log that it had, and around a lone job."""

    def _keep_working(self, long: bool) -> None:
        last_size = None
        while not self._stopped.is_set():
            try:
                record_outcomes()
                with self._choosing:
                    job = self._running[long] = next_job(long=long, beside=self._running[not long])
                size = job.cost if job else None
                if long and last_size not in (None, size):
                    self.free_memory()
                last_size = size
                if job:
                    self._run(job)
                else:
                    queue.wait_for_message(_POLL_SECONDS)
            except Exception as error:
                self._running[long] = None
                log_once("take a job", error)
                connection.close()
                self._stopped.wait(_PAUSE_AFTER_ERROR_SECONDS)
            self._running[long] = None

    def _run(self, job: Job) -> None:
        if job.runs_alone:
            self.free_memory()
        current_app.tasks[job.task](job.pk)
        if job.runs_alone:
            self.free_memory()
