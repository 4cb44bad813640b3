from typing import Any

from django import forms

from evaluation.analyses.forms import NO_CHOICE, SettingsForm
from studentmodels import InputError

_LEVELS = ("level_1", "level_2", "level_3", "level_4")


class EloForm(SettingsForm):
    """The levels have an order, so each gets a list of its own."""

    field_order = [
        "concepts",
        *_LEVELS,
        "afm_model",
        "fast_seconds",
        "answer_options",
        "protocol",
        "alpha",
        "beta",
        "tune",
    ]

    def adapt(self, options: dict[str, Any]) -> None:
        groupings = [(name, name) for name in options["groupings"]]
        for name in _LEVELS:
            no_choice = NO_CHOICE if name == _LEVELS[0] else ("", "None")
            self.fields[name] = forms.ChoiceField(required=False, choices=[no_choice, *groupings])
        self.fields[_LEVELS[0]].help_text = self.fields.pop("levels").help_text
        if options["has_times"]:
            self.fields[
                "fast_seconds"
            ].help_text = f"By default, the median: {options['median_seconds']:g} s."
        else:
            del self.fields["fast_seconds"]

    def chosen(self) -> dict[str, Any]:
        chosen = super().chosen()
        levels = tuple(chosen.pop(name) for name in _LEVELS if name in chosen)
        if levels and not self.cleaned_data[_LEVELS[0]]:
            raise InputError("Choose Level 1 too. “Choose for me” picks the whole tree, not just its top.")
        return chosen | {"levels": levels or None}
