"""Lets the first of a request's copies act, and gives the others its answer.

It comes before the session and the CSRF check, which a repeat would fail once the first has signed in or out.
"""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.http.multipartparser import MultiPartParserError

from evaluation.web.errors import OVER_THE_LIMITS, over_the_limits
from kcboard.middleware import View
from kcboard.once import submissions
from kcboard.once.answers import Answer
from kcboard.once.identity import HEADER, Identity, identity_of, session_of
from kcboard.status.errors import refusal
from registry.models import Submission
from studentmodels import InputError

logger = logging.getLogger(__name__)


def act_once(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        try:
            identity = identity_of(request)
        except OVER_THE_LIMITS:
            return refusal(request, "The request is too large.", over_the_limits(), 400)
        except (InputError, BadRequest, MultiPartParserError) as error:
            return refusal(request, "The request cannot be read.", str(error), 400)
        if identity is None:
            return get_response(request)
        first = submissions.claim(identity)
        if isinstance(first, Submission):
            return _act(request, get_response, identity, first)
        if first is None:
            advice = "It will not be done twice. Look for its result in a minute."
            response = refusal(request, "This was sent before, and has not finished.", advice, 409)
            response["Retry-After"] = "10"
            return response
        if first.asked != identity.content:
            return refusal(request, f"This {HEADER} was used for another request.", "Send a new one.", 422)
        if identity.is_form and session_of(request) not in first.sessions:
            return get_response(request)
        return first.response()

    return middleware


def _act(request: HttpRequest, get_response: View, identity: Identity, row: Submission) -> HttpResponseBase:
    """A refusal is not kept, so that it can be tried again. Nor is a preview, which writes nothing."""
    wrote = False

    def watch(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        nonlocal wrote
        wrote |= sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *arguments)

    with connection.execute_wrapper(watch):
        response = get_response(request)
    try:
        if wrote and isinstance(response, HttpResponse) and not _is_refusal(request, response):
            submissions.keep(row, identity, _answer(request, identity, response))
        else:
            row.delete()
    except DatabaseError as error:  # What is done is done, so its answer still goes out.
        logger.warning("Could not record the answer to a request: %s", error)
    return response


def _is_refusal(request: HttpRequest, response: HttpResponse) -> bool:
    """A form with nowhere to show an error redirects, with the error as a message."""
    notices = messages.get_messages(request)
    has_error = getattr(notices, "added_new", False) and list(notices)[-1].level == messages.ERROR
    return response.status_code >= 400 or has_error


def _answer(request: HttpRequest, identity: Identity, response: HttpResponse) -> Answer:
    before, cookie = session_of(request), response.cookies.get(settings.SESSION_COOKIE_NAME)
    after = cookie.value if cookie else before
    # A browser drops the first answer of a double click, and with it the cookies of a new session.
    cookies = [each.OutputString() for each in response.cookies.values()] if after != before else []
    body = response.content.decode("latin-1")
    return Answer(
        identity.content, [before, after], response.status_code, dict(response.headers), cookies, body
    )
