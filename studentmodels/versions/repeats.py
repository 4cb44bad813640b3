"""Finds which rows of a later log an earlier one already has."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.reading.logs.ordering import are_only_dates, clock
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers, count_earlier, group_rows, run_starts
from studentmodels.versions.names import ABSENT, pair_off
from studentmodels.versions.pair import LogPair
from studentmodels.versions.views import continued_views


@dataclass(frozen=True, eq=False)
class Repeats:
    earlier_row: Integers
    """For each later row, the earlier row that it repeats, or `ABSENT`."""
    view: NDArray[np.int32]
    """Of each row of the pair, on one count."""
    by_stamps: bool
    """Whether times or attempt ids told, and so can order the rows too."""
    by_ids: bool = False

    @property
    def is_new(self) -> NDArray[np.bool_]:
        return self.earlier_row == ABSENT


def repeats_by_stamps(pair: LogPair) -> Repeats | None:
    """By times and attempt ids. None if the logs share neither, or if each file numbers its own attempts."""
    stamps, view = [], pair.column("view")
    if pair.both_have("time"):
        # A step's other times move while the student is still working on it.
        began = pair.column("first_time" if pair.both_have("first_time") else "time")
        began = np.where(np.isnat(began), pair.column("time"), began)
        # A row without a time must at least agree in its outcome.
        stamps.append(np.where(np.isnat(began), -pair.column("outcome") - 1, began.view(np.int64)))
        if pair.later.report.counted_views and pair.both_have("end_time"):
            view = continued_views(
                pair, clock(pair.student, began), clock(pair.student, pair.column("end_time"))
            )
    if (ids := _lasting_ids(pair)) is not None:
        stamps.append(ids)
    if not stamps:
        return None
    found = np.full(pair.size - pair.split, ABSENT)
    _pair_off_the_rest(pair, found, view, *stamps)
    if _one_lacks_views(pair) or pair.earlier.report.counted_views:
        _pair_off_the_rest(pair, found, *stamps)
    if pair.rolled_up and pair.both_have("first_time", "end_time") and not _only_one_is_visits(pair, view):
        _pair_off_the_rest(pair, found, view)
    return Repeats(found, view, by_stamps=True, by_ids=ids is not None)


def _lasting_ids(pair: LogPair) -> Integers | None:
    """A number for each row's attempt id, unless the files use the same ids for different attempts."""
    if not pair.both_have("attempt_id"):
        return None
    ids = pair.arrow("attempt_id").dictionary_encode().indices.to_numpy()
    in_later = np.zeros(len(ids), np.bool_)
    in_later[ids[pair.split :]] = True
    rows = np.flatnonzero(in_later[ids])
    split, keys = int(np.searchsorted(rows, pair.split)), (pair.student[rows], ids[rows])
    confirmed = _count_pairs(split, *keys, pair.step[rows])
    if not pair.both_have("time"):
        return ids if 2 * confirmed >= _count_pairs(split, *keys) else None
    # Beside a date an id may be a time of day, which recurs. Beside a full time, a repeat must keep its id.
    times = pair.column("time")
    if are_only_dates(times):
        return ids
    return (
        ids
        if 2 * confirmed >= _count_pairs(pair.split, pair.student, pair.step, times.view(np.int64))
        else None
    )


def _count_pairs(split: int, *keys: Integers) -> int:
    return int(np.count_nonzero(pair_off(split, *keys) != ABSENT))


def repeats_by_sequence(pair: LogPair, *, repeated: bool) -> Repeats:
    """Each student's later rows follow the earlier ones. If `repeated`, they may begin among them."""
    found, view = np.full(pair.size - pair.split, ABSENT), pair.column("view")
    counted = pair.later.report.counted_views
    if repeated:
        views = [] if counted or _one_lacks_views(pair) else [view]
        answers = group_rows(pair.step, pair.column("outcome"), *views).of_row.copy()
        bounds = np.zeros((len(pair.students), 4), np.int64)
        for side, rows in enumerate((slice(pair.split), slice(pair.split, None))):
            starts = np.flatnonzero(run_starts(pair.student[rows]))
            edges = np.column_stack([starts, np.append(starts[1:], len(pair.student[rows]))])
            bounds[pair.student[rows][starts], 2 * side : 2 * side + 2] = edges + side * pair.split
        of_pair = np.full(pair.size, ABSENT, np.int64)
        _find_overlaps(answers, bounds, np.zeros(pair.size, np.int64), of_pair)
        found = of_pair[pair.split :]
    return in_sequence(pair, found)


def in_sequence(pair: LogPair, found: Integers) -> Repeats:
    """With these repeats, and each student's new rows after the earlier ones, whatever their times."""
    view = pair.column("view")
    if pair.later.report.counted_views:
        turn = np.append(
            np.arange(pair.split), np.where(found == ABSENT, np.arange(pair.split, pair.size), found)
        )
        view = continued_views(pair, turn, turn)
    return Repeats(found, view, by_stamps=False)


def repeats_by_count(pair: LogPair) -> Repeats:
    """For a later log that holds each student's whole history: the nth try at a step is the same in both."""
    return Repeats(pair_off(pair.split, pair.student, pair.step), pair.column("view"), by_stamps=False)


def _one_lacks_views(pair: LogPair) -> bool:
    """A file without the column has view 1 throughout."""
    return any((log.column("view") == 1).all() for log in (pair.earlier, pair.later))


def _only_one_is_visits(pair: LogPair, view: Integers) -> bool:
    """Whether a log has several rows for one view of a step, which transactions never roll up into."""
    if pair.earlier.report.layout == pair.later.report.layout:
        return False
    return bool(count_earlier(pair.is_later().view(np.int8), pair.student, pair.step, view).any())


def _pair_off_the_rest(pair: LogPair, found: Integers, *keys: Integers) -> None:
    """Adds to `found` the rows, unpaired so far, that agree in student, step and `keys`."""
    is_free = np.append(np.ones(pair.split, np.bool_), found == ABSENT)
    is_free[found[found != ABSENT]] = False
    rows = np.flatnonzero(is_free)
    split = int(np.searchsorted(rows, pair.split))
    partners = pair_off(split, *(key[rows] for key in (pair.student, pair.step, *keys)))
    found[rows[split:][partners != ABSENT] - pair.split] = rows[partners[partners != ABSENT]]


@kernel
def _find_overlaps(
    answers: NDArray[np.int32],
    bounds: NDArray[np.int64],
    borders: NDArray[np.int64],
    found: NDArray[np.int64],
) -> None:
    """For each student, the longest start of the later rows that the earlier rows end with, or hold whole.

    It is Knuth, Morris and Pratt's search. `bounds` has the start and end of the two sequences.
    """
    for student in range(len(bounds)):
        old, old_end, new, new_end = bounds[student]
        length = 0
        for row in range(new + 1, new_end):
            while length and answers[row] != answers[new + length]:
                length = borders[new + length - 1]
            length += answers[row] == answers[new + length]
            borders[row] = length
        length, row = 0, old
        while row < old_end and length < new_end - new:
            while length and answers[row] != answers[new + length]:
                length = borders[new + length - 1]
            length += answers[row] == answers[new + length]
            row += 1
        for place in range(length):
            found[new + place] = row - length + place
