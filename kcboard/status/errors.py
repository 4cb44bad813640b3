"""The answer to a request that raised, in a view or in any middleware. It needs no database."""

import sys
from contextlib import suppress

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from jobs import reserve
from jobs.outages import Outage, log_once, outage_of, storage_error

_TRY_AGAIN = "Try again in a minute. If it lasts, tell whoever runs this KCBoard."
_MAKE_ROOM = "Delete a dataset, or ask whoever runs this KCBoard to free some space. Then try again."
_UNEXPECTED = "The server met an error, and its log has the cause."


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    _discard_partial_upload(request)
    outage = outage_of(error)
    is_api = request.path_info.startswith("/api/")
    wants_page = not is_api and request.accepts("text/html")
    if not (outage and isinstance(error, Exception)):
        return defaults.server_error(request) if wants_page else _as_json(_UNEXPECTED, 500, is_api)
    log_once("answer a request", error)
    if outage is Outage.DISK:
        reserve.tend()
    status, advice = (507, _MAKE_ROOM) if outage is Outage.DISK else (503, _TRY_AGAIN)
    if outage is Outage.STORAGE:
        advice = str(storage_error(error))
    if wants_page:
        page = render_to_string("status/unavailable.html", {"cause": outage.value, "advice": advice})
        response = HttpResponse(page, status=status)
    else:
        message = advice if outage is Outage.STORAGE else f"{outage.value} {advice}"
        response = _as_json(message, status, is_api)
    if status == 503:
        response["Retry-After"] = "10"
    return response


def _as_json(message: str, status: int, is_api: bool) -> HttpResponse:
    # The pages' upload script shows `errors`.
    return JsonResponse({"detail": message} | ({} if is_api else {"errors": [message]}), status=status)


def _discard_partial_upload(request: HttpRequest) -> None:
    """Django would leave the file, which may be what fills the disk, to the garbage collector."""
    for handler in request.upload_handlers:
        with suppress(OSError):
            handler.upload_interrupted()
