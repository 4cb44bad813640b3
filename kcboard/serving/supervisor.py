"""Keeps the workers of `kcboard serve` running, in processes of their own."""

import logging
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import Error, connection

from jobs import presence
from kcboard.serving.launching import start_python

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_SETTLED_SECONDS = 60

_Worker = subprocess.Popen[bytes]


@contextmanager
def running_workers(count: int, servers_lock: Path) -> Iterator[None]:
    """`servers_lock` is a file that this process keeps locked for as long as it lives."""
    stopping, start = threading.Event(), partial(_start_worker, count, servers_lock)
    workers = [start() for _ in range(count)]
    keepers = [threading.Thread(target=_keep_running, args=[worker, start, stopping]) for worker in workers]
    for keeper in keepers:
        keeper.start()
    try:
        # Only the first workers count as alive in advance. A replacement may be failing to start.
        with suppress(Error):
            for worker in workers:
                presence.expect(worker.pid)
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_running(worker: _Worker, start: Callable[[], _Worker], stopping: threading.Event) -> None:
    pause = 0.0
    while True:
        started = time.monotonic()
        with worker:
            while worker.poll() is None:
                if stopping.wait(_POLL_SECONDS):
                    worker.kill()  # Safe at any moment: its job resumes at the next start.
                    worker.wait()
                    presence.forget(worker.pid)
                    connection.close()
                    logger.info("Worker %s has stopped.", worker.pid)
                    return
        logger.warning("Worker %s ended with status %s. Another is starting.", worker.pid, worker.returncode)
        # Workers that cannot start are tried less and less often.
        pause = 0 if time.monotonic() - started > _SETTLED_SECONDS else min(2 * pause + 0.1, 10)
        if stopping.wait(pause):
            return
        worker = start()


def _start_worker(count: int, servers_lock: Path) -> _Worker:
    variables = {
        "KCBOARD_DATA_DIR": str(settings.DATA_DIR),
        "KCBOARD_WORKERS": str(count),
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONIOENCODING": "utf-8",  # It shares the server's output.
    }
    return start_python(
        ["-P", "-m", "kcboard.serving.worker", str(servers_lock)], settings.DATA_DIR, variables
    )
