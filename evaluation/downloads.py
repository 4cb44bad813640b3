"""Answers that a browser saves as a file."""

from collections.abc import Iterable

from django.http import HttpResponse, StreamingHttpResponse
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


def _headers(subject: str, ending: str) -> dict[str, str]:
    name = f"{slugify(subject, allow_unicode=True)[:100] or 'kcboard'}-{ending}"
    return {
        "Content-Type": TYPES[ending.rpartition(".")[2]],
        "Content-Disposition": content_disposition_header(as_attachment=True, filename=name) or "",
    }
