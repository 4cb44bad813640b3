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
    is_api, wants_page = _is_api(request), _wants_page(request)
    if not (outage and isinstance(error, Exception)):
        return defaults.server_error(request) if wants_page else _as_json(_UNEXPECTED, 500, is_api)
    log_once("answer a request", error)
    if outage is Outage.DISK:
        reserve.tend()
    status, advice = (507, _MAKE_ROOM) if outage is Outage.DISK else (503, _TRY_AGAIN)
    if outage is Outage.STORAGE:
        advice = str(storage_error(error))
    if outage is Outage.STORAGE and not wants_page:
        response = _as_json(advice, status, is_api)
    else:
        response = refusal(request, outage.value, advice, status)
    if status == 503:
        response["Retry-After"] = "10"
    return response


def refusal(request: HttpRequest, cause: str, advice: str, status: int) -> HttpResponse:
    """A page or JSON, whichever the request wants."""
    if not _wants_page(request):
        return _as_json(f"{cause} {advice}", status, _is_api(request))
    page = render_to_string("status/unavailable.html", {"cause": cause, "advice": advice})
    return HttpResponse(page, status=status)


def _is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def _wants_page(request: HttpRequest) -> bool:
    return not _is_api(request) and request.accepts("text/html")


def _as_json(message: str, status: int, is_api: bool) -> HttpResponse:
    # The pages' upload script shows `errors`.
    return JsonResponse({"detail": message} | ({} if is_api else {"errors": [message]}), status=status)


def _discard_partial_upload(request: HttpRequest) -> None:
    """Django would leave the file, which may be what fills the disk, to the garbage collector."""
    for handler in request.upload_handlers:
        with suppress(OSError):
            handler.upload_interrupted()
