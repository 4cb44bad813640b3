"""`/health/`, for monitors. It is open to all, so it says only whether each part works."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, cast

from celery import current_app
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from jobs import reserve
from jobs.outages import log_once
from jobs.presence import any_worker_alive

PARTS = ("database", "broker", "storage", "disk", "worker")
_PATIENCE_SECONDS = 2


class _Probe:
    """Runs a check in a thread, so that a part which hangs cannot hold up the answer. One runs at a time."""

    def __init__(self, part: str, check: Callable[[], bool]) -> None:
        self._part, self._check = part, check
        self._lock = threading.Lock()
        self._latest: Future[bool | None] | None = None

    def start(self) -> Future[bool | None]:
        """The result is None if the check raised."""
        with self._lock:
            if self._latest is None or self._latest.done():
                future: Future[bool | None] = Future()
                threading.Thread(target=self._run, args=[future], name="probe", daemon=True).start()
                self._latest = future
            return self._latest

    def _run(self, future: Future[bool | None]) -> None:
        result = None
        try:
            result = self._check()
        except Exception as error:
            log_once(f"reach the {self._part}", error, is_foreseen=True)
        finally:
            future.set_result(result)
            connection.close()


def _broker_works() -> bool:
    if not settings.BROKER_URL:
        return os.access(settings.QUEUE_DIR, os.W_OK)
    with current_app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0, reraise_as_library_errors=False)
    return True


def _storage_works() -> bool:
    if isinstance(default_storage, FileSystemStorage):
        return os.access(default_storage.location, os.W_OK)
    cast(Any, default_storage).check()
    return True


_PROBES = {
    "database": _Probe("database", any_worker_alive),
    "broker": _Probe("broker", _broker_works),
    "storage": _Probe("storage", _storage_works),
    "disk": _Probe("data folder", reserve.tend),
}


def probed(*parts: str) -> dict[str, bool | None]:
    """None for a part that raised or did not answer in time. The database's answer is about the workers."""
    futures = {part: _PROBES[part].start() for part in parts}
    wait(futures.values(), _PATIENCE_SECONDS)
    return {part: future.result() if future.done() else None for part, future in futures.items()}


def working_parts() -> dict[str, bool]:
    found = probed(*_PROBES)
    found |= {"database": found["database"] is not None, "worker": found["database"]}
    return {part: bool(found[part]) for part in PARTS}


@login_not_required
@never_cache
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """503 without the database, or without any of the parts in `?require=worker,storage`."""
    required = {"database", *filter(None, ",".join(request.GET.getlist("require")).split(","))}
    if not required <= {*PARTS}:
        return JsonResponse({"detail": f"The parts to require are: {', '.join(PARTS)}."}, status=400)
    parts = working_parts()
    status = "ok" if all(parts.values()) else "degraded" if parts["database"] else "down"
    return JsonResponse({"status": status, **parts}, status=200 if all(map(parts.get, required)) else 503)
