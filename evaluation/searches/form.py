from typing import Any

from django import forms

from evaluation.analyses.forms import SettingsForm
from studentmodels import InputError


class SearchForm(SettingsForm):
    """Ticking no KC model means all of them, so "custom fields only" needs a choice of its own."""

    split_by = forms.ChoiceField(
        required=False,
        choices=[
            ("", "KC models and custom fields"),
            ("models", "KC models only"),
            ("fields", "Custom fields only"),
        ],
        help_text="A factor is one KC of a model, or one value of a field.",
    )
    field_order = [
        "start",
        "split_by",
        "text_factors",
        "moves",
        "criterion",
        "seconds",
        "honest_gain",
        "seed",
    ]

    def adapt(self, options: dict[str, Any]) -> None:
        del self.fields["field_factors"]
        if not options["custom_fields"]:
            del self.fields["split_by"]

    def chosen(self) -> dict[str, Any]:
        chosen = super().chosen()
        split_by = chosen.pop("split_by", "")
        if split_by == "fields" and chosen.setdefault("factors", ()):
            raise InputError(
                "You chose custom fields only, but also ticked KC models. Change one of the two."
            )
        if split_by:
            chosen.setdefault("text_factors", False)
        if split_by or "factors" in chosen:  # Otherwise the default is right, and is not listed as a choice.
            chosen["field_factors"] = split_by != "models"
        return chosen
