"""Chances of success from a logistic fit, for many rows or for one answer at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Answer, Moment, Tally, Task
from studentmodels.solver import WIDTH, Observations
from studentmodels.solver.lanes import LaneArray, lane_arrays, load, maximum, minimum, prefetch, store
from studentmodels.solver.logistic import exp_as_ratio
from studentmodels.support.compiled import formula, kernel
from studentmodels.support.grouping import Integers

_Indices = NDArray[np.uint32]
_Numbers = NDArray[Any] | Sequence[int]
_MOST_EXPONENT = 690.0  # A little more would overflow.
_CACHED_NUMBERS, _AHEAD = 500_000, 12
_TYPICAL = (0.0, 1.0)
"""The mean and precision of a new student's proficiency."""


class Fits(NamedTuple):
    """The parameters of a few fits, each array with a row for each."""

    coefficients: NDArray[np.float64]
    proficiencies: NDArray[np.float64]
    """With no columns, every student is a typical one."""
    fallbacks: NDArray[np.float64]


def chances(
    design: Design, data: Observations, rows: Integers, fit_of_row: NDArray[np.uint8], fits: Fits, adapt: bool
) -> NDArray[np.float64]:
    """For each of `rows`, by the fit beside it. With `adapt`, proficiencies are learned along the rows."""
    rows, (in_lanes,) = np.asarray(rows, np.uint32), lane_arrays(-(-len(rows) // WIDTH))
    predicted = in_lanes.ravel()[: len(rows)]
    _logits(data, rows, fit_of_row, design.student, design.entry_starts, fits, predicted)
    if adapt:
        _learn_proficiencies(rows, design.student, data.correct, predicted)
    else:
        _to_chances(in_lanes)
    return predicted


@dataclass(eq=False)
class LogisticStudent:
    coefficients: NDArray[np.float64]
    fallback: float
    has_proficiency: bool
    tally: Tally
    belief: tuple[float, float] = _TYPICAL

    def predict(self, task: Task, moment: Moment) -> float:
        counts = self.tally.counts(task)
        slopes = self.coefficients.shape[1] - 1
        logit = logit_of_kcs(self.coefficients, slopes, self.fallback, task.kcs, 0, len(task.kcs), counts, 0)
        return logistic(logit + self.belief[0])

    def observe(self, task: Task, answer: Answer) -> None:
        if self.has_proficiency:
            self.belief = _belief_after(self.belief, self.predict(task, answer.moment), answer.correct)
        self.tally.add(task, answer.outcome)

    def study(self, task: Task) -> None:
        self.tally.add(task, Outcome.STUDY)


@formula
def logit_of_kcs(
    coefficients: NDArray[np.float64],
    slopes: int,
    fallback: float,
    kcs: _Numbers,
    first: int,
    end: int,
    counts: _Numbers,
    entry: int,
) -> float:
    """The sum over `kcs[first:end]`, whose counts begin at `entry`, or `fallback` if none was trained."""
    logit, trained = 0.0, False
    for place in range(first, end):
        kc = kcs[place]
        if not math.isnan(coefficients[kc, 0]):
            trained = True
            logit += coefficients[kc, 0]
            for slope in range(slopes):
                logit += coefficients[kc, slope + 1] * counts[entry + slope]
        entry += slopes
    return logit if trained else fallback


@formula
def logistic(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, _MOST_EXPONENT)))


@formula
def _belief_after(belief: tuple[float, float], chance: float, correct: int) -> tuple[float, float]:
    precision = belief[1] + chance * (1 - chance)
    return belief[0] + (correct - chance) / precision, precision


@kernel
def _logits(
    data: Observations,
    rows: _Indices,
    fit_of_row: NDArray[np.uint8],
    students: NDArray[np.int32],
    entry_starts: _Indices,
    fits: Fits,
    out: NDArray[np.float64],
) -> None:
    _, row_sets, set_starts, set_kcs, _, counts, _, bounded = data
    coefficients, proficiencies, fallbacks = fits
    slopes, is_large = len(bounded) - 1, coefficients.size > _CACHED_NUMBERS
    for at in range(len(rows)):
        if is_large and at + 3 * _AHEAD < len(rows):
            # Each of three look-ups waits for the one before it, so they are begun at three distances.
            prefetch(set_starts, row_sets[rows[at + 3 * _AHEAD]])
            prefetch(set_kcs, set_starts[row_sets[rows[at + 2 * _AHEAD]]])
            kc = set_kcs[set_starts[row_sets[rows[at + _AHEAD]]]]
            prefetch(coefficients, (fit_of_row[at + _AHEAD] * data.kcs + kc) * len(bounded))
        row, fit = rows[at], fit_of_row[at]
        first, end, entry = (
            set_starts[row_sets[row]],
            set_starts[row_sets[row] + 1],
            entry_starts[row] * slopes,
        )
        logit = logit_of_kcs(coefficients[fit], slopes, fallbacks[fit], set_kcs, first, end, counts, entry)
        out[at] = logit + (proficiencies[fit, np.uint32(students[row])] if proficiencies.shape[1] else 0.0)


@kernel
def _to_chances(logits: LaneArray) -> None:
    for index in range(len(logits)):
        odds, against = exp_as_ratio(maximum(minimum(load(logits, index), _MOST_EXPONENT), -_MOST_EXPONENT))
        store(logits, index, odds / (odds + against))


@kernel
def _learn_proficiencies(
    rows: _Indices, students: NDArray[np.int32], correct: NDArray[np.uint8], logits: NDArray[np.float64]
) -> None:
    """Turns the logits of a typical student into the chances of each row's own, so far as known then."""
    student, belief = -1, _TYPICAL
    for at, row in enumerate(rows):
        if students[row] != student:
            student, belief = students[row], _TYPICAL
        chance = logits[at] = logistic(belief[0] + logits[at])
        belief = _belief_after(belief, chance, correct[row])
