"""Limits on guessing passwords and asking for e-mails, per account name and per address."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.http import HttpRequest

from registry.models import Usage
from registry.rates import Allowance, TooOftenError

logger = logging.getLogger(__name__)

WINDOW = timedelta(minutes=15)
PER_NAME = 10
PER_ADDRESS = 50  # A whole lab may share one.


def count(request: HttpRequest, purpose: str, name: str) -> list[Usage]:
    """Records an attempt, or raises `ValidationError` if there have been too many."""
    address = f"{purpose} address {_address(request)}"
    by_address = Allowance(address, PER_ADDRESS, WINDOW, "Too many attempts from your address.")
    uses: list[Usage] = []
    try:
        for allowance in (by_address, _by_name(purpose, name)):
            uses.append(allowance.spend())
    except TooOftenError as error:
        _take_back(uses)
        logger.info("Refused a %s attempt from %s: there have been too many.", purpose, _address(request))
        raise ValidationError(str(error)) from None
    return uses


@contextmanager
def guessing(request: HttpRequest, name: str) -> Iterator[None]:
    """Wrap a password check in this to limit wrong guesses. The check must raise if it fails."""
    uses = count(request, "password", name)
    try:
        yield
    except ValidationError:
        # The name is not logged, since people type passwords there by mistake.
        logger.info("A wrong password came from %s.", _address(request))
        raise
    _take_back(uses)
    forgive(name)


def forgive(name: str) -> None:
    _by_name("password", name).uses.delete()


def _address(request: HttpRequest) -> str:
    return request.META.get("REMOTE_ADDR", "")


def _by_name(purpose: str, name: str) -> Allowance:
    subject = f"{purpose} name {name.casefold()}"
    return Allowance(subject, PER_NAME, WINDOW, "Too many attempts for this account.")


def _take_back(uses: list[Usage]) -> None:
    Usage.objects.filter(pk__in=[use.pk for use in uses]).delete()
