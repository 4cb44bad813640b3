"""How blanks and plain numbers are spelled. Each distinct text is looked at once."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.support.coded import Coded

BLANK_LABELS = ("", ".")
_MISSING = pa.array(["", ".", "-", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"])


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def is_missing(texts: pa.Array) -> NDArray[np.bool_]:
    """For numbers and times only: as a name, `NA` is a name."""
    return pc.is_in(pc.ascii_lower(texts), _MISSING).to_numpy(zero_copy_only=False)


def is_digits(texts: pa.Array) -> NDArray[np.bool_]:
    return pc.ascii_is_decimal(texts).to_numpy(zero_copy_only=False)


def scores_of(texts: pa.Array) -> NDArray[np.float64]:
    """NaN for a text that is not a plain number."""
    plain = pc.if_else(
        matches(texts, r"^[-+]?(\d+[.,]?\d*|[.,]\d+)([eE]([-+]?\d{1,2}|-\d{3}))?$"), texts, "nan"
    )
    return pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy()


def positions_of(texts: pa.Array) -> NDArray[np.float64]:
    """Numbers to sort by: a plain number itself, and the seconds of a time of day such as `2:05 PM`."""
    numbers = scores_of(texts).copy()
    for at in np.flatnonzero(is_time_of_day(texts)).tolist():
        text = texts[at].as_py().lower()
        hours, minutes, seconds, *_ = *map(float, re.findall(r"\d+(?:\.\d+)?", text)), 0
        hours = hours % 12 + 12 * ("p" in text) if "m" in text else hours
        numbers[at] = 3600 * hours + 60 * minutes + seconds
    return numbers


def is_time_of_day(texts: pa.Array) -> NDArray[np.bool_]:
    return matches(texts, r"(?i)^\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?$")


def scores_by_row(column: Coded) -> NDArray[np.float64]:
    return scores_of(column.values).take(column.codes)
