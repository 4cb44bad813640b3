from collections.abc import Iterable
from typing import cast

from django import forms
from django.http import QueryDict
from django.utils.text import capfirst

from evaluation.web.forms import author_field, description_field, file_field
from registry.models import LONGEST_NAME, Dataset, KCModel
from studentmodels.reading.kc_models.questions import KC_KINDS
from studentmodels.reading.logs.mapping import KC_SEPARATORS


class KCModelUploadForm(forms.Form):
    file = file_field("KC model file", "TSV, CSV, xlsx or Parquet, with one model or several")
    kind = forms.ChoiceField(
        label="Kind of file",
        required=False,
        choices=[
            ("", "Work it out from the file"),
            *((kind, capfirst(label)) for kind, label in KC_KINDS.items()),
        ],
        help_text="Choose one if the file could be read in more than one way.",
    )
    kc_separator = forms.ChoiceField(
        label="Between KCs",
        required=False,
        choices=[
            ("", "Work it out from the file"),
            *((mark, capfirst(label)) for mark, label in KC_SEPARATORS),
        ],
        help_text="Choose one if a cell could hold one KC or several.",
    )
    sheet = forms.CharField(
        required=False, max_length=LONGEST_NAME, help_text="Of a workbook, if not the first."
    )
    encoding = forms.CharField(
        required=False, max_length=LONGEST_NAME, help_text="Such as cp1252 or gbk, if names are misread."
    )
    author = author_field()
    description = description_field()


class CopyForm(forms.Form):
    kc_models = forms.ModelMultipleChoiceField(
        KCModel.objects.none(),
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one KC model."},
    )

    def __init__(self, data: QueryDict | None, source: Dataset, ticked: Iterable[KCModel]) -> None:
        super().__init__(data, initial={"kc_models": ticked})
        cast(forms.ModelMultipleChoiceField, self.fields["kc_models"]).queryset = source.kc_models.all()


class KCModelForm(forms.Form):
    name = forms.CharField(max_length=LONGEST_NAME)
    author = author_field()
    description = description_field()
