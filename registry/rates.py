"""Rate limits. Uses are rows, so every web server counts the same ones."""

import hashlib
import math
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from registry.models import Usage, Visitor
from studentmodels import InputError
from studentmodels.support.wording import counted

_HOUR = timedelta(hours=1)


class TooOftenError(InputError):
    def __init__(self, refusal: str, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))
        super().__init__(f"{refusal} Try again in {counted(math.ceil(self.seconds / 60), 'minute')}.")


@dataclass(frozen=True)
class Allowance:
    subject: str
    """Who uses what. Only its hash is stored, since people type passwords as names."""
    most: int
    window: timedelta
    refusal: str

    def spend(self) -> Usage:
        """Raises `TooOftenError` if none is left. Writing before counting stops simultaneous uses too."""
        now = timezone.now()
        Usage.objects.filter(expires_at__lte=now).delete()
        use = Usage.objects.create(subject=self._digest, expires_at=now + self.window)
        if over := self.uses.order_by("-expires_at")[self.most : self.most + 1].first():
            use.delete()
            raise TooOftenError(self.refusal, over.expires_at - now)
        return use

    @property
    def uses(self) -> QuerySet[Usage]:
        return Usage.objects.filter(subject=self._digest)

    @property
    def _digest(self) -> str:
        return hashlib.sha256(self.subject.encode()).hexdigest()


def count_upload(user: Visitor) -> None:
    _spend_hourly(user, settings.UPLOADS_PER_HOUR, "uploads, new models and samples")


def count_search(user: Visitor) -> None:
    _spend_hourly(user, settings.SEARCHES_PER_HOUR, "searches and Elo studies")


def count_curves(request: HttpRequest) -> None:
    """Curves are the heavy work that a published dataset opens to anyone, so count those not signed in."""
    if not request.user.is_authenticated:
        most, address = settings.PUBLIC_CURVES_PER_MINUTE, request.META.get("REMOTE_ADDR", "")
        refusal = f"Without signing in, the limit on views of learning curves is {most:,} a minute."
        Allowance(f"curves from {address}", most, timedelta(minutes=1), refusal).spend()


def _spend_hourly(user: Visitor, most: int, what: str) -> None:
    Allowance(f"{what} of {user.pk}", most, _HOUR, f"The limit on {what} is {most:,} an hour.").spend()
