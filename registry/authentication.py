from django.contrib.auth.models import User
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from registry.credentials import user_of_token


class TokenAuthentication(authentication.TokenAuthentication):
    """`Authorization: Token …`, checked against hashes."""

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := user_of_token(key):
            return user, None
        raise AuthenticationFailed(
            "This token is not valid. Create one on your account page, or with `kcboard token`."
        )
