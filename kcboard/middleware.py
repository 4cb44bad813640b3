import json
import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect
from django.middleware.common import CommonMiddleware

from kcboard.status.logs import loggable_path

logger = logging.getLogger("kcboard.requests")

View = Callable[[HttpRequest], HttpResponseBase]

_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def request_log(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = get_response(request)
        path, status = loggable_path(request), response.status_code
        level = logging.DEBUG if (path, status) == ("/health/", 200) else logging.INFO
        logger.log(level, "%s %s %s %.3f s", request.method, path, status, time.perf_counter() - started)
        return response

    return middleware


def protective_headers(get_response: View) -> View:
    """Pages run only this server's script files, and no shared cache may keep an answer."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        is_swagger = request.resolver_match and request.resolver_match.url_name == "api-docs"
        inline_styles = "; style-src 'self' 'unsafe-inline'" if is_swagger else ""
        response.setdefault("Content-Security-Policy", _POLICY + inline_styles)
        response.setdefault("Cache-Control", "private, no-cache")
        return response

    return middleware


class _AddTheSlash(HttpResponsePermanentRedirect):
    """Keeps a POST a POST, and tells a script that follows no redirects why nothing happened."""

    def __init__(self, url: str) -> None:
        body = json.dumps({"detail": f"The address ends with a slash: {url}"})
        super().__init__(url, preserve_request=True, content=body, content_type="application/json")


class ExplainingCommonMiddleware(CommonMiddleware):
    response_redirect_class = _AddTheSlash
