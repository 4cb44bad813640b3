"""Keeps the workers of `kcboard serve` running, in processes of their own."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_SETTLED_SECONDS = 60


@contextmanager
def running_workers(count: int) -> Iterator[None]:
    stopping = threading.Event()
    keepers = [threading.Thread(target=_keep_one_running, args=[count, stopping]) for _ in range(count)]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_one_running(count: int, stopping: threading.Event) -> None:
    pause = 0.0
    while not stopping.wait(pause):
        started = time.monotonic()
        with _start_worker(count) as worker:
            while worker.poll() is None:
                if stopping.wait(_POLL_SECONDS):
                    worker.kill()  # Safe at any moment: its job resumes at the next start.
                    return
        logger.warning("A worker stopped with status %s, so another is starting.", worker.returncode)
        # Workers that cannot start are tried less and less often.
        pause = 0 if time.monotonic() - started > _SETTLED_SECONDS else min(2 * pause + 0.1, 10)


def _start_worker(count: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "kcboard.worker"],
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
