"""The page on which an owner shares and publishes a dataset."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_http_methods, require_POST

from evaluation.web.forms import errors_as_messages, errors_on
from registry import sharing
from registry.access import visible_dataset
from registry.models import Role
from studentmodels.data.small_groups import FEWEST_SHOWN

_ARTICLES = {Role.VIEWER: "a", Role.EDITOR: "an", Role.OWNER: "the"}


class ShareForm(forms.Form):
    user = forms.CharField(
        label="Username",
        max_length=150,
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}),
    )
    role = forms.ChoiceField(choices=[(name, name.capitalize()) for name in sharing.GIVEN_ROLES])


@require_http_methods(["GET", "HEAD", "POST"])
def people(request: HttpRequest, pk: int) -> HttpResponse:
    dataset = visible_dataset(request, pk, Role.OWNER)
    form = ShareForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        role = sharing.GIVEN_ROLES[form.cleaned_data["role"]]
        if role == Role.OWNER and "confirmed" not in request.POST:
            return render(
                request, "pages/hand_over.html", {"dataset": dataset, "name": form.cleaned_data["user"]}
            )
        was = sharing.GIVEN_ROLES.get(request.POST.get("was", ""))  # Sent by the buttons beside a name.
        with errors_as_messages(request) if was else errors_on(form, "user"):
            user = sharing.share(dataset, form.cleaned_data["user"], role, was)
            messages.success(request, f"{user} is now {_ARTICLES[role]} {role.label} of this dataset.")
            return redirect("dataset-detail" if role == Role.OWNER else "dataset-sharing", pk)
        if was:
            return redirect("dataset-sharing", pk)
    relatives = sharing.shown_relatives(dataset)
    context = {
        "dataset": dataset,
        "form": form,
        "shares": sharing.shares_of(dataset),
        "relatives": [(each, sharing.shares_of(each)) for each in relatives],
        "published_relatives": [each for each in relatives if each.published],
        "link": request.build_absolute_uri(reverse("dataset-detail", args=[pk])),
        "fewest_shown": FEWEST_SHOWN,
    }
    return render(request, "pages/sharing.html", context, status=400 if form.errors else 200)


@require_POST
def unshare(request: HttpRequest, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        sharing.unshare(visible_dataset(request, pk, Role.OWNER), request.POST.get("user", ""))
    return redirect("dataset-sharing", pk)


@require_POST
def publish(request: HttpRequest, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        sharing.publish(visible_dataset(request, pk, Role.OWNER), request.POST.get("published") == "true")
    return redirect("dataset-sharing", pk)


@require_POST
def dismiss(request: HttpRequest, pk: int) -> HttpResponse:
    sharing.dismiss_notice(visible_dataset(request, pk, Role.OWNER))
    return redirect("dataset-sharing", pk)


urlpatterns = [
    path("datasets/<int:pk>/sharing/", people, name="dataset-sharing"),
    path("datasets/<int:pk>/sharing/remove/", unshare, name="dataset-unshare"),
    path("datasets/<int:pk>/sharing/publish/", publish, name="dataset-publish"),
    path("datasets/<int:pk>/sharing/dismiss/", dismiss, name="dataset-dismiss-notice"),
]
