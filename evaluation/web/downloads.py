"""Answers that a browser saves as a file."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from itertools import chain
from typing import Any, cast

from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

TYPES = {
    "txt": "text/tab-separated-values; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "tex": "application/x-tex; charset=utf-8",
}


def attachment(text: str, subject: str, ending: str) -> HttpResponse:
    """`subject` is a name that a user gave, and `ending` such as `leaderboard.csv`."""
    return HttpResponse(text, headers=_headers(subject, ending))


def streamed(chunks: Iterable[bytes], subject: str, ending: str) -> StreamingHttpResponse:
    return StreamingHttpResponse(chunks, headers=_headers(subject, ending))


def csv_for_excel(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Starts a page's CSV with a byte order mark, without which Excel reads it in the computer's code page.

    The API's views do without, because many programs would take the mark for part of the first heading.
    """

    @wraps(view)
    def marked(*args: Any, **kwargs: Any) -> HttpResponseBase:
        response = view(*args, **kwargs)
        if response["Content-Type"] == TYPES["csv"]:
            if isinstance(response, StreamingHttpResponse):
                chunks = cast(Iterator[bytes], response.streaming_content)
                response.streaming_content = chain([BOM_UTF8], chunks)
            elif isinstance(response, HttpResponse):
                response.content = BOM_UTF8 + response.content
        return response

    return marked


def _headers(subject: str, ending: str) -> dict[str, str]:
    name = f"{slugify(subject, allow_unicode=True)[:100] or 'kcboard'}-{ending}"
    return {
        "Content-Type": TYPES[ending.rpartition(".")[2]],
        "Content-Disposition": content_disposition_header(as_attachment=True, filename=name) or "",
    }
