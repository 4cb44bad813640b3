"""The settings of a new Elo study. Every field may be left as it is."""

from typing import Any

from django import forms
from django.http import QueryDict

from studentmodels.elo import EloSettings

_LEVELS = ("level_1", "level_2", "level_3", "level_4")


class EloForm(forms.Form):
    concepts = forms.ChoiceField(
        required=False,
        help_text="By default, the best KC model by AIC among those that cover most rows. "
        "Never one that a search found.",
    )
    level_1 = forms.ChoiceField(
        required=False,
        help_text="The top of the skill tree. By default, the problem hierarchy or nested KC models.",
    )
    level_2 = forms.ChoiceField(required=False)
    level_3 = forms.ChoiceField(required=False)
    level_4 = forms.ChoiceField(required=False)
    afm_model = forms.ChoiceField(
        label="KC model for AFM", required=False, help_text="By default, the concepts."
    )
    fast_seconds = forms.FloatField(label="Seconds for a fast answer (τ)", required=False, min_value=0.001)
    protocol = forms.ChoiceField(
        required=False,
        choices=[("split", "Split: 20 runs, 70/30"), ("online", "Online: one pass")],
        help_text="Online scores every answer, but gives no intervals.",
    )
    alpha = forms.FloatField(label="α", required=False, help_text="The size of a parameter's first update.")
    beta = forms.FloatField(label="β", required=False, help_text="How fast the updates shrink.")
    tune = forms.TypedChoiceField(
        label="If α or β is left empty",
        required=False,
        choices=[("", "Choose for me"), ("yes", "Tune it"), ("no", "The paper's: 1 and 0.1")],
        coerce=lambda choice: choice == "yes",
        empty_value=None,
        help_text="By default, split tunes it on the training students, and online takes the paper's.",
    )
    seed = forms.IntegerField(
        required=False, min_value=0, initial=0, help_text="It decides the splits and samples."
    )

    def __init__(self, data: QueryDict | None, options: dict[str, Any]) -> None:
        super().__init__(data)
        groupings = [(name, name) for name in options["groupings"]]
        for name in ("concepts", "afm_model", *_LEVELS):
            field: Any = self.fields[name]
            field.choices = [("", "None" if name in _LEVELS[1:] else "Choose for me"), *groupings]
        if options["has_times"]:
            self.fields[
                "fast_seconds"
            ].help_text = f"By default, the median: {options['median_seconds']:g} s."
        else:
            del self.fields["fast_seconds"]

    def settings(self) -> EloSettings:
        """Raises `InputError` if the choices do not go together."""
        chosen = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        levels = tuple(chosen.pop(name) for name in _LEVELS if name in chosen)
        return EloSettings(levels=levels or None, **chosen)
