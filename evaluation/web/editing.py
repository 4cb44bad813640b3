"""The pages that rename, describe or delete something."""

import hashlib
from collections.abc import Callable

from django.contrib import messages
from django.db import transaction
from django.db.models import Model
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evaluation.web.forms import errors_on
from registry.models import Dataset
from registry.services import lock
from studentmodels import InputError

_OVERTAKEN = "Since you opened this page, this was changed {}. Nothing is saved yet. Save again to use yours."


def edit_page(
    request: HttpRequest,
    subject: Model,
    form_class: type[Form],
    save: Callable[..., object],
    back_url: str,
    dataset: Dataset,
    **context: object,
) -> HttpResponse:
    """Saves only the fields that were changed on the page, since others may have changed elsewhere."""
    initial = {field: getattr(subject, field) for field in form_class.base_fields}
    form = form_class(request.POST if request.method == "POST" else None, initial=initial)
    shown = {field: request.POST.get(f"shown:{field}", _digest(text)) for field, text in initial.items()}
    if form.is_valid():
        changes = {field: text for field, text in form.cleaned_data.items() if _digest(text) != shown[field]}
        with errors_on(form, "name"), transaction.atomic():
            lock(dataset.pk)
            for field, newer in _overtaken(subject, changes, shown).items():
                form.add_error(field, _OVERTAKEN.format(f"to “{newer}”" if newer else "to nothing"))
                shown[field] = _digest(newer)
            if not form.errors:
                save(subject, **changes)
                messages.success(request, "Your changes are saved.")
                return redirect(back_url)
    context |= {"dataset": dataset, "form": form, "back_url": back_url, "shown": shown}
    return render(request, "pages/edit.html", context, status=400 if form.errors else 200)


def delete_page(
    request: HttpRequest,
    template: str,
    delete: Callable[[], None],
    what: str,
    next_url: str,
    **context: object,
) -> HttpResponse:
    """Asks first, and deletes when the answer is posted."""
    if request.method != "POST":
        return render(request, template, context)
    delete()
    messages.success(request, f"Deleted {what}.")
    return redirect(next_url)


def _overtaken(subject: Model, changes: dict[str, str], shown: dict[str, str]) -> dict[str, str]:
    """What the changed fields hold now, where that is neither what the page showed nor what it asks for."""
    now = type(subject)._default_manager.filter(pk=subject.pk).values(*shown).first()
    if now is None:
        raise InputError("This has been deleted.")
    return {
        field: now[field]
        for field, text in changes.items()
        if _digest(now[field]) not in (shown[field], _digest(text))
    }


def _digest(text: str) -> str:
    """The same for a text and for what a browser sends back of it."""
    return hashlib.sha256("\n".join(text.strip().splitlines()).encode()).hexdigest()[:16]
