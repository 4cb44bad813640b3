"""The guessing floor g of multiple choice, from a number of options or a custom field that holds it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.labels import label_column
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.support.wording import quoted

_MOST_OPTIONS = 1000
_ALLOWED = f"a whole number from 2 to {_MOST_OPTIONS:,}"


def checked_options(given: object) -> str | None:
    """The setting as text, though Python may give a number."""
    text = "" if given is None else str(given).strip()
    if _number(text) is not None and not _floor(text):
        raise InputError(f"The number of options must be {_ALLOWED}.")
    return text or None


def columns_for(options: str | None) -> tuple[str, ...]:
    """The log's column that the setting names, if any. A custom field may be named without its `CF ( )`."""
    if options is None or _floor(options):
        return ()
    return (options if options.startswith("CF (") else f"CF ({options})",)


def guessing_floors(log: Log, options: str | None) -> NDArray[np.float64] | None:
    """g for each row of the log. A row whose field holds no number of options is an open question, with 0."""
    if options is None:
        return None
    if floor := _floor(options):
        return np.full(len(log.rows), floor)
    (name,) = columns_for(options)
    if name not in log.rows.column_names:
        raise InputError(
            f"This log has no custom field {quoted(options)}. Give one, or the number of options: {_ALLOWED}."
        )
    field = label_column(log, name)
    floors = np.array([_floor(text) for text in field.values.to_pylist()])[field.codes]
    if not floors[log.graded()].any():
        raise InputError(f"The custom field {quoted(options)} never holds a number of options: {_ALLOWED}.")
    return floors


def guessing_in_words(settings: Mapping[str, Any]) -> str:
    """The floor of a summary's settings. Empty if there is none."""
    if (options := settings["answer_options"]) is None:
        return ""
    fields = columns_for(options)
    return f"1 in the number of options in {fields[0]}" if fields else f"1 in {float(options):g}"


def _floor(text: str) -> float:
    count = _number(text) or 0.0
    return 1 / count if count.is_integer() and 2 <= count <= _MOST_OPTIONS else 0.0


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
