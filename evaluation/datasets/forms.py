from django import forms

from evaluation.web.forms import LinesField, description_field, file_field
from registry.models import LONGEST_DESCRIPTION, LONGEST_NAME


class LogUploadForm(forms.Form):
    file = file_field("Log", "TSV, CSV, xlsx or Parquet. Text may be gzipped or in a zip")
    name = forms.CharField(
        required=False, max_length=LONGEST_NAME, help_text="The file's name is used if you leave this empty."
    )
    description = description_field()


class DatasetForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME)
    description = description_field()
    citation = LinesField(
        required=False,
        max_length=LONGEST_DESCRIPTION,
        widget=forms.Textarea({"rows": 2}),
        help_text="How to cite the data. It ends each result's methods paragraph.",
    )


class DatasetSearchForm(forms.Form):
    search = forms.CharField(
        required=False,
        max_length=LONGEST_NAME,
        widget=forms.TextInput(
            {"aria-label": "Search datasets", "placeholder": "Name, description or citation"}
        ),
    )
