"""Keeps secrets and students' data out of the log."""

import logging
import traceback
from typing import Any

import redis
from django.db import OperationalError, ProgrammingError
from django.http import HttpRequest

from jobs.outages import chain_of, outage_of

# The message of any other error may quote a value from the data, as a KeyError's does.
_WITH_HARMLESS_MESSAGES = (OSError, ImportError, NameError, MemoryError, OperationalError, ProgrammingError)


def loggable_path(request: HttpRequest) -> str:
    """With no query, and no variable part but numbers: a password link has its token in the path."""
    if not request.resolver_match:
        return "(no route)"
    path = request.path
    chosen = {name: str(value) for name, value in request.resolver_match.kwargs.items()}
    for name, value in sorted(chosen.items(), key=lambda item: -len(item[1])):
        if value and not value.isdecimal():
            path = f"<{name}>".join(path.rsplit(value, 1))
    return path


class RequestFilter(logging.Filter):
    """For Django's own lines about requests."""

    def filter(self, record: logging.LogRecord) -> bool:
        request = getattr(record, "request", None)
        if not isinstance(request, HttpRequest):
            return True
        # Refusals and outages have lines of their own.
        if record.name == "django.request" and (not record.exc_info or outage_of(record.exc_info[1])):
            return False
        if isinstance(record.args, tuple):
            path = request.path.encode("unicode_escape").decode()
            record.args = tuple(loggable_path(request) if each == path else each for each in record.args)
        return True


class Formatter(logging.Formatter):
    def formatException(self, exc_info: Any) -> str:  # noqa: N802
        if isinstance(exc_info[1], redis.ConnectionError | redis.TimeoutError):
            return f"Redis is not answering: {exc_info[1]}"  # Celery would trace where it noticed.
        if logging.getLogger("kcboard").isEnabledFor(logging.DEBUG):
            return super().formatException(exc_info)
        return "\n".join(map(_without_values, reversed(list(chain_of(exc_info[1])))))


def _without_values(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    message = f": {error}".partition("\n")[0] if isinstance(error, _WITH_HARMLESS_MESSAGES) else ""
    return f"Traceback (most recent call last):\n{frames}{type(error).__name__}{message}"
