"""Notices earlier rows that a later file repeats at other times: in another zone, or cut by a spreadsheet."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.support.grouping import Integers
from studentmodels.versions.names import ABSENT, pair_off
from studentmodels.versions.pair import LogPair
from studentmodels.versions.repeats import Repeats

_SECOND, _MINUTE, _DAY = 1000, 60_000, 86_400_000
_FEWEST_ALIKE = 5
_LEAST_AGREEMENT = 0.8


def with_retimed(pair: LogPair, repeats: Repeats) -> Integers:
    """`repeats.earlier_row`, with the further rows that clearly are earlier ones on another clock."""
    found = repeats.earlier_row.copy()
    if not pair.both_have("time"):
        return found
    times = pair.column("time").astype("datetime64[ms]")
    ticks, correct = times.view(np.int64), pair.column("outcome") == Outcome.CORRECT.value
    is_free = np.append(np.ones(pair.split, np.bool_), repeats.is_new) & ~np.isnat(times)
    is_free[found[~repeats.is_new]] = False
    old, new = np.flatnonzero(is_free[: pair.split]), pair.split + np.flatnonzero(is_free[pair.split :])
    old, new = _near(old, new, ticks), _near(new, old, ticks)
    rows, split = np.append(old, new), len(old)
    if not (len(old) and len(new)):
        return found
    for stamps in _other_clocks(split, pair.student[rows], pair.step[rows], ticks[rows]):
        free = is_free[rows]
        old, new = rows[:split][free[:split]], rows[split:][free[split:]]
        if not (len(old) and len(new)):
            break
        twins = pair_off(len(old), pair.student[rows[free]], pair.step[rows[free]], stamps[free])
        old, new = old[twins[twins != ABSENT]], new[twins != ABSENT]
        if _are_copies(correct[old], correct[new]):
            found[new - pair.split], is_free[old], is_free[new] = old, False, False
    return found


def _near(rows: NDArray[np.intp], others: NDArray[np.intp], ticks: Integers) -> NDArray[np.intp]:
    if not len(others):
        return others
    return rows[(ticks[rows] > ticks[others].min() - _DAY) & (ticks[rows] < ticks[others].max() + _DAY)]


def _other_clocks(split: int, student: Integers, step: Integers, ticks: Integers) -> list[Integers]:
    """The times less the commonest shift between the files, and then cut in each usual way, finest first."""
    table = pd.DataFrame({"student": student, "step": step, "tick": ticks})
    old, new = table[:split].assign(was=ticks[:split]).sort_values("tick"), table[split:].sort_values("tick")
    nearest = pd.merge_asof(new, old, on="tick", by=["student", "step"], direction="nearest")
    shifts = nearest["tick"] - nearest["was"]
    return [
        *(np.append(ticks[:split], ticks[split:] - int(by)) for by in shifts[shifts.abs() < _DAY].mode()[:1]),
        (ticks + _SECOND // 2) // _SECOND,
        *(ticks // unit for unit in (_SECOND, _MINUTE, _DAY)),
    ]


def _are_copies(old: np.ndarray, new: np.ndarray) -> bool:
    """Practice at an easy step repeats the right answers, but only a copy repeats the wrong ones too."""
    return all(
        np.count_nonzero(one & other) >= max(_FEWEST_ALIKE, _LEAST_AGREEMENT * np.count_nonzero(one | other))
        for one, other in ((old, new), (~old, ~new))
    )
