"""Chances of success from a mixed model's tables, for many rows or for one answer at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from studentmodels.fitting.contract import Table, Tables
from studentmodels.fitting.design import OPPORTUNITIES, Design
from studentmodels.fitting.online import Answer, Moment, Tally, Task
from studentmodels.models.logistic.predicting import logistic, logit_of_kcs
from studentmodels.models.mixed.regression import Floats
from studentmodels.solver import Observations
from studentmodels.support.compiled import formula, kernel_with
from studentmodels.support.grouping import Integers

Belief = tuple[float, float, float, float, float]
"""A student's level and rate; the level's variance, their covariance, and the rate's variance."""

_Numbers = NDArray[Any] | Sequence[int]


class Effects(NamedTuple):
    """All but the students'. A term that the model lacks is 0."""

    intercept: float
    slope: float
    easiness: Floats
    kcs: Floats
    """Each one's intercept and slope, or NaN."""
    fallback: float
    """As in AFM, it stands in where no KC of a row was trained."""


def effects_in(tables: Tables, steps: int, kcs: int) -> Effects:
    intercept, slope, fallback = (
        float(tables["overall"][name].item()) if name in tables["overall"] else 0.0
        for name in ("intercept", "slope", "logit")
    )
    by_kc = np.zeros((kcs, 2))
    if "kcs" in tables:
        suffix = "_offset" if "slope_offset" in tables["kcs"] else ""
        by_kc[:, 0], by_kc[:, 1] = tables["kcs"][f"intercept{suffix}"], tables["kcs"][f"slope{suffix}"]
    easiness = np.nan_to_num(tables["steps"]["easiness"]) if "steps" in tables else np.zeros(steps)
    return Effects(intercept, slope, easiness, by_kc, fallback)


def typical_belief(overall: Table) -> Belief:
    level, rate, correlation = (
        float(np.nan_to_num(overall[name].item())) if name in overall else 0.0
        for name in ("student_sd", "student_slope_sd", "student_correlation")
    )
    return 0.0, 0.0, level**2, correlation * level * rate, rate**2


def chances(tables: Tables, data: Design, rows: Integers, adapt: bool) -> Floats:
    """With `adapt`, each student's own effects are learned along the rows."""
    effects = effects_in(tables, len(data.log.steps), data.data.kcs)
    rows, logits, practice = rows.astype(np.int64), np.empty(len(rows)), np.empty(len(rows))
    _typical_logits(effects, data.data, data.step, data.entry_starts, rows, logits, practice)
    students, student = tables["students"], data.student.take(rows)
    if adapt:
        _learn_students(student, data.correct.take(rows), practice, typical_belief(tables["overall"]), logits)
        return logits
    logits += np.nan_to_num(students["proficiency"]).take(student)
    if "slope_offset" in students:
        logits += np.nan_to_num(students["slope_offset"]).take(student) * practice
    return expit(logits)


@dataclass(eq=False)
class MixedStudent:
    effects: Effects
    belief: Belief
    tally: Tally = field(default_factory=lambda: Tally(OPPORTUNITIES))

    def predict(self, task: Task, moment: Moment) -> float:
        return _chance(self.belief, *self._typical(task))

    def observe(self, task: Task, answer: Answer) -> None:
        logit, practice = self._typical(task)
        chance = _chance(self.belief, logit, practice)
        self.belief = _belief_after(self.belief, practice, chance, answer.correct)
        self.tally.add(task, answer.outcome)

    def _typical(self, task: Task) -> tuple[float, float]:
        return _typical_logit(self.effects, task.step, task.kcs, 0, len(task.kcs), self.tally.counts(task), 0)


@formula
def _typical_logit(
    effects: Effects, step: int, kcs: _Numbers, first: int, end: int, counts: _Numbers, entry: int
) -> tuple[float, float]:
    """With the practice, which is the mean count of the KCs. The arguments are as for `logit_of_kcs`."""
    practice = 0.0
    for place in range(entry, entry + end - first):
        practice += counts[place]
    practice /= end - first
    slopes = effects.kcs.shape[1] - 1
    logit = logit_of_kcs(effects.kcs, slopes, effects.fallback, kcs, first, end, counts, entry)
    return logit + effects.intercept + effects.slope * practice + effects.easiness[step], practice


@formula
def _chance(belief: Belief, logit: float, practice: float) -> float:
    return logistic(logit + belief[0] + belief[1] * practice)


@formula
def _belief_after(belief: Belief, practice: float, chance: float, correct: int) -> Belief:
    """A Kalman filter's update, which needs no inverse and so allows a variance of 0."""
    level, rate, of_level, of_both, of_rate = belief
    with_level, with_rate = of_level + of_both * practice, of_both + of_rate * practice
    weight = chance * (1 - chance)
    damping = 1 / (1 + weight * (with_level + with_rate * practice))
    return (
        level + damping * with_level * (correct - chance),
        rate + damping * with_rate * (correct - chance),
        of_level - damping * weight * with_level * with_level,
        of_both - damping * weight * with_level * with_rate,
        of_rate - damping * weight * with_rate * with_rate,
    )


@kernel_with(logit_of_kcs)
def _typical_logits(
    effects: Effects,
    data: Observations,
    steps: NDArray[np.int32],
    entry_starts: NDArray[np.uint32],
    rows: NDArray[np.int64],
    logits: Floats,
    practice: Floats,
) -> None:
    _, row_sets, set_starts, set_kcs, _, counts, _, _ = data
    for at, row in enumerate(rows):
        first, end, entry = set_starts[row_sets[row]], set_starts[row_sets[row] + 1], entry_starts[row]
        logits[at], practice[at] = _typical_logit(effects, steps[row], set_kcs, first, end, counts, entry)


@kernel_with(logistic)
def _learn_students(
    students: NDArray[np.int32], correct: NDArray[np.uint8], practice: Floats, typical: Belief, logits: Floats
) -> None:
    """Turns a typical student's logits into the chances of each row's own, so far as known then."""
    belief = typical
    for row in range(len(students)):
        if row and students[row] != students[row - 1]:
            belief = typical
        chance = logits[row] = _chance(belief, logits[row], practice[row])
        belief = _belief_after(belief, practice[row], chance, correct[row])
