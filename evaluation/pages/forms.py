from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME
from studentmodels import InputError


@contextmanager
def errors_on(form: forms.Form, field: str) -> Iterator[None]:
    """Shows a service's refusal beside the field that caused it."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))


def _file(label: str, help_text: str) -> forms.FileField:
    # The service refuses an empty file, by name.
    return forms.FileField(
        label=label, help_text=help_text, allow_empty_file=True, error_messages={"required": "Choose a file."}
    )


def _description() -> forms.CharField:
    return forms.CharField(required=False, max_length=LONGEST_DESCRIPTION, widget=forms.Textarea({"rows": 3}))


def _author() -> forms.CharField:
    return forms.CharField(required=False, max_length=LONGEST_NAME)


class LogUploadForm(forms.Form):
    file = _file("Log", "A DataShop student-step or transaction export, plain or gzipped")
    name = forms.CharField(
        required=False, max_length=LONGEST_NAME, help_text="The file's name is used if you leave this empty."
    )
    description = _description()


class KCModelUploadForm(forms.Form):
    file = _file("KC model file", "In DataShop's format, with one model or several")
    author = _author()
    description = _description()


class DatasetForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME)
    description = _description()


class KCModelForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME)
    author = _author()
    description = _description()
