"""The settings of a new search. Every field may be left as it is."""

from typing import Any

from django import forms
from django.http import QueryDict

from evaluation.searches.service import MOST_SECONDS
from studentmodels import InputError
from studentmodels.search import CRITERIA, SearchSettings


class SearchForm(forms.Form):
    start = forms.ChoiceField(
        label="Start from",
        required=False,
        help_text="By default, the best of the models that cover most rows and that no search found.",
    )
    split_by = forms.ChoiceField(
        required=False,
        choices=[
            ("", "KC models and custom fields"),
            ("models", "KC models only"),
            ("fields", "Custom fields only"),
        ],
        help_text="A factor is one KC of a model, or one value of a field.",
    )
    moves = forms.ChoiceField(
        required=False,
        choices=[("", "Splits and merges"), ("split", "Splits only"), ("merge", "Merges only")],
        help_text="A split cuts a KC by a factor, and a merge joins two KCs.",
    )
    criterion = forms.ChoiceField(
        required=False,
        choices=[(name, name.upper()) for name in CRITERIA],
        help_text="It picks each move. BIC charges more for each KC.",
    )
    seconds = forms.IntegerField(
        label="Time budget in seconds",
        required=False,
        min_value=1,
        max_value=MOST_SECONDS,
        initial=int(SearchSettings.seconds),
        help_text=f"At most {MOST_SECONDS:,}, with the honest gain. It ends sooner if it stops gaining.",
    )
    factors = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, data: QueryDict | None, options: dict[str, Any]) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        fields["factors"].choices = [(name, name) for name in options["kc_models"]]
        fields["start"].choices = [("", "Choose for me"), *fields["factors"].choices]
        if not options["custom_fields"]:
            del fields["split_by"]

    def settings(self) -> SearchSettings:
        """Raises `InputError` if the choices do not go together."""
        chosen = {name: value for name, value in self.cleaned_data.items() if value}
        split_by = chosen.pop("split_by", "")
        if split_by == "fields" and chosen.setdefault("factors", ()):
            raise InputError(
                "You chose custom fields only, but also ticked KC models. Change one of the two."
            )
        return SearchSettings(field_factors=split_by != "models", **chosen)
