"""Limits on guessing passwords and asking for e-mails, per account name and per address."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.cache import caches
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from kcboard.data_folder import locked

WINDOW_SECONDS = 15 * 60
PER_NAME = 10
PER_ADDRESS = 50  # A whole lab may share one.


def count(request: HttpRequest, purpose: str, name: str) -> None:
    """Records an attempt, or raises `ValidationError` if there have been too many."""
    with _recent(request, purpose, name) as (by_name, by_address):
        limits = [(by_name, PER_NAME, "for this account"), (by_address, PER_ADDRESS, "from your address")]
        for times, most, whose in limits:
            if len(times) >= most:
                minutes = max(1, math.ceil((times[0] + WINDOW_SECONDS - time.time()) / 60))
                wait = "1 minute" if minutes == 1 else f"{minutes} minutes"
                raise ValidationError(f"Too many attempts {whose}. Try again in {wait}.")
        by_name.append(time.time())
        by_address.append(time.time())


@contextmanager
def guessing(request: HttpRequest, name: str) -> Iterator[None]:
    """Around a password check that raises if it fails. Counting first stops simultaneous guesses too."""
    count(request, "password", name)
    yield
    with _recent(request, "password", name) as (by_name, by_address):
        by_name.clear()
        del by_address[-1:]


def forgive(request: HttpRequest, name: str) -> None:
    with _recent(request, "password", name) as (by_name, _):
        by_name.clear()


@contextmanager
def _recent(request: HttpRequest, purpose: str, name: str) -> Iterator[list[list[float]]]:
    """The times of the name's and the address's attempts. Changes to them are stored."""
    subjects = [f"{purpose} name {name.casefold()}", f"{purpose} address {request.META.get('REMOTE_ADDR')}"]
    keys = [hashlib.sha256(subject.encode()).hexdigest() for subject in subjects]
    cache = caches["attempts"]
    with locked(settings.DATA_DIR / "attempts.lock"):
        since = time.time() - WINDOW_SECONDS
        recent = [[moment for moment in cache.get(key, []) if moment > since] for key in keys]
        yield recent
        cache.set_many(dict(zip(keys, recent, strict=True)), WINDOW_SECONDS)
