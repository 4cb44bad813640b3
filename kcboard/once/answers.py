"""The answer to a request, as it is kept for the repeats.

It may hold a new API token or a session's cookie. So it is encrypted with the request's secret, which the
server does not keep: only a repeat can read it.
"""

import hashlib
import json
import secrets
from dataclasses import asdict, dataclass
from typing import Self

from django.http import HttpResponse
from django.utils.crypto import salted_hmac

_NONCE_BYTES = 16


@dataclass(frozen=True)
class Answer:
    asked: str
    """The `content` of the request's identity."""
    sessions: list[str]
    """The browser's session before the request, and after it."""
    status: int
    headers: dict[str, str]
    cookies: list[str]
    body: str
    """In Latin-1, which gives each byte a character."""

    def response(self) -> HttpResponse:
        response = HttpResponse(self.body.encode("latin-1"), status=self.status, headers=self.headers)
        for cookie in self.cookies:
            response.cookies.load(cookie)
        response["Idempotent-Replayed"] = "true"
        return response

    def sealed(self, secret: str) -> bytes:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return nonce + _masked(json.dumps(asdict(self)).encode(), secret, nonce)

    @classmethod
    def unsealed(cls, sealed: bytes, secret: str) -> Self:
        return cls(**json.loads(_masked(sealed[_NONCE_BYTES:], secret, sealed[:_NONCE_BYTES])))


def _masked(data: bytes, secret: str, nonce: bytes) -> bytes:
    """SHAKE-256 as a stream cipher, since Python has no other. Masking twice gives the data back."""
    key = salted_hmac("kept answer", secret, algorithm="sha256").digest()
    mask = hashlib.shake_256(key + nonce).digest(len(data))
    return (int.from_bytes(data) ^ int.from_bytes(mask)).to_bytes(len(data))
