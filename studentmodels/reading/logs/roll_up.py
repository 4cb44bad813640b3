"""Turns transactions into a row for each student, step and problem view."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.reading.logs.ordering import Rows, clock, select
from studentmodels.reading.logs.steps import NO_STEP
from studentmodels.reading.tables.column_parser import Times
from studentmodels.support.grouping import Groups, count_earlier, rank_rows, run_starts, sort_order

LONGEST_GAP = 600
"""Seconds. After a longer pause DataShop takes the student to have been away."""
_NO_TIME = np.datetime64("NaT", "ms")
_COUNTED = {"incorrects": Outcome.INCORRECT, "hints": Outcome.HINT, "corrects": Outcome.CORRECT}


def roll_up(transactions: Rows, problems: NDArray[np.int32]) -> Rows:
    """From transactions in time order to rows in practice order."""
    if "time" in transactions:
        transactions["start_time"] = _starts(transactions)
        if "duration" not in transactions:
            transactions["duration"] = _durations(transactions)
    if (stepless := transactions["step"] == NO_STEP).any():
        transactions = select(transactions, ~stepless)
    transactions["view"] = _views(transactions, problems)
    visits = rank_rows(transactions["student"], transactions["step"], transactions["view"])
    first, outcome = visits.first_rows(), transactions["outcome"]
    kept = ("student", "step", "view", "outcome", "source", "skipped", "start_time")
    rows = {role: transactions[role][first] for role in kept if role in transactions}
    for role, counted in _COUNTED.items():
        counts = np.bincount(visits.of_row.compress(outcome == counted.value), minlength=visits.count)
        rows[role] = counts.astype(np.int32)
    if "duration" in transactions:
        rows["first_duration"] = transactions["duration"][first]
        total = np.bincount(visits.of_row, np.nan_to_num(transactions["duration"]), visits.count)
        rows["duration"] = np.where(np.isnan(rows["first_duration"]), np.nan, total).astype(np.float32)
    deciding, last = _deciding_transactions(visits, outcome)
    keys = [rows["student"]]
    if "time" in transactions:
        times = transactions["time"]
        rows |= {"time": times[deciding], "first_time": times[first], "end_time": times[last]}
        rows["correct_time"] = np.where(rows["corrects"] > 0, rows["time"], _NO_TIME)
        keys += [clock(transactions["student"], times)[deciding] // 1000, rows["source"]]
    else:
        keys.append(deciding)
    return select(rows, sort_order(*keys))


def _deciding_transactions(
    visits: Groups, outcome: NDArray[np.int8]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Of each visit: its first correct transaction or else its last, and its last."""
    last = np.zeros(visits.count, np.int32)
    np.maximum.at(last, visits.of_row, np.arange(len(outcome), dtype=np.int32))
    correct = np.flatnonzero(outcome == Outcome.CORRECT.value).astype(np.int32)
    deciding = last.copy()
    np.minimum.at(deciding, visits.of_row[correct], correct)
    return deciding, last


def _starts(transactions: Rows) -> Times:
    """The later of the student's previous transaction and the start of the problem."""
    times = transactions["time"]
    starts = np.roll(times, 1)
    starts[run_starts(transactions["student"])] = _NO_TIME
    if "problem_start" in transactions:
        starts = np.fmax(starts, transactions["problem_start"])
    gap = times - starts
    starts[~((gap >= np.timedelta64(0, "s")) & (gap <= np.timedelta64(LONGEST_GAP, "s")))] = _NO_TIME
    return starts


def _durations(transactions: Rows) -> NDArray[np.float32]:
    """Simultaneous transactions share the time before them."""
    times = transactions["time"]
    moments = np.flatnonzero(run_starts(transactions["student"], times))
    sharing = np.diff(moments, append=len(times))
    gaps = (times[moments] - transactions["start_time"][moments]) / np.timedelta64(1, "s")
    return np.repeat(gaps / sharing, sharing).astype(np.float32)


def _views(transactions: Rows, problems: NDArray[np.int32]) -> NDArray[np.int32]:
    """As supplied; else by the problem's start times; with neither, by changes of problem."""
    views = transactions["view"]
    if not (missing := views < 0).any():
        return views
    counted = np.ones(len(views), np.int32)
    if missing.all() and np.isnat(transactions.get("problem_start", _NO_TIME)).all():
        student, problem = transactions["student"], problems[transactions["step"]]
        starts = run_starts(student, problem)
        return (count_earlier(student[starts], problem[starts]) + 1).take(np.cumsum(starts) - 1)
    if "problem_start" in transactions:
        known = np.flatnonzero(~np.isnat(transactions["problem_start"]))
        student, problem = transactions["student"][known], problems[transactions["step"][known]]
        start = transactions["problem_start"][known].view(np.int64)
        order = sort_order(student, problem, start)
        starts = np.cumsum(run_starts(student[order], problem[order], start[order]))
        before = np.maximum.accumulate((starts - 1) * run_starts(student[order], problem[order]))
        counted[known[order]] = starts - before
    return np.where(missing, counted, views)
