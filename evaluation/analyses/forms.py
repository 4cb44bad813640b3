"""The form that starts an analysis. Every field may be left as it is."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import QueryDict

from registry.models import Dataset
from studentmodels.support.settings import Setting

NO_CHOICE = ("", "Choose for me")
_ANSWERS = {True: "yes", False: "no"}


class SettingsForm(forms.Form):
    def __init__(
        self, data: QueryDict | None, settings: Iterable[Setting], options: dict[str, Any], files: Any = None
    ) -> None:
        super().__init__(data, files)
        self.fields |= {each.name: _field(each, options) for each in settings}
        self.adapt(options)
        self.order_fields(self.field_order)

    def adapt(self, options: dict[str, Any]) -> None:
        """A subclass changes `fields` here."""

    def prepare(self, dataset: Dataset) -> None:
        """A subclass stores what it was given besides settings. It may raise `InputError`."""

    def chosen(self) -> dict[str, Any]:
        """The settings that were not left empty. Raises `InputError` if they do not go together."""
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "", [])}


def _field(setting: Setting, options: dict[str, Any]) -> forms.Field:
    common: dict[str, Any] = {
        "label": setting.label or setting.words,
        "help_text": setting.help,
        "required": False,
        "initial": setting.default,
    }
    labels = {name: name for name in options[setting.one_of]} if setting.one_of else setting.choices
    no_choice = [NO_CHOICE] if setting.default is None else []
    if setting.type is bool:
        # A list, since a box that is not ticked cannot be told from one that was not sent.
        choices = [
            (_ANSWERS[value], label) for value, label in (labels or {True: "Yes", False: "No"}).items()
        ]
        common["initial"] = _ANSWERS.get(setting.default)
        return forms.TypedChoiceField(
            choices=no_choice + choices,
            coerce=lambda answer: answer == _ANSWERS[True],
            empty_value=None,
            **common,
        )
    if labels is not None and setting.is_list:
        return forms.MultipleChoiceField(choices=labels, widget=forms.CheckboxSelectMultiple, **common)
    if labels is not None:
        return forms.ChoiceField(choices=[*no_choice, *labels.items()], **common)
    if setting.type is str:
        return forms.CharField(**common)
    if setting.type is float and setting.default is not None:
        common["initial"] = f"{setting.default:g}"
    number: Any = forms.IntegerField if setting.type is int else forms.FloatField
    return number(min_value=setting.least, max_value=setting.most, **common)
