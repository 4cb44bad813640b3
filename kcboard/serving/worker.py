"""A Celery worker that ends with the server that started it, even if that one is killed.

Its argument is a file that the server keeps locked. Waiting on piped input instead would hang on Windows,
where NumPy and SciPy cannot load while a thread reads it (numpy issue 24290).
"""

import os
import sys
import threading
import warnings
from contextlib import suppress
from pathlib import Path

from celery.exceptions import SecurityWarning

from kcboard.celery import app
from kcboard.data_folder import locked
from kcboard.loading import loading_libraries


def _exit_with_server(servers_lock: Path) -> None:
    with suppress(FileNotFoundError), locked(servers_lock):  # The next server may have cleared it away.
        pass
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_server, args=[Path(sys.argv[1])], daemon=True).start()
    # A worker runs as whoever started the server, so Celery's advice to pass --uid does not apply.
    warnings.simplefilter("ignore", SecurityWarning)
    with loading_libraries():
        app.loader.import_default_modules()
    app.worker_main(["--quiet", "worker"])
