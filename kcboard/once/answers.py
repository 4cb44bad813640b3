"""The answer to a request, as it is kept for the repeats.

It may hold a new API token or a session's cookie. So it is encrypted with the request's secret, which the
server does not keep: only a repeat can read it.
"""

import json
from base64 import urlsafe_b64encode
from dataclasses import asdict, dataclass
from typing import Self

from cryptography.fernet import Fernet
from django.http import HttpResponse
from django.utils.crypto import salted_hmac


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
        return _cipher(secret).encrypt(json.dumps(asdict(self)).encode())

    @classmethod
    def unsealed(cls, sealed: bytes, secret: str) -> Self:
        return cls(**json.loads(_cipher(secret).decrypt(sealed)))


def _cipher(secret: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("kept answer", secret, algorithm="sha256").digest()))
