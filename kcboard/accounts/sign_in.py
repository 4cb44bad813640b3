"""Signing a browser in, by link or by password."""

from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from kcboard.accounts.forms import SignInForm
from kcboard.accounts.users import any_has_password
from registry.credentials import user_of_sign_in_key


def sign_in_path(key: str, destination: str = "") -> str:
    # The key is in the query, which Django leaves out of its logs.
    query = {"key": key, "next": destination} if destination else {"key": key}
    return f"{reverse('sign-in')}?{urlencode(query, safe='/')}"


@login_not_required
@never_cache
@require_http_methods(["GET", "POST"])
def sign_in(request: HttpRequest) -> HttpResponseBase:
    key, destination = request.GET.get("key", ""), request.GET.get("next", "")
    if key and (user := user_of_sign_in_key(key)):
        login(request, user)
    # Passwords are asked for without the header below, under which a browser's form fails the CSRF check.
    if any_has_password() and (request.method == "POST" or not request.user.is_authenticated):
        return _password_form(request, invalid_link=bool(key))
    response: HttpResponse
    if request.user.is_authenticated:
        is_ours = url_has_allowed_host_and_scheme(destination, allowed_hosts=None)
        response = HttpResponseRedirect(destination if is_ours else reverse("dataset-list"))
    else:
        response = render(request, "sign_in.html", {"invalid_link": bool(key)}, status=403 if key else 200)
    response["Referrer-Policy"] = "no-referrer"
    return response


def _password_form(request: HttpRequest, *, invalid_link: bool) -> HttpResponseBase:
    view = LoginView.as_view(
        template_name="accounts/sign_in.html",
        authentication_form=SignInForm,
        next_page="dataset-list",
        extra_context={"invalid_link": invalid_link, "sends_email": settings.SENDS_EMAIL},
    )
    response = view(request)
    if invalid_link and request.method == "GET":
        response.status_code = 403
    return response
