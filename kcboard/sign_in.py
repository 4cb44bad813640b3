"""The link that signs a browser in."""

from urllib.parse import urlencode

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from registry.credentials import user_of_sign_in_key


def sign_in_path(key: str, destination: str = "") -> str:
    # The key is in the query, which Django leaves out of its logs.
    query = {"key": key, "next": destination} if destination else {"key": key}
    return f"{reverse('sign-in')}?{urlencode(query, safe='/')}"


@login_not_required
@never_cache
@require_GET
def sign_in(request: HttpRequest) -> HttpResponse:
    key, destination = request.GET.get("key", ""), request.GET.get("next", "")
    if key and (user := user_of_sign_in_key(key)):
        login(request, user)
    response: HttpResponse
    if request.user.is_authenticated:
        is_ours = url_has_allowed_host_and_scheme(destination, allowed_hosts=None)
        response = HttpResponseRedirect(destination if is_ours else reverse("dataset-list"))
    else:
        response = render(request, "sign_in.html", {"invalid_link": bool(key)}, status=403 if key else 200)
    response["Referrer-Policy"] = "no-referrer"
    return response
