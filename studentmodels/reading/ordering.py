"""Puts the rows of a file in practice order, each once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.coded import Coded
from studentmodels.grouping import ALL, Integers, Selection, count_earlier, group_rows, run_starts, sort_order
from studentmodels.reading.cells import Cells
from studentmodels.reading.table import Times

Rows = dict[str, NDArray[Any]]
"""Columns of equal length, by role. `source` is each row's position among the file's cells."""

_STEP_TIMES = ("time", "correct_time", "end_time", "first_time", "start_time")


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
    return select(rows, sort_order(*keys))


def without_repeats(rows: Rows, cells: Cells) -> Rows:
    """Rows come in time order. Equal rows count once if a time shows them to be the same event.

    Without a time they are repeated practice, unless they stand under different sample names.
    """
    sample = cells.role("sample")
    # Two transactions can share a time, so only an attempt number tells that they are one.
    telling = "time" in rows and ("attempt" in rows or not cells.fields.layout.rolls_up)
    timed = ~np.isnat(rows["time"]) if telling else np.zeros(len(rows["source"]), np.bool_)
    suspects = timed
    if telling:
        tied = ~run_starts(rows["student"], clock(rows["student"], rows["time"]) // 1000)
        suspects = timed & (tied | np.append(tied[1:], False))
    if len(sample.values) > 1:
        suspects = suspects | ~timed
    if not suspects.any():
        return rows
    places = np.flatnonzero(suspects)
    sources = rows["source"][places]
    # Most tied rows are different steps, and need no closer look.
    alike = group_rows(rows["student"][places], rows["step"][places], rows["view"][places]).of_row
    shared = np.bincount(alike)[alike] > 1
    places, sources = places[shared], sources[shared]
    compared = (each[sources] for at, each in cells.columns.items() if at != cells.fields.roles.get("sample"))
    content = group_rows(*(each.codes if isinstance(each, Coded) else _numbered(each) for each in compared))
    visit = np.where(timed[places], 0, count_earlier(content.of_row, sample.codes[sources]))
    repeats = places[count_earlier(content.of_row, visit) > 0]
    return select(rows, np.delete(np.arange(len(suspects)), repeats) if len(repeats) else ALL)


def _numbered(times: Times) -> Integers:
    return np.unique(times.view(np.int64), return_inverse=True)[1]
