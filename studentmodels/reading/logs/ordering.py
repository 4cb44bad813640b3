"""Puts the rows of a file in practice order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.reading.tables.column_parser import Times
from studentmodels.support.grouping import Integers, Selection, run_starts, sort_order

Rows = dict[str, NDArray[Any]]
"""Columns of equal length, by role. `source` is each row's position among the file's cells."""

_STEP_TIMES = ("time", "correct_time", "end_time", "first_time", "start_time")
_ROWS_TRIED_FIRST = 100


def select(rows: Rows, chosen: Selection) -> Rows:
    """Empties `rows` as it goes, so that a large log is never held twice."""
    return {role: rows.pop(role)[chosen] for role in list(rows)}


def step_times(rows: Rows) -> Times | None:
    """The first correct transaction, else the last one, else whatever time the row has."""
    columns = [rows[role] for role in _STEP_TIMES if role in rows]
    if not columns:
        return None
    times = columns[0]
    for column in columns[1:]:
        if (missing := np.isnat(times)).any():
            times = np.where(missing, column, times)
    return times


def are_only_dates(times: Times) -> bool:
    """Whether none has a time of day. The first few rows settle that for most logs."""
    return all(
        (np.isnat(some) | (some == some.astype("datetime64[D]"))).all()
        for some in np.split(times, [_ROWS_TRIED_FIRST])
    )


def clock(student: Integers, times: Times) -> NDArray[np.int64]:
    """Times as numbers to sort by. A row without one stays after the student's row above it."""
    numbers, missing = times.view(np.int64), np.isnat(times)
    if not missing.any():
        return numbers
    order = sort_order(student)
    earliest = numbers[~missing].min(initial=0)
    known = ~missing[order] | run_starts(student[order])
    filled = np.empty_like(numbers)
    filled[order] = np.maximum(numbers[order], earliest)[np.maximum.accumulate(np.arange(len(known)) * known)]
    return filled


def in_time_order(rows: Rows, *, whole_seconds: bool) -> Rows:
    """By student, time and attempt, with ties in file order."""
    keys = [rows["student"]]
    if "time" in rows:
        ticks = clock(rows["student"], rows["time"])
        keys.append(ticks // 1000 if whole_seconds else ticks)
    if "attempt" in rows and "time" in rows:
        keys.append(rows["attempt"])
    if "order" in rows:
        keys.append(rows["order"])
    return select(rows, sort_order(*keys))
