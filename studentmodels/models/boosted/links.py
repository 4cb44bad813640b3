"""Links between steps: how a surprise on one foretells a surprise on another that soon follows it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.boosted.inputs import Floats, Inputs
from studentmodels.support.compiled import kernel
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


def link_features(inputs: Inputs, links: Links, chosen: NDArray[np.int64], residuals: Floats) -> Floats:
    """For each of the `chosen` rows, from the residuals of those before it."""
    features = np.zeros((len(chosen), len(LINK_FEATURES)), np.float32)
    starts = np.searchsorted(links.step, np.arange(inputs.steps + 1))
    _apply(*_sequence(inputs, chosen), residuals, links, starts, np.full(inputs.steps, -1), features)
    return features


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


@kernel
def _apply(
    students: NDArray[np.int32],
    steps: NDArray[np.int32],
    correct: NDArray[np.uint8],
    by_step: NDArray[np.int32],
    residuals: Floats,
    links: Links,
    starts: NDArray[np.int64],
    link_from: NDArray[np.int64],
    features: Floats,
) -> None:
    last, near, far, strongest, strength, follows, transition = 0, 1, 2, 3, 4, 5, 6
    _, earlier_steps, values = links
    step = -1
    for row in by_step:
        if steps[row] != step:
            step = steps[row]
            for link in range(starts[step], starts[step + 1]):
                link_from[earlier_steps[link]] = link
        for before in range(row - 1, max(row - WINDOW, 0) - 1, -1):
            if students[before] != students[row]:
                break
            link, lag = link_from[steps[before]], row - before
            if link < starts[step]:  # Left by an earlier step.
                continue
            slope = values[link, 0]
            features[row, last if lag == 1 else near if lag <= _NEAR else far] += slope * residuals[before]
            if slope > features[row, strength]:
                features[row, strength], features[row, strongest] = slope, slope * residuals[before]
            if lag == 1:
                features[row, follows] = values[link, 1]
                features[row, transition] = values[link, 2 + correct[before]]
