"""Where a form leads if its session has ended."""

from urllib.parse import urlencode, urlsplit

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from kcboard.middleware import View


def return_to_the_form(get_response: View) -> View:
    """Signing in then leads to the form's page. Django would open its action, which may take only a POST."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if request.method == "POST" and response.get("Location", "").startswith(
            f"{reverse('sign-in')}?next="
        ):
            query = {"next": _page_of(request)}
            if request.path != reverse("sign-out"):
                query["unsent"] = "1"
            response["Location"] = f"{reverse('sign-in')}?{urlencode(query, safe='/')}"
        return response

    return middleware


def _page_of(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(referrer, request.get_host()):
        return reverse("dataset-list")
    return urlsplit(referrer)._replace(scheme="", netloc="").geturl()
