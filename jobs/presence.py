"""Which workers are alive. Each keeps a row of its own from expiring."""

import atexit
import logging
import os
import socket
import threading
from contextlib import suppress
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now

from jobs import reserve
from jobs.models import Worker, lease_end
from jobs.outages import log_once

logger = logging.getLogger(__name__)

_BEATS_PER_LEASE = 3
_PAUSE_AFTER_ERROR_SECONDS = 0.5


def any_worker_alive() -> bool:
    """A worker that is still starting or compiling counts as alive."""
    return Worker.objects.alive().exists()


def expect(pid: int) -> None:
    """Counts a newly started process as a living worker for one lease, while it loads its libraries."""
    Worker.objects.get_or_create(host=socket.gethostname(), pid=pid, defaults={"alive_until": lease_end()})


def forget(pid: int) -> None:
    with suppress(Error):  # The row expires anyway.
        _row_of(pid).delete()


def _row_of(pid: int) -> Any:
    return Worker.objects.filter(host=socket.gethostname(), pid=pid)


class Presence(bootsteps.StartStopStep):
    """Keeps renewing the worker's row, from before the kernels compile until its last job has ended."""

    def create(self, worker: Any) -> None:
        self._is_ready = self._is_announced = self._has_ended = False
        self._changed = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, name="presence", daemon=True)
        self._thread.start()
        atexit.register(self._end)
        logger.info("Worker %s on %s is starting.", os.getpid(), socket.gethostname())

    def start(self, worker: Any) -> None:
        self._is_ready = True
        self._changed.set()
        logger.info("Worker %s is ready.", os.getpid())

    def _end(self) -> None:
        self._has_ended = True
        self._changed.set()
        self._thread.join(timeout=2)
        logger.info("Worker %s has stopped.", os.getpid())

    def _keep_beating(self) -> None:
        while not self._has_ended:
            pause = settings.JOB_LEASE_SECONDS / _BEATS_PER_LEASE
            try:
                self._beat()
            except Exception as error:
                log_once("record that this worker is alive", error)
                connection.close()
                pause = _PAUSE_AFTER_ERROR_SECONDS
            if self._changed.wait(pause):
                self._changed.clear()
        forget(os.getpid())

    def _beat(self) -> None:
        reserve.tend()
        # A restarted container has the host name and process id that it had before.
        start = {} if self._is_announced else {"started_at": Now()}
        while not _row_of(os.getpid()).update(alive_until=lease_end(), is_ready=self._is_ready, **start):
            expect(os.getpid())
        self._is_announced = True
