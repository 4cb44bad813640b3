"""Checks what a caller says of an answer, and puts it as a fit takes it."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from studentmodels.data.log import Outcome
from studentmodels.errors import InputError
from studentmodels.fitting.online import DETAILS, Moment

Time = datetime | np.datetime64 | str | float | None
"""A number is seconds since 1970, and text is ISO 8601. A time without a zone is taken as UTC."""

OUTCOMES = {each.name.lower(): each for each in Outcome if each is not Outcome.UNKNOWN}

_OUTCOME_OF: dict[Any, Outcome] = {False: Outcome.INCORRECT, True: Outcome.CORRECT, **OUTCOMES}
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)
_UNTIMED = Moment(math.nan, math.nan)
_EPOCH, _EPOCH_IN_UTC = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
_MOST_SECONDS = 2.6e11  # The year 10,000. Milliseconds that were given by mistake are beyond it.
_MOST_DETAIL = 1e30  # A log holds durations in single precision.


def outcome_of(correct: object) -> Outcome:
    try:
        return _OUTCOME_OF[correct]
    except (KeyError, TypeError):
        raise InputError(f"`correct` is true or false, 1 or 0, or one of: {', '.join(OUTCOMES)}.") from None


def moment_of(time: Time, start_time: Time) -> Moment:
    return _UNTIMED if time is None and start_time is None else Moment(_seconds(time), _seconds(start_time))


def details_of(given: Mapping[str, Any]) -> dict[str, float]:
    """Without those that are blank."""
    details = {}
    for name, value in given.items():
        if name not in DETAILS:
            raise InputError(f"An answer has no `{name}`. It may have: {', '.join(DETAILS)}.")
        if isinstance(value, _NUMBERS) and 0 <= value <= _MOST_DETAIL:
            details[name] = float(value)
        elif pd.isna(value) is not True:
            raise InputError(f"`{name}` must be a number that is not negative.")
    return details


def _seconds(time: Any) -> float:
    if time is None or time is pd.NaT or time is pd.NA:
        return math.nan
    try:
        if isinstance(time, str):
            time = datetime.fromisoformat(time)
        if isinstance(time, pd.Timestamp):
            time = time.to_pydatetime(warn=False)
        if isinstance(time, datetime):
            return (time - (_EPOCH_IN_UTC if time.tzinfo else _EPOCH)).total_seconds()
        if isinstance(time, np.datetime64):
            return _seconds(time.astype("datetime64[us]").item())
        if not abs(seconds := float(time)) > _MOST_SECONDS:
            return seconds
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError("A time is a datetime, text such as “2025-03-01T09:30:00”, or seconds since 1970.")
