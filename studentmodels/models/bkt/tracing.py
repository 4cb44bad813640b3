"""Follows each student's knowledge row by row, to predict answers and to see what they tell of the fit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Answer, Moment, Task
from studentmodels.models.bkt.parameters import FORGET, GUESS, LEARN, LEAST_BELIEF, NAMES, PRIOR, SLIP
from studentmodels.solver import Observations
from studentmodels.support.compiled import formula, kernel
from studentmodels.support.grouping import Integers

_NUDGE = 1e-8
_UNANSWERED = -1
"""In place of an outcome, to predict and take nothing in."""


def chances(
    data: Design, rows: Integers, parameters: NDArray[np.float64], fallback: float
) -> NDArray[np.float64]:
    """The mean over each row's fitted KCs, from all of the student's earlier rows, or else `fallback`."""
    kcs, predicted = len(parameters), np.empty(len(rows))
    beliefs, last_students = np.empty((kcs, 2)), np.full(kcs, -1)
    _predict(
        data.data, rows.astype(np.int64), _in_full(parameters), fallback, beliefs, last_students, predicted
    )
    return predicted


def known_before_and_after(data: Design, parameters: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each KC of each row in turn: the chances before the answer, and then those after it."""
    kcs, known = len(parameters), np.empty((2, len(data.data.counts)))
    _follow_knowledge(data.data, _in_full(parameters), np.empty((kcs, 2)), np.full(kcs, -1), known)
    return known


@dataclass(frozen=True, eq=False)
class TracedStudent:
    """It is student 0, and `last_students` has that for the KCs that it has met."""

    parameters: NDArray[np.float64]
    fallback: float
    beliefs: NDArray[np.float64]
    last_students: NDArray[np.int64]

    def predict(self, task: Task, moment: Moment) -> float:
        return self._trace(task, _UNANSWERED)

    def observe(self, task: Task, answer: Answer) -> None:
        self._trace(task, answer.correct)

    def mastery(self, kc: int) -> float:
        return float(_known(self.parameters, self.beliefs, self.last_students, kc, 0))

    def _trace(self, task: Task, correct: int) -> float:
        state = self.parameters, self.beliefs, self.last_students
        return _observe_row(*state, self.fallback, task.kcs, 0, len(task.kcs), 0, correct)


def student_starter(parameters: NDArray[np.float64], fallback: float) -> Callable[[], TracedStudent]:
    full, kcs = _in_full(parameters), len(parameters)
    fitted = full[~np.isnan(full[:, PRIOR])]
    if not (np.all((fitted >= 0) & (fitted < 1)) and fitted[:, :FORGET].all()):
        raise ValueError("BKT's parameters must be between 0 and 1")
    return lambda: TracedStudent(full, fallback, np.empty((kcs, 2)), np.full(kcs, -1))


def gradient_and_information(
    data: Design, parameters: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """By KC: the log-likelihood's gradient, and the Fisher information of each row given the earlier ones."""
    kcs, size = parameters.shape
    # Each KC has a copy with each parameter nudged, and last itself.
    copies = _in_full(parameters)[:, np.newaxis] + _NUDGE * np.eye(size + 1, len(NAMES))
    copies[:, size] = _in_full(parameters)
    gradient, information = np.zeros((kcs, size)), np.zeros((kcs, size, size))
    beliefs, last_students = np.empty((kcs * (size + 1), 2)), np.full(kcs * (size + 1), -1)
    copies = copies.reshape(-1, len(NAMES))
    _sum_information(data.data, copies, beliefs, last_students, np.empty(size + 1), gradient, information)
    return gradient, information


def _in_full(parameters: NDArray[np.float64]) -> NDArray[np.float64]:
    """With no forgetting, if they have none."""
    full = np.zeros((len(parameters), len(NAMES)))
    full[:, : parameters.shape[1]] = parameters
    return full


@formula
def _known(
    parameters: NDArray[np.float64],
    beliefs: NDArray[np.float64],
    last_students: NDArray[np.int64],
    kc: int,
    student: int,
) -> float:
    return min(beliefs[kc, 1] if last_students[kc] == student else parameters[kc, PRIOR], 1.0)


@formula
def _observe(
    parameters: NDArray[np.float64],
    beliefs: NDArray[np.float64],
    last_students: NDArray[np.int64],
    kc: int,
    student: int,
    correct: int,
) -> float:
    """Gives the chance of success before this outcome, and then takes the outcome in."""
    guess, slip = parameters[kc, GUESS], parameters[kc, SLIP]
    # Both are carried, since 1 minus the chance of knowing rounds to 0 on a long run of successes.
    unknown, known = beliefs[kc, 0], beliefs[kc, 1]
    if last_students[kc] != student:
        unknown, known = 1 - parameters[kc, PRIOR], parameters[kc, PRIOR]
    chance = unknown * guess + known * (1 - slip)
    if correct == _UNANSWERED:
        return chance
    learn, forget, last_students[kc] = parameters[kc, LEARN], parameters[kc, FORGET], student
    unknown, known = unknown * (guess if correct else 1 - guess), known * (1 - slip if correct else slip)
    scaling = 1 / (unknown + known)
    beliefs[kc, 0] = max((unknown * (1 - learn) + known * forget) * scaling, LEAST_BELIEF)
    beliefs[kc, 1] = (unknown * learn + known * (1 - forget)) * scaling
    return chance


@formula
def _observe_row(
    parameters: NDArray[np.float64],
    beliefs: NDArray[np.float64],
    last_students: NDArray[np.int64],
    fallback: float,
    kcs: NDArray[np.uint32] | Sequence[int],
    first: int,
    end: int,
    student: int,
    correct: int,
) -> float:
    """Likewise for a row with `kcs[first:end]`, whose chance is the mean over those that were fitted."""
    total, fitted = 0.0, 0
    for place in range(first, end):
        if not math.isnan(parameters[kcs[place], PRIOR]):
            total += _observe(parameters, beliefs, last_students, kcs[place], student, correct)
            fitted += 1
    return total / fitted if fitted else fallback


@kernel
def _predict(
    data: Observations,
    rows: NDArray[np.int64],
    parameters: NDArray[np.float64],
    fallback: float,
    beliefs: NDArray[np.float64],
    last_students: NDArray[np.int64],
    predicted: NDArray[np.float64],
) -> None:
    student_starts, row_sets, set_starts, set_kcs, correct, _, _, _ = data
    student = row = 0
    for at, wanted in enumerate(rows):
        while student_starts[student + 1] <= wanted:
            student += 1
            row = student_starts[student]
        while row <= wanted:
            first, end = set_starts[row_sets[row]], set_starts[row_sets[row] + 1]
            predicted[at] = _observe_row(
                parameters, beliefs, last_students, fallback, set_kcs, first, end, student, correct[row]
            )
            row += 1


@kernel
def _follow_knowledge(
    data: Observations,
    parameters: NDArray[np.float64],
    beliefs: NDArray[np.float64],
    last_students: NDArray[np.int64],
    known: NDArray[np.float64],
) -> None:
    student_starts, row_sets, set_starts, set_kcs, correct, _, _, _ = data
    entry = 0
    for student in range(len(student_starts) - 1):
        for row in range(student_starts[student], student_starts[student + 1]):
            for place in range(set_starts[row_sets[row]], set_starts[row_sets[row] + 1]):
                kc = set_kcs[place]
                known[0, entry] = _known(parameters, beliefs, last_students, kc, student)
                _observe(parameters, beliefs, last_students, kc, student, correct[row])
                known[1, entry] = _known(parameters, beliefs, last_students, kc, student)
                entry += 1


@kernel
def _sum_information(
    data: Observations,
    copies: NDArray[np.float64],
    beliefs: NDArray[np.float64],
    last_students: NDArray[np.int64],
    predicted: NDArray[np.float64],
    gradient: NDArray[np.float64],
    information: NDArray[np.float64],
) -> None:
    student_starts, row_sets, set_starts, set_kcs, correct, _, _, _ = data
    size = gradient.shape[1]
    for student in range(len(student_starts) - 1):
        for row in range(student_starts[student], student_starts[student + 1]):
            for place in range(set_starts[row_sets[row]], set_starts[row_sets[row] + 1]):
                kc = set_kcs[place]
                for i in range(size + 1):
                    copy = kc * (size + 1) + i
                    predicted[i] = _observe(copies, beliefs, last_students, copy, student, correct[row])
                chance = predicted[size]
                weight = 1 / (chance * (1 - chance) * _NUDGE**2)
                for i in range(size):
                    weighted = (predicted[i] - chance) * weight
                    gradient[kc, i] += weighted * (correct[row] - chance) * _NUDGE
                    for j in range(size):
                        information[kc, i, j] += weighted * (predicted[j] - chance)
