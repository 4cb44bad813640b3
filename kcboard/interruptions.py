"""Ends a request whose time is up, whose client has gone, or whose subject has been deleted."""

import time
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from jobs.outages import Outage, outage_of
from kcboard.middleware import View
from kcboard.status.errors import refusal
from registry import access
from registry.models import Version
from studentmodels.support.checkpoints import StoppedError, checking

SECONDS_BETWEEN_LOOKS = 0.5
_ROWS_FOR_A_SECOND, _STEPS_FOR_A_SECOND = 100_000, 1000
_DELETED = "This has just been deleted."
_STOPPED = "This request was stopped."


class Interruptions:
    def __init__(self, get_response: View) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        with checking(_Watch(request).check):
            return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """A deletion takes rows and files from under a request, which may then fail in any way."""
        with suppress(DatabaseError):  # Then the first error is the one to report.
            if outage_of(error) is not Outage.DATABASE and access.has_lost_subject(request):
                return refusal(request, _DELETED, "The request could not be finished.", 404)
        return refusal(request, _STOPPED, str(error), 400) if isinstance(error, StoppedError) else None


class _Watch:
    """Decides when to end one request. It counts processor time, so a busy server is no stricter."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self.started = self.looked = time.thread_time()

    def check(self) -> None:
        if (now := time.thread_time()) - self.looked < SECONDS_BETWEEN_LOOKS:
            return
        self.looked, request = now, self.request
        if now - self.started >= (allowed := _seconds_allowed(request)):
            raise StoppedError(
                f"It needs more than the limit of {allowed:,.0f} seconds of computing. "
                "Ask for less, or ask whoever runs this KCBoard to raise KCBOARD_REQUEST_SECONDS."
            )
        # What a GET works out is remembered, so it serves the next visit even if nobody waits for this one.
        if request.method not in access.READING and request.META.get("waitress.client_disconnected", bool)():
            raise StoppedError("Nobody is waiting for its answer.")
        if access.has_lost_subject(request):
            raise StoppedError(_DELETED)


def _seconds_allowed(request: HttpRequest) -> float:
    logs = [each for each in access.subjects_of(request) if isinstance(each, Version)]
    more = (log.rows / _ROWS_FOR_A_SECOND + log.steps / _STEPS_FOR_A_SECOND for log in logs)
    return settings.REQUEST_SECONDS + max(more, default=0)
