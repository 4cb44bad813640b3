"""Links between steps: how a surprise on one foretells a surprise on another that soon follows it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.boosted.inputs import Floats, Inputs
from studentmodels.support.compiled import kernel, subroutine
from studentmodels.support.grouping import sort_rows

WINDOW = 24
"""How many of a student's last rows are looked at."""
LINK_VALUES = ("slope", "follows", "after_error", "after_success")
"""The slope of one residual on the other, the share of the step's rows that came straight after the
earlier step, and their mean residuals."""
LINK_FEATURES = ("last", "near", "far", "strongest", "strength", "follows", "transition")
_FEWEST_PAIRS, _FEWEST_FOLLOWING = 8, 2
_SLOPE_RIDGE, _MEAN_RIDGE = 6.0, 8.0
_NEAR = 4


class Links(NamedTuple):
    """In order of `step`."""

    step: NDArray[np.int32]
    earlier: NDArray[np.int32]
    values: Floats
    """Links by `LINK_VALUES`."""


def learn_links(inputs: Inputs, chosen: NDArray[np.int64], residuals: Floats) -> Links:
    """From the residuals of the `chosen` rows."""
    # The most that can pass the thresholds. Pages that are never written to take no memory.
    room = len(chosen) * WINDOW // _FEWEST_PAIRS + len(chosen) // _FEWEST_FOLLOWING
    links = Links(
        np.empty(room, np.int32), np.empty(room, np.int32), np.empty((room, len(LINK_VALUES)), np.float32)
    )
    sums, met = np.zeros((inputs.steps, 8)), np.empty(inputs.steps, np.int32)
    count = _learn(*_sequence(inputs, chosen), residuals, sums, met, links)
    return Links._make(each[:count].copy() for each in links)


class LinkIndex(NamedTuple):
    """Links in order of both of their steps."""

    starts: NDArray[np.int64]
    """By the later step."""
    earlier: NDArray[np.int32]
    values: Floats


def index_links(links: Links, steps: int) -> LinkIndex:
    order = sort_rows(np.arange(len(links.step), dtype=np.int32), links.step, links.earlier)
    starts = np.searchsorted(links.step, np.arange(steps + 1, dtype=np.int32))
    return LinkIndex(starts, links.earlier.take(order), links.values.take(order, axis=0))


class Recent(NamedTuple):
    """A student's last rows. Each is at its number, modulo `WINDOW`."""

    step: NDArray[np.int32]
    correct: NDArray[np.uint8]
    residual: Floats


def no_recent_rows() -> Recent:
    return Recent(np.zeros(WINDOW, np.int32), np.zeros(WINDOW, np.uint8), np.zeros(WINDOW, np.float32))


class _Sequence(NamedTuple):
    student: NDArray[np.int32]
    step: NDArray[np.int32]
    correct: NDArray[np.uint8]
    by_step: NDArray[np.int32]


def _sequence(inputs: Inputs, chosen: NDArray[np.int64]) -> _Sequence:
    student, step, _, correct, _, _ = inputs.rows
    steps = step.take(chosen)
    by_step = sort_rows(np.arange(len(chosen), dtype=np.int32), steps)
    return _Sequence(student.take(chosen), steps, correct.take(chosen), by_step)


@kernel
def _learn(
    students: NDArray[np.int32],
    steps: NDArray[np.int32],
    correct: NDArray[np.uint8],
    by_step: NDArray[np.int32],
    residuals: Floats,
    sums: NDArray[np.float64],
    met: NDArray[np.int32],
    links: Links,
) -> int:
    """A step at a time, so that `sums` needs a row only for each earlier step, not for each pair."""
    pairs, products, squares, noise, following, totals = 0, 1, 2, 3, 4, 6
    later_steps, earlier_steps, values = links
    count = meetings = first = 0
    for at, row in enumerate(by_step):
        for before in range(row - 1, max(row - WINDOW, 0) - 1, -1):
            if students[before] != students[row]:
                break
            other, product = steps[before], residuals[row] * residuals[before]
            if sums[other, pairs] == 0:
                met[meetings] = other
                meetings += 1
            sums[other, pairs] += 1
            sums[other, products] += product
            sums[other, squares] += residuals[before] * residuals[before]
            sums[other, noise] += product * product
            if before == row - 1:
                sums[other, following + correct[before]] += 1
                sums[other, totals + correct[before]] += residuals[row]
        if at + 1 < len(by_step) and steps[by_step[at + 1]] == steps[row]:
            continue
        for meeting in range(meetings):
            other = met[meeting]
            # Most pairs are unrelated, so a slope counts only as far as it stands out from its noise.
            signal = sums[other, products] ** 2
            stands_out = sums[other, pairs] >= _FEWEST_PAIRS and signal > sums[other, noise]
            follows = sums[other, following] + sums[other, following + 1]
            if stands_out or follows >= _FEWEST_FOLLOWING:
                later_steps[count], earlier_steps[count] = steps[row], other
                trust = 1 - sums[other, noise] / signal if stands_out else 0.0
                values[count, 0] = trust * sums[other, products] / (sums[other, squares] + _SLOPE_RIDGE)
                values[count, 1] = follows / (at + 1 - first)
                for outcome in range(2):
                    rows = sums[other, following + outcome] + _MEAN_RIDGE
                    values[count, 2 + outcome] = sums[other, totals + outcome] / rows
                count += 1
            for place in range(sums.shape[1]):
                sums[other, place] = 0
        meetings, first = 0, at + 1
    return count


@subroutine
def add_link_features(
    links: LinkIndex, step: int, recent: Recent, at: int, found: Floats, first: int
) -> None:
    """Adds `LINK_FEATURES` to `found`, from `first` on. The student has `at` earlier rows."""
    last, near, far, strongest = first, first + 1, first + 2, first + 3
    strength, follows, transition = first + 4, first + 5, first + 6
    starts, earlier, values = links
    start, count = starts[step], starts[step + 1] - starts[step]
    for lag in range(1, min(at, WINDOW) + 1 if count else 1):
        before, link, left = np.uint64((at - lag) % WINDOW), start, count
        while left > 1:  # A binary search that leaves the processor no branch to guess.
            half = left >> 1
            link += half * (earlier[np.uint64(link + half)] <= recent.step[before])
            left -= half
        if earlier[link] != recent.step[before]:
            continue
        slope, residual = values[link, 0], recent.residual[before]
        found[last if lag == 1 else near if lag <= _NEAR else far] += slope * residual
        if slope > found[strength]:
            found[strength], found[strongest] = slope, slope * residual
        if lag == 1:
            found[follows], found[transition] = values[link, 1], values[link, 2 + recent.correct[before]]
