"""Tells which requests are repeats of each other."""

import hashlib
import re
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from registry.access import READING
from registry.authentication import TokenAuthentication
from studentmodels import InputError

HEADER = "Idempotency-Key"
_KEY = "[ -~]{1,255}"
_FORM_TYPES = ("multipart/form-data", "application/x-www-form-urlencoded")


@dataclass(frozen=True)
class Identity:
    secret: str
    """What a request shares with its repeats and no other. It is never stored."""
    content: str
    """A hash of what the request asks for."""
    is_form: bool


def identity_of(request: HttpRequest) -> Identity | None:
    """None for a request that acts each time it is sent."""
    if request.method in READING:
        return None
    return _of_api_request(request) if request.path_info.startswith("/api/") else _of_form(request)


def session_of(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")


def _of_form(request: HttpRequest) -> Identity | None:
    """Django masks the CSRF token anew for each page, so `{% csrf_token %}` is all that a form needs.

    The content is part of the secret, since a page's forms share the token, and one may be sent with changes.
    """
    if settings.CSRF_COOKIE_NAME not in request.COOKIES:
        return None
    token = request.POST.get("csrfmiddlewaretoken", "")
    if len(token) != CSRF_TOKEN_LENGTH:  # A script may send the cookie's value, which never changes.
        return None
    content = _content_of(request)
    return Identity(f"form {token} {content}", content, is_form=True)


def _of_api_request(request: HttpRequest) -> Identity | None:
    if (key := request.headers.get(HEADER)) is None:
        return None
    if not re.fullmatch(_KEY, key):
        raise InputError(f"An {HEADER} needs between 1 and 255 printable ASCII characters.")
    try:
        has_token = TokenAuthentication().authenticate(Request(request))
    except AuthenticationFailed:
        return None  # A revoked token is refused, and not given its old answers.
    sender = request.headers["Authorization"] if has_token else session_of(request)
    return Identity(f"api {sender} {key}", _content_of(request), is_form=False) if sender else None


def _content_of(request: HttpRequest) -> str:
    digest = hashlib.sha256(f"{request.method} {request.get_full_path()} ".encode())
    if request.method != "POST" or request.content_type not in _FORM_TYPES:
        digest.update(request.body)
        return digest.hexdigest()
    # Not the body, since the boundary between an upload's parts differs each time.
    digest.update(ascii(list(request.POST.lists())).encode())
    for field in request.FILES:
        for file in request.FILES.getlist(field):
            digest.update(ascii((field, file.name, file.size)).encode())
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.hexdigest()
