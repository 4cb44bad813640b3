from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from evaluation.texts import service
from evaluation.texts.proposing import PROPOSAL
from evaluation.web.forms import errors_as_messages
from registry import rates
from registry.access import visible_dataset


@require_POST
def add(request: HttpRequest, pk: int) -> HttpResponse:
    """Takes the proposal's form, for someone who wants only the texts."""
    dataset = visible_dataset(request, pk)
    with errors_as_messages(request):
        form = PROPOSAL.form(request.POST, PROPOSAL.fields, service.about_texts(dataset), request.FILES)
        if form.is_valid() and (form.cleaned_data["file"] is not None or form.cleaned_data.get("field")):
            rates.count_upload(request.user)
            form.prepare(dataset)
        else:
            messages.error(request, " ".join(map(str, next(iter(form.errors.values()), ["Choose a file."]))))
    return redirect("proposal-list", pk)


@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    with errors_as_messages(request):
        service.remove_texts(visible_dataset(request, pk))
    return redirect("proposal-list", pk)


urlpatterns = [
    path("datasets/<int:pk>/texts/", add, name="dataset-add-texts"),
    path("datasets/<int:pk>/texts/remove/", remove, name="dataset-remove-texts"),
]
