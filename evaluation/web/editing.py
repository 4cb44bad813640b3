"""The pages that rename, describe or delete something."""

from collections.abc import Callable

from django.contrib import messages
from django.db.models import Model
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from evaluation.web.forms import errors_on


def edit_page(
    request: HttpRequest,
    subject: Model,
    form_class: type[Form],
    save: Callable[..., object],
    back_url: str,
    **context: object,
) -> HttpResponse:
    initial = {field: getattr(subject, field) for field in form_class.base_fields}
    form = form_class(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with errors_on(form, "name"):
            save(subject, **form.cleaned_data)
            messages.success(request, "Your changes are saved.")
            return redirect(back_url)
    context |= {"form": form, "back_url": back_url}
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
