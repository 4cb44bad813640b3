"""Numbers problem views across two files, where the reader had to count them from each file's start."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, count_earlier, group_rows, run_starts, sort_order
from studentmodels.versions.pair import LogPair

_LATEST = np.iinfo(np.int64).max


def continued_views(pair: LogPair, began: Integers, ended: Integers) -> NDArray[np.int32]:
    """Each row's view, given when it began and ended. A visit that both files have gets one number."""
    view, is_later = pair.column("view"), pair.is_later()
    names = (Coded.of(pair.steps[part].combine_chunks()).codes for part in ("hierarchy", "problem"))
    problem = group_rows(*names).of_row.take(pair.step)
    visits = group_rows(pair.student, problem, view, is_later.view(np.int8))
    row = visits.first_rows()
    start, end = _spans(visits.of_row, visits.count, began, ended)
    order = np.arange(visits.count)[sort_order(pair.student[row], problem[row], start, view[row])]
    row, start, end = row[order], start[order], end[order]

    is_first = run_starts(pair.student[row], problem[row])
    goes_on = _at_the_boundary(pair, visits.of_row, visits.count, began, ended)[order]
    joins = ~is_first & (is_later[row] != np.roll(is_later[row], 1))
    joins &= (start <= np.roll(end, 1)) | (goes_on & np.roll(goes_on, 1) & is_later[row])
    # A visit has at most one twin, also where the next one starts in the second that it ends.
    joins &= count_earlier(np.cumsum(~joins)) % 2 == 1

    # The earlier log's numbers stay, unless new visits before them push them up.
    group, whole_visit = np.cumsum(is_first), np.cumsum(~joins)
    rank = whole_visit - np.maximum.accumulate(whole_visit * is_first)
    least = np.where(is_later[row], 1, view[row]) - rank
    apart = group * 2**33  # Keeps one problem's running maximum out of the next one's.
    numbers = np.maximum.accumulate(least + apart) - apart + rank
    numbers[np.flatnonzero(joins) - 1] = numbers[joins]
    of_visit = np.empty(visits.count, np.int32)
    of_visit[order] = numbers
    return of_visit.take(visits.of_row)


def _spans(of_row: Integers, count: int, began: Integers, ended: Integers) -> tuple[Integers, Integers]:
    start, end = np.full(count, _LATEST), np.full(count, -_LATEST)
    np.minimum.at(start, of_row, began)
    np.maximum.at(end, of_row, ended)
    return start, end


def _at_the_boundary(
    pair: LogPair, visit: Integers, count: int, began: Integers, ended: Integers
) -> NDArray[np.bool_]:
    """Each student's last earlier visit, and first later one unless it is known to have started afresh."""
    is_later = pair.is_later()
    side = 2 * pair.student + is_later
    first, last = _spans(side, 2 * len(pair.students), began, ended)
    touches = np.where(is_later, began == first[side], ended == last[side])
    if pair.both_have("start_time", "first_time"):
        # With no transaction before it, a row starts when its problem did.
        touches &= ~is_later | (pair.column("start_time").view(np.int64) <= last[2 * pair.student])
    return np.bincount(visit[touches], minlength=count) > 0
