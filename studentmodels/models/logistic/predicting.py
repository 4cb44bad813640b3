"""Chances of success from a logistic fit, for many rows or for one answer at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Answer, Moment, Tally, Task
from studentmodels.solver import Observations
from studentmodels.support.compiled import formula, kernel
from studentmodels.support.grouping import Integers

_Indices = NDArray[np.uint32]
_Numbers = NDArray[Any] | Sequence[int]
_NO_PROFICIENCIES = np.empty(0)
_MOST_EXPONENT = 700.0  # e⁷¹⁰ overflows.
_TYPICAL = (0.0, 1.0)
"""The mean and precision of a new student's proficiency."""


def chances(
    design: Design,
    data: Observations,
    rows: Integers,
    coefficients: NDArray[np.float64],
    proficiencies: NDArray[np.float64] | None,
    fallback: float,
    adapt: bool,
) -> NDArray[np.float64]:
    """With `adapt`, each student's proficiency is learned along the rows."""
    rows, against = np.asarray(rows, np.uint32), np.empty(len(rows))
    known = _NO_PROFICIENCIES if proficiencies is None else proficiencies
    sets = data.row_sets, data.set_starts, data.set_kcs
    _negative_logits(
        rows, design.student, design.entry_starts, *sets, data.counts, coefficients, known, fallback, against
    )
    if adapt:
        _learn_proficiencies(rows, design.student, data.correct, against)
        return against
    odds = np.exp(np.minimum(against, _MOST_EXPONENT, out=against), out=against)
    odds += 1
    return np.reciprocal(odds, out=odds)


@dataclass(eq=False)
class LogisticStudent:
    coefficients: NDArray[np.float64]
    fallback: float
    has_proficiency: bool
    tally: Tally
    belief: tuple[float, float] = _TYPICAL

    def predict(self, task: Task, moment: Moment) -> float:
        counts = self.tally.counts(task)
        logit = logit_of_kcs(self.coefficients, self.fallback, task.kcs, 0, len(task.kcs), counts, 0)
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
    fallback: float,
    kcs: _Numbers,
    first: int,
    end: int,
    counts: _Numbers,
    entry: int,
) -> float:
    """The sum over `kcs[first:end]`, whose counts begin at `entry`, or `fallback` if none was trained."""
    slopes, logit, trained = coefficients.shape[1] - 1, 0.0, False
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
def _negative_logits(
    rows: _Indices,
    students: NDArray[np.int32],
    entry_starts: _Indices,
    row_sets: _Indices,
    set_starts: _Indices,
    set_kcs: _Indices,
    counts: NDArray[np.float32],
    coefficients: NDArray[np.float64],
    proficiencies: NDArray[np.float64],
    fallback: float,
    out: NDArray[np.float64],
) -> None:
    slopes = coefficients.shape[1] - 1
    for at, row in enumerate(rows):
        first, end, entry = (
            set_starts[row_sets[row]],
            set_starts[row_sets[row] + 1],
            entry_starts[row] * slopes,
        )
        proficiency = proficiencies[students[row]] if len(proficiencies) else 0.0
        out[at] = -(proficiency + logit_of_kcs(coefficients, fallback, set_kcs, first, end, counts, entry))


@kernel
def _learn_proficiencies(
    rows: _Indices, students: NDArray[np.int32], correct: NDArray[np.uint8], against: NDArray[np.float64]
) -> None:
    """Turns the logits against a typical student into the chances of each row's own, so far as known then."""
    student, belief = -1, _TYPICAL
    for at, row in enumerate(rows):
        if students[row] != student:
            student, belief = students[row], _TYPICAL
        chance = against[at] = logistic(belief[0] - against[at])
        belief = _belief_after(belief, chance, correct[row])
