from django.contrib.auth.models import User
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from registry.credentials import user_of_token


class TokenAuthentication(authentication.TokenAuthentication):
    """`Authorization: Token …`, checked against hashes."""

    def authenticate(self, request: Request) -> tuple[User, None] | None:
        """Also accepts a token without the word `Token`. Ignoring it would let the session answer instead."""
        words = request.headers.get("Authorization", "").split()
        return self.authenticate_credentials(words[0]) if len(words) == 1 else super().authenticate(request)

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := user_of_token(key):
            return user, None
        raise AuthenticationFailed(
            "This token is not valid. Create one on your account page, or with `kcboard token`."
        )
