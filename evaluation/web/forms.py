"""What forms share. An upload form answers a browser with pages, and upload.js with JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from rest_framework.serializers import Serializer

from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME
from studentmodels import InputError
from studentmodels.reading.kc_models.questions import AmbiguousKindError, AmbiguousSeparatorError

_ANSWERING_FIELDS = {AmbiguousKindError: "kind", AmbiguousSeparatorError: "kc_separator"}


@contextmanager
def errors_on(form: forms.Form, field: str) -> Iterator[None]:
    """Shows a service's refusal beside its cause. The code of a question names the field that answers it."""
    try:
        yield
    except InputError as error:
        form.add_error(field, forms.ValidationError(str(error), _ANSWERING_FIELDS.get(type(error))))


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Shows a service's refusal at the top of the next page, where there is no form to show it in."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def say_too_late_to_stop(request: HttpRequest) -> None:
    messages.warning(request, "That work had already ended, so nothing was stopped.")


def valid_query(query: Serializer) -> dict[str, Any]:
    """For a page that shares its query with the API. Raises `InputError` with the first fault."""
    if not query.is_valid():
        name, problems = next(iter(query.errors.items()))
        first = next(iter(problems.values())) if isinstance(problems, dict) else problems
        raise InputError(f"{name}: {first[0]}")
    return dict(query.validated_data)


def file_field(label: str, help_text: str) -> forms.FileField:
    # The service refuses an empty file, by name.
    return forms.FileField(
        label=label, help_text=help_text, allow_empty_file=True, error_messages={"required": "Choose a file."}
    )


class LinesField(forms.CharField):
    """A browser sends each line break as two characters, which would take a full text past its limit."""

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and str(value).replace("\r\n", "\n"))


def description_field() -> forms.CharField:
    return LinesField(required=False, max_length=LONGEST_DESCRIPTION, widget=forms.Textarea({"rows": 3}))


def author_field() -> forms.CharField:
    return forms.CharField(required=False, max_length=LONGEST_NAME)


def form_for(request: HttpRequest, form_class: type[Form]) -> Form:
    return form_class(request.POST, request.FILES) if request.method == "POST" else form_class()


def _wants_json(request: HttpRequest) -> bool:
    return not request.accepts("text/html")


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return JsonResponse({"location": url}) if _wants_json(request) else redirect(url)


def show_form(request: HttpRequest, template: str, form: Form, **context: object) -> HttpResponse:
    if form.errors and _wants_json(request):
        errors = [
            error if field.name == "file" else f"{field.label}: {error}"
            for field in form
            for error in field.errors
        ]
        field = next((name for name in form.fields if form.has_error("file", code=name)), None)
        return JsonResponse({"errors": errors, **({"answer_in": field} if field else {})}, status=400)
    return render(request, template, {"form": form, **context}, status=400 if form.errors else 200)
