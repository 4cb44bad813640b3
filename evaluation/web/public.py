from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase

View = Callable[..., HttpResponseBase]


def open_if_published(view: View) -> View:
    """Lets in a visitor who is not signed in, and asks them to sign in if the view refuses them."""

    @wraps(view)
    def opened(request: HttpRequest, **parameters: Any) -> HttpResponseBase:
        try:
            return view(request, **parameters)
        except (Http404, PermissionDenied):
            if request.user.is_authenticated:
                raise
            return redirect_to_login(request.get_full_path())

    return login_not_required(opened)
