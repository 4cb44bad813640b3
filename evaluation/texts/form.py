"""The form that proposes KC models, which can first give the steps their texts."""

from typing import Any

from django import forms

from evaluation.analyses.forms import SettingsForm
from evaluation.texts.service import add_texts
from registry.models import LONGEST_NAME, Dataset

_OF_READING = {
    "column": ("Column of text", "Its heading, if KCBoard takes the wrong one."),
    "sheet": ("Sheet", "Of a workbook, if not the first."),
    "encoding": ("Encoding", "Such as cp1252 or gbk, if the text is misread."),
}


class ProposalForm(SettingsForm):
    def adapt(self, options: dict[str, Any]) -> None:
        self.fields["file"] = forms.FileField(
            label="File of texts",
            required=False,
            allow_empty_file=True,
            help_text="CSV, TSV, xlsx or Parquet, with the columns Item and Text. A problem's text covers "
            "its steps. Embeddings may follow in columns e0, e1, and so on.",
        )
        if fields := options["custom_fields"]:
            choices = [("", "None"), *((name, name) for name in fields)]
            self.fields["field"] = forms.ChoiceField(
                label="Or a custom field that holds the text", required=False, choices=choices
            )
        for name, (label, help_text) in _OF_READING.items():
            self.fields[name] = forms.CharField(
                label=label, required=False, max_length=LONGEST_NAME, help_text=help_text
            )

    def prepare(self, dataset: Dataset) -> None:
        given = super().chosen()
        if given.keys() & {"file", "field"}:
            columns = [given["column"]] if "column" in given else []
            reading = {name: given.get(name) for name in ("sheet", "encoding")}
            add_texts(dataset, given.get("file"), given.get("field", ""), columns=columns, **reading)

    def chosen(self) -> dict[str, Any]:
        of_texts = ("file", "field", *_OF_READING)
        return {name: value for name, value in super().chosen().items() if name not in of_texts}
