"""The local owner, API tokens and the keys of sign-in links."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from registry.models import Credential

Kind = Credential.Kind

LOCAL_OWNER = "owner"
_SINGLE_USE_LIFE = timedelta(minutes=2)


def local_owner() -> User:
    """The account of whoever runs the commands. It has no password."""
    return User.objects.get_or_create(username=LOCAL_OWNER, defaults={"password": make_password(None)})[0]


def account_named(name: str) -> User | None:
    """In any letter case, since phones capitalise what is typed. An exact spelling comes first."""
    # Not `iexact`, for which SQLite knows only the case of ASCII.
    name, names = (
        User.normalize_username(name),
        User.objects.order_by("pk").values_list("username", flat=True),
    )
    alike = [each for each in names if each.casefold() == name.casefold()]
    return User.objects.filter(username=name if name in alike else alike[0]).first() if alike else None


def issue(user: User, kind: Kind, name: str = "") -> str:
    secret = secrets.token_hex(24)
    Credential.objects.create(user=user, kind=kind, name=name, digest=_digest(secret))
    return secret


def tokens_of(user: User) -> QuerySet[Credential]:
    return Credential.objects.filter(user=user, kind=Kind.API_TOKEN).order_by("-pk")


def revoke_sign_in_keys() -> None:
    Credential.objects.filter(kind__in=[Kind.SIGN_IN, Kind.SIGN_IN_ONCE]).delete()


def user_of_token(token: str) -> User | None:
    credential = _matching(token, Kind.API_TOKEN).first()
    return credential.user if credential else None


def user_of_sign_in_key(key: str) -> User | None:
    if credential := _matching(key, Kind.SIGN_IN).first():
        return credential.user
    fresh = _matching(key, Kind.SIGN_IN_ONCE).filter(created_at__gt=timezone.now() - _SINGLE_USE_LIFE)
    credential = fresh.first()
    return credential.user if credential and fresh.delete()[0] else None


def _matching(secret: str, kind: Kind) -> QuerySet[Credential]:
    matching = Credential.objects.filter(digest=_digest(secret), kind=kind, user__is_active=True)
    return matching.select_related("user")


def _digest(secret: str) -> str:
    # 192 random bits need no salt or stretching.
    return hashlib.sha256(secret.encode()).hexdigest()
