"""The rows by which every web server knows that a request is under way, or how it was answered."""

import time
from datetime import timedelta

from django.db import IntegrityError
from django.utils import timezone
from django.utils.crypto import salted_hmac

from kcboard.once.answers import Answer
from kcboard.once.identity import Identity
from registry.models import Submission

WAIT_SECONDS = 30.0
_POLL_SECONDS = 0.05
_FORM_LIFE = timedelta(minutes=10)
_KEY_LIFE = timedelta(hours=24)
_CLAIM_LIFE = timedelta(minutes=10)
"""A request that has gone this long without an answer is presumed to have died with its server."""


def claim(identity: Identity) -> Submission | Answer | None:
    """A new row if this request is to act, or else the first one's answer. None if that is long in coming."""
    digest, deadline = _digest(identity.secret), time.monotonic() + WAIT_SECONDS
    Submission.objects.filter(expires_at__lte=timezone.now()).delete()
    while True:
        try:
            row, is_first = Submission.objects.get_or_create(
                digest=digest, defaults={"expires_at": timezone.now() + _CLAIM_LIFE}
            )
        except IntegrityError:  # Another copy took the row, and gave it up before it could be read.
            continue
        if is_first:
            return row
        if row.answer is not None:
            return Answer.unsealed(bytes(row.answer), identity.secret)
        if time.monotonic() >= deadline:
            return None
        time.sleep(_POLL_SECONDS)


def keep(row: Submission, identity: Identity, answer: Answer) -> None:
    """Stores the answer for repeats. A form's answer replaces the earlier ones of the same browser.

    Otherwise, after Publish and then Unpublish, going Back and pressing Publish would do nothing.
    """
    now, browser = timezone.now(), ""
    if identity.is_form and any(answer.sessions):
        before, after = map(_digest, answer.sessions)
        Submission.objects.filter(browser=before, answered_at__lt=row.created_at).delete()
        browser = after
    Submission.objects.filter(pk=row.pk).update(
        answer=answer.sealed(identity.secret),
        answered_at=now,
        browser=browser,
        expires_at=now + (_FORM_LIFE if identity.is_form else _KEY_LIFE),
    )


def _digest(secret: str) -> str:
    return salted_hmac("submission", secret, algorithm="sha256").hexdigest()
