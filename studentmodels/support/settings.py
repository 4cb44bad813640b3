"""Settings that describe themselves, so that a form, an API and a command can be made from one dataclass."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from studentmodels.support.wording import first_of

KC_MODELS = "kc_models"


@dataclass(frozen=True)
class Setting:
    """One field of a settings dataclass."""

    name: str
    type: type
    """`str`, `int`, `float` or `bool`. For a list, that of its items."""
    is_list: bool
    default: Any
    """None leaves the choice to the analysis."""
    help: str
    label: str = ""
    """For a form. By default, the name."""
    noun: str = ""
    """What a refusal calls it. By default, the name."""
    choices: Mapping[Any, str] | None = None
    """The allowed values, with their labels."""
    one_of: str = ""
    """For names whose choices depend on the log: what they name, such as `KC_MODELS`."""
    least: float | None = None
    above: float | None = None
    most: float | None = None

    @property
    def words(self) -> str:
        return self.name.replace("_", " ").capitalize()

    def with_value(self, value: Any) -> str:
        """Such as "Criterion: BIC"."""
        if self.is_list:
            text = first_of(value[:5], len(value)) or "none"
        elif self.choices:
            text = self.choices.get(value, value)
        elif self.type is bool:
            text = "yes" if value else "no"
        else:
            text = f"{value:g}" if self.type is float else value
        return f"{self.label or self.words}: {text}"

    def fault(self, value: Any) -> str:
        """Why the value is not allowed. Empty if it is."""
        if value is None and self.default is None:
            return ""
        if self.type is str and self.choices and value not in tuple(self.choices):
            return f"{self.noun or self.words} must be one of: {', '.join(self.choices)}."
        if self.type in (int, float) and not self._is_within_limits(value):
            number = "a whole number" if self.type is int else "a number"
            limits = {"of at least": self.least, "above": self.above, "at most": self.most}
            within = ", and ".join(f"{word} {limit:,}" for word, limit in limits.items() if limit is not None)
            return f"{self.noun or self.words} must be {number} {within}".strip() + "."
        return ""

    def _is_within_limits(self, value: Any) -> bool:
        number: Any = value
        return (
            isinstance(value, Real)
            and -math.inf < number < math.inf
            and (self.least is None or number >= self.least)
            and (self.above is None or number > self.above)
            and (self.most is None or number <= self.most)
        )


def setting(default: Any, help_text: str, **about: Any) -> Any:
    """Declares a field of a settings dataclass. `about` takes the optional fields of `Setting`."""
    return field(default=default, metadata={"help": help_text, **about})


def settings_of(declared: Any) -> tuple[Setting, ...]:
    hints, described = get_type_hints(declared), []
    for each in fields(declared):
        hint = hints[each.name]
        if isinstance(hint, UnionType):
            (hint,) = set(get_args(hint)) - {NoneType}
        is_list = get_origin(hint) in (tuple, Sequence)
        item = get_args(hint)[0] if is_list else hint
        described.append(Setting(each.name, item, is_list, each.default, **{"help": "", **each.metadata}))
    return tuple(described)


def first_fault(settings: Any, described: Iterable[Setting] | None = None) -> str:
    """Why a value is outside its choices or limits. Empty if none is."""
    described = settings_of(type(settings)) if described is None else described
    return next(filter(None, (each.fault(getattr(settings, each.name)) for each in described)), "")


def names_in(settings: Any, one_of: str = "") -> list[str]:
    """The names that the settings give: all, or those of one sort."""
    names: list[str] = []
    for each in settings_of(type(settings)):
        if each.one_of and one_of in ("", each.one_of) and (value := getattr(settings, each.name)):
            names += value if each.is_list else [value]
    return names
