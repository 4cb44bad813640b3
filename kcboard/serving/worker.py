"""A Celery worker that ends with the process that started it, even if that one is killed."""

import os
import sys
import threading
import warnings

from celery.exceptions import SecurityWarning

from kcboard.celery import app


def _exit_with_parent() -> None:
    # Nothing is written to this pipe. The read returns when the system closes the parent's end.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # A worker runs as whoever started the server, so Celery's advice to pass --uid does not apply.
    warnings.simplefilter("ignore", SecurityWarning)
    app.worker_main(["--quiet", "worker", f"--hostname=kcboard-{os.getpid()}@%h"])
