"""The form of a `ColumnMapping`, made from the description of its keys."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from django import forms
from django.http import QueryDict

from studentmodels.reading import MAPPING_KEYS, ColumnMapping, MappingKey, Preview, Understanding
from studentmodels.reading.logs.mapping import OUTCOME_READINGS

_MOST_CHOICES = 300
"""A matrix can have thousands of columns, and each list of them would repeat all."""
_COLUMN_KEYS = [key for key in MAPPING_KEYS if key.kind in ("column", "columns")]
_OUTCOME = "outcome:"
"""Before a value of the outcome column, in the name of the list that says how to read it."""
_SECTIONS = {
    "roles": ("student", "item", "outcome", "matrix", "sheet"),
    "matrix": ("ignore",),
    "outcomes": ("correct_from", "correct_value", "full_marks"),
    "order": ("time", "order", "attempt", "same_item"),
    "left_out": ("accept_left_out",),
    "kcs": ("kcs", "kc_separator", "text"),
}


class MappingForm(forms.Form):
    """`preview` is of the sheet with nothing chosen, and `initial` a mapping as a dict.

    A blank column is left to KCBoard, unless it was proposed or `asked` about: then it means “none”.
    """

    def __init__(
        self, data: QueryDict | None, preview: Preview, initial: dict[str, Any], asked: Iterable[str] = ()
    ) -> None:
        super().__init__(data, initial=initial)
        self.preview = preview
        self.asked = {*asked, *(data.getlist("asked") if data else ())} & {key.name for key in _COLUMN_KEYS}
        self.readings: dict[str, str] = initial.get("outcomes", {})
        if data is not None:
            self.readings = {
                name.removeprefix(_OUTCOME): str(reading)
                for name, reading in data.items()
                if name.startswith(_OUTCOME) and reading
            }
        named = {*roles_by_heading(initial), *roles_by_heading(preview.proposal.as_dict())}
        named |= {value for key in _COLUMN_KEYS for value in (data.getlist(key.name) if data else ())}
        headings = [each for at, each in enumerate(preview.headings) if at < _MOST_CHOICES or each in named]
        for key in MAPPING_KEYS:
            if key.name not in ("sheet", "outcomes"):
                self.fields[key.name] = _field(key, list(dict.fromkeys(filter(None, headings))))
            elif key.name == "sheet" and len(preview.sheets) > 1:
                self.fields[key.name] = _choice(key, "Find it", [(each, each) for each in preview.sheets])

    def fill_in(self, guesses: Mapping[str, Any]) -> None:
        columns = {key.name: guesses[key.name] for key in _COLUMN_KEYS if key.name in guesses}
        self.asked |= columns.keys()
        self.initial = {**self.initial, **columns}
        if self.is_bound:
            self.data = data = cast(QueryDict, self.data).copy()
            for name, value in columns.items():
                data.setlist(name, value if isinstance(value, list) else [value])

    def sections(self) -> dict[str, list[forms.BoundField]]:
        placed = {name for names in _SECTIONS.values() for name in names}
        sections = _SECTIONS | {"more": tuple(name for name in self.fields if name not in placed)}
        return {
            title: [self[name] for name in names if name in self.fields] for title, names in sections.items()
        }

    def uses_more(self) -> bool:
        """Whether any of the rarer settings has a value, and so must be in sight."""
        return any(field.value() not in (None, "") or field.errors for field in self.sections()["more"])

    def outcome_rows(self, understood: Understanding) -> list[dict[str, Any]]:
        """Each value of the outcome column, with what was chosen for it and what it is read as."""
        words, is_open = dict(OUTCOME_READINGS), any(each.key == "outcomes" for each in understood.questions)
        return [
            {
                "found": found,
                "name": _OUTCOME + found.value,
                "chosen": self.readings.get(found.value, ""),
                "unchosen": "As the file suggests"
                if found.is_chosen
                else "Choose…"
                if is_open and found.reading == "ungraded"
                else words[found.reading].capitalize(),
            }
            for found in understood.outcomes
        ]

    def chosen(self) -> dict[str, Any]:
        """What the fields say, apart from the blank ones that mean nothing."""
        values = dict(self.cleaned_data)
        meant = self.asked | (self.preview.proposal.as_dict().keys() & {key.name for key in _COLUMN_KEYS})
        for name, value in self.cleaned_data.items():
            # A blank cell can be what marks a skip.
            if value in (None, "", []) and not (
                name in meant or (name == "skip_value" and values.get("skip_column"))
            ):
                del values[name]
        return values | ({"outcomes": self.readings} if self.readings else {})

    def mapping(self) -> ColumnMapping:
        """A known layout says more than a mapping can, so only the changes to it are kept."""
        known = self.preview.proposal.as_dict() if self.preview.layout else {}
        changed = {name: value for name, value in self.chosen().items() if value != known.get(name)}
        return ColumnMapping.from_dict(changed)


def section_of(key: str) -> str:
    """Where the question about a key of the mapping stands. One about no single key is about the roles."""
    placed = _SECTIONS | {"outcomes": ("outcomes",), "roles": (*_SECTIONS["roles"], "")}
    return next((section for section, keys in placed.items() if key in keys), "more")


def roles_by_heading(mapping: Mapping[str, Any]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for key in _COLUMN_KEYS:
        value = mapping.get(key.name) or []
        for heading in [value] if isinstance(value, str) else value:
            roles.setdefault(heading, []).append(key.label)
    return roles


def in_words(mapping: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The label and the value of each key that is set."""
    return [(key.label, _spelled(key, mapping[key.name])) for key in MAPPING_KEYS if key.name in mapping]


def _spelled(key: MappingKey, value: Any) -> str:
    match key.kind:
        case "flag":
            return "yes" if value else "no"
        case "choice":
            return dict(key.choices)[value]
        case "readings":
            return "; ".join(f"{text or '(blank)'}: {reading}" for text, reading in value.items())
        case "columns":
            return ", ".join(value) or "(none)"
    return str(value) or ("(blank)" if key.kind == "text" else "(none)")


def _field(key: MappingKey, headings: Sequence[str]) -> forms.Field:
    common: dict[str, Any] = {"label": key.label, "help_text": key.help, "required": False}
    columns, role = [(heading, heading) for heading in headings], {"data-role": key.label}
    match key.kind:
        case "column":
            return _choice(key, "(none)", columns, widget=forms.Select(role))
        case "columns":
            return forms.MultipleChoiceField(
                choices=columns, widget=forms.CheckboxSelectMultiple(role), **common
            )
        case "choice":
            return _choice(key, "As the file suggests", key.choices)
        case "number":
            return forms.FloatField(**common)
        case "flag":
            answers = [
                ("", "Ask me" if key.name == "accept_left_out" else "As the file suggests"),
                ("True", "Yes"),
                ("False", "No"),
            ]
            return forms.NullBooleanField(widget=forms.Select(choices=answers), **common)
    return forms.CharField(**common)


def _choice(key: MappingKey, blank: str, choices: Sequence[tuple[str, str]], **more: Any) -> forms.Field:
    return forms.ChoiceField(
        choices=[("", blank), *choices], label=key.label, help_text=key.help, required=False, **more
    )
