"""A range of days, by which a sample chooses rows."""

from collections.abc import Mapping
from datetime import date

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.support.wording import quoted

Dates = Mapping[str, str | date | None]
"""The first and last day, such as `{"from": "2024-09-16", "until": "2024-09-20"}`. Either may be left out."""

DATE_ENDS = ("from", "until")


def checked_dates(dates: Dates | None) -> dict[str, str]:
    """The ends that are given, as ISO text."""
    for end in dates or {}:
        if end not in DATE_ENDS:
            raise InputError(f"Dates have “from” and “until”, but no {quoted(str(end))}.")
    days = {end: _day(day) for end in DATE_ENDS if (day := (dates or {}).get(end))}
    if len(days) == len(DATE_ENDS) and days["from"] > days["until"]:
        raise InputError(f"The first day, {days['from']}, is after the last, {days['until']}.")
    return days


def _day(day: str | date) -> str:
    try:
        return (day if isinstance(day, date) else date.fromisoformat(day)).isoformat()[:10]
    except (TypeError, ValueError):
        raise InputError(f"{quoted(str(day))} is not a date like 2024-09-16.") from None


def date_range(log: Log) -> dict[str, str] | None:
    """The log's first and last day, or None if it has no times."""
    if "time" not in log.rows.column_names or np.isnat(times := log.column("time")).all():
        return None
    return {"from": str(np.nanmin(times))[:10], "until": str(np.nanmax(times))[:10]}


def within_dates(log: Log, dates: Dates | None) -> NDArray[np.bool_]:
    """Which rows are on these days, both included. A row without a time is on none."""
    chosen = np.ones(len(log.rows), np.bool_)
    for end, day in checked_dates(dates).items():
        if "time" not in log.rows.column_names:
            raise InputError("Cannot filter by date, since this log has no times.")
        times, midnight = log.column("time"), np.datetime64(day, "D")
        chosen &= times >= midnight if end == "from" else times < midnight + np.timedelta64(1, "D")
    return chosen


def dates_in_words(dates: Dates | None) -> str:
    """Such as "from 2024-09-16 up to and including 2024-09-20", or blank."""
    words = {"from": "from", "until": "up to and including"}
    return " ".join(f"{words[end]} {day}" for end, day in checked_dates(dates).items())
