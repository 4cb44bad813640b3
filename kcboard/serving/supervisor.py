"""Keeps the workers of `kcboard serve` running, in processes of their own."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection

from jobs import presence

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_SETTLED_SECONDS = 60


@contextmanager
def running_workers(count: int) -> Iterator[None]:
    stopping = threading.Event()
    workers = [_start_worker(count) for _ in range(count)]
    keepers = [threading.Thread(target=_keep_running, args=[worker, count, stopping]) for worker in workers]
    for keeper in keepers:
        keeper.start()
    try:
        # Not their replacements: workers that cannot start must not pass for living ones.
        with suppress(Error):
            for worker in workers:
                presence.expect(worker.pid)
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_running(worker: subprocess.Popen[bytes], count: int, stopping: threading.Event) -> None:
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
        worker = _start_worker(count)


def _start_worker(count: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "kcboard.serving.worker"],
        stdin=subprocess.PIPE,
        cwd=settings.DATA_DIR,
        env=os.environ
        | {
            "KCBOARD_DATA_DIR": str(settings.DATA_DIR),
            "KCBOARD_WORKERS": str(count),
            "OPENBLAS_NUM_THREADS": "1",
        },
        start_new_session=True,  # Ctrl-C is for the server alone.
    )
