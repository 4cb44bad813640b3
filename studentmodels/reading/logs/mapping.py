"""What a user says about a log's columns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from studentmodels.errors import InputError
from studentmodels.support.wording import quoted

SECONDS_IN = {"s": 1.0, "ms": 0.001, "min": 60.0}
_UNITS = (("s", "seconds"), ("ms", "milliseconds"), ("min", "minutes"))
OUTCOME_READINGS = (
    ("correct", "correct"),
    ("incorrect", "incorrect"),
    ("hint", "a hint, so incorrect"),
    ("study", "a study row"),
    ("ungraded", "ungraded: kept, but in no fit"),
    ("missing", "no answer: left out"),
)
_SAME_ITEM = (
    ("practice", "more practice: count each"),
    ("retries", "retries: keep the first"),
    ("one_answer", "one answer: merge them"),
)
KC_SEPARATORS = (
    ("none", "one KC a cell"),
    (";", "semicolon"),
    (",", "comma"),
    ("_", "underscore"),
    ("|", "bar"),
)


class MappingNeededError(InputError):
    """The file does not settle what its columns are. A `ColumnMapping` does."""

    def __init__(self, message: str, key: str = "", guess: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.key = key
        """The key of a mapping that would answer it."""
        self.guess = dict(guess or {})
        """The likeliest answer, as part of a mapping."""


@dataclass(frozen=True)
class MappingKey:
    """One key of a mapping, as a form, an API or a command presents it."""

    name: str
    label: str
    help: str
    kind: Literal["column", "columns", "text", "choice", "number", "flag", "readings"] = "column"
    choices: tuple[tuple[str, str], ...] = ()
    """Values, each with its label."""

    @property
    def attribute(self) -> str:
        return "class_" if self.name == "class" else self.name


MAPPING_KEYS = (
    MappingKey("student", "Student", "The column that names the student."),
    MappingKey("item", "Item", "The column that names the item or problem."),
    MappingKey("outcome", "Outcome", "The column that says whether the answer was correct."),
    MappingKey("step", "Step", "The column that names a step within the item."),
    MappingKey("hierarchy", "Hierarchy", "The column that names the item's unit or section."),
    MappingKey("time", "Time", "The column with the time of the attempt, which orders practice."),
    MappingKey("order", "Attempt id", "The column that numbers the attempts, or has their time of day."),
    MappingKey(
        "attempt", "Try number", "The column that counts the tries at an item. Only first tries are kept."
    ),
    MappingKey("duration", "Duration", "The column with the time taken to answer."),
    MappingKey("kcs", "KC models", "The columns that name KCs. Each is a model.", "columns"),
    MappingKey("text", "Question text", "The column with what the step or item asks. Viewers see it."),
    MappingKey("condition", "Condition", "The column with the experimental condition."),
    MappingKey("class", "Class", "The column with the student's class."),
    MappingKey("school", "School", "The column with the student's school."),
    MappingKey("skip_column", "Skip column", "The column in which a skip is marked."),
    MappingKey("skip_value", "Skip value", "The value that marks a skip. It may be blank.", "text"),
    MappingKey("duration_unit", "Unit of duration", "The unit of the duration column.", "choice", _UNITS),
    MappingKey("time_unit", "Unit of time", "The unit of times that are plain numbers.", "choice", _UNITS),
    MappingKey("full_marks", "Full marks", "The column with the highest possible score of each answer."),
    MappingKey("correct_from", "Correct from", "The lowest score that counts as correct.", "number"),
    MappingKey(
        "correct_value",
        "Correct value",
        "The outcome that means correct. Any other is then incorrect.",
        "text",
    ),
    MappingKey("outcomes", "Outcomes", "How to read each of these values.", "readings", OUTCOME_READINGS),
    MappingKey(
        "same_item",
        "Rows of one item in a row",
        "What a student's successive rows of one item are.",
        "choice",
        _SAME_ITEM,
    ),
    MappingKey("matrix", "Student × item matrix", "Whether each column is an item.", "flag"),
    MappingKey("ignore", "Not items", "The columns of a matrix that are no items.", "columns"),
    MappingKey("headings", "Has headings", "Whether the first line names the columns.", "flag"),
    MappingKey(
        "accept_left_out", "Import what is left", "Whether to go on although many rows are left out.", "flag"
    ),
    MappingKey("kc_separator", "Between KCs", "What parts several KCs in one cell.", "choice", KC_SEPARATORS),
    MappingKey("encoding", "Encoding", "Of the file's text, such as utf-8, cp1252 or gbk.", "text"),
    MappingKey("sheet", "Sheet", "The sheet of a workbook to read.", "text"),
    MappingKey("day_first", "Day first", "Whether a date such as 03/04/2024 has the day first.", "flag"),
)
COLUMN_KEYS = tuple(key.name for key in MAPPING_KEYS if key.kind == "column")


@dataclass(frozen=True)
class ColumnMapping:
    """Headings and settings. `None` leaves one to the reader, and a blank heading means no such column."""

    student: str | None = None
    item: str | None = None
    outcome: str | None = None
    step: str | None = None
    hierarchy: str | None = None
    time: str | None = None
    order: str | None = None
    duration: str | None = None
    kcs: tuple[str, ...] | None = None
    condition: str | None = None
    class_: str | None = None
    """`class` in a dict."""
    school: str | None = None
    skip_column: str | None = None
    skip_value: str | None = None
    duration_unit: str | None = None
    time_unit: str | None = None
    correct_from: float | None = None
    correct_value: str | None = None
    matrix: bool | None = None
    sheet: str | None = None
    day_first: bool | None = None
    kc_separator: str | None = None
    encoding: str | None = None
    attempt: str | None = None
    outcomes: Mapping[str, str] | None = field(default=None, hash=False)
    same_item: str | None = None
    ignore: tuple[str, ...] | None = None
    headings: bool | None = None
    accept_left_out: bool | None = None
    full_marks: str | None = None
    text: str | None = None

    def __post_init__(self) -> None:
        for key in MAPPING_KEYS:
            if (value := getattr(self, key.attribute)) is not None and (wanted := _wanted(key, value)):
                raise InputError(f"In the mapping, {quoted(key.name)} must be {wanted}.")
            if value is not None and key.kind == "columns":
                object.__setattr__(self, key.attribute, tuple(value))
        if self.outcomes is not None:
            object.__setattr__(self, "outcomes", {str(value): each for value, each in self.outcomes.items()})

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "ColumnMapping":
        if not isinstance(values, Mapping):
            raise InputError('A mapping is an object of keys and values, such as {"student": "user_id"}.')
        attributes = {key.name: key.attribute for key in MAPPING_KEYS}
        for name in values:
            if name not in attributes:
                known = ", ".join(attributes)
                raise InputError(f"A mapping has no key {quoted(str(name))}. Its keys are {known}.")
        return cls(**{attributes[name]: value for name, value in values.items()})

    def as_dict(self) -> dict[str, Any]:
        """The keys that are set, as JSON values."""
        values = {key.name: getattr(self, key.attribute) for key in MAPPING_KEYS}
        return {
            name: list(each) if isinstance(each, tuple) else each
            for name, each in values.items()
            if each is not None
        }


GivenMapping = ColumnMapping | Mapping[str, Any] | None


def as_mapping(given: GivenMapping) -> ColumnMapping:
    if isinstance(given, ColumnMapping):
        return given
    return ColumnMapping() if given is None else ColumnMapping.from_dict(given)


def _wanted(key: MappingKey, value: object) -> str | None:
    """What the value should have been, if it is something else."""
    match key.kind:
        case "columns":
            fits = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
            return None if fits else "a list of headings"
        case "readings":
            readings = [choice for choice, _ in key.choices]
            fits = isinstance(value, Mapping) and all(each in readings for each in value.values())
            return None if fits else f"an object that gives each value one of {', '.join(readings)}"
        case "choice":
            choices = [choice for choice, _ in key.choices]
            return None if value in choices else f"one of {', '.join(choices)}"
        case "number":
            fits = isinstance(value, int | float) and not isinstance(value, bool)
            return None if fits and math.isfinite(float(str(value))) else "a number"
        case "flag":
            return None if isinstance(value, bool) else "true or false"
    return None if isinstance(value, str) else "text"
