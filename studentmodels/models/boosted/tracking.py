"""A running estimate of each student's skill in each scope: a Kalman filter that ignores covariances."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.boosted.inputs import Floats, Members, Rows, Scope
from studentmodels.support.compiled import kernel, subroutine

_VARIANCE_AND_DRIFT = {
    Scope.OVERALL: (0.5, 0.001),
    Scope.UNIT: (0.1, 0.0005),
    Scope.SECTION: (0.1, 0.001),
    Scope.KC: (0.3, 0.005),
    Scope.KC_SET: (0.4, 0.01),
    Scope.WIDE_SERIES: (0.05, 0.001),
    Scope.SERIES: (0.05, 0.001),
    Scope.PROBLEM: (0.2, 0.005),
    Scope.STEP_NAME: (0.1, 0.0025),
    Scope.STEP: (0.3, 0.025),
}
"""In logits: how much new students differ, and how much variance each answer adds."""


class Track(NamedTuple):
    """Of some rows, each before its answer."""

    skills: Floats
    """Rows by scopes, in logits."""
    chance: Floats


def track(
    rows: Rows, members: Members, scopes: tuple[Scope, ...], chosen: NDArray[np.int64], easiness: Floats
) -> Track:
    """Through the `chosen` rows alone, given each step's easiness."""
    found = Track(np.zeros((len(chosen), len(scopes)), np.float32), np.empty(len(chosen), np.float32))
    _filter(rows, members, chosen, easiness, priors_of(scopes), no_skills(members.groups), *found)
    return found


def priors_of(scopes: tuple[Scope, ...]) -> NDArray[np.float64]:
    return np.array([_VARIANCE_AND_DRIFT[scope] for scope in scopes])


def no_skills(groups: int) -> NDArray[np.float64]:
    """The filter's state: each group's last student, with the mean and variance of their skill."""
    return np.full((groups, 3), -1.0)


@kernel
def _filter(
    rows: Rows,
    members: Members,
    chosen: NDArray[np.int64],
    easiness: Floats,
    priors: NDArray[np.float64],
    state: NDArray[np.float64],
    skills: Floats,
    chances: Floats,
) -> None:
    students, steps, tasks, correct, _, _ = rows
    for at, row in enumerate(chosen):
        task = tasks[row]
        chance, variance = expect(
            members, task, students[row], easiness[steps[row]], priors, state, skills, at
        )
        chances[at] = chance
        revise(members, task, correct[row], chance, variance, priors, state)


@subroutine
def expect(
    members: Members,
    task: int,
    student: int,
    easiness: float,
    priors: NDArray[np.float64],
    state: NDArray[np.float64],
    skills: Floats,
    at: int,
) -> tuple[float, float]:
    """The chance of success and the variance of its logit. Adds each scope's skill to `skills[at]`."""
    starts, groups, scopes, weights, _ = members
    logit, variance = float(easiness), 0.0
    for entry in range(starts[task], starts[task + 1]):
        group, weight = groups[entry], weights[entry]
        if state[group, 0] != student:
            state[group, 0], state[group, 1] = student, 0.0
            state[group, 2] = priors[scopes[entry], 0]
        skills[at, scopes[entry]] += weight * state[group, 1]
        logit += weight * state[group, 1]
        variance += weight * weight * state[group, 2]
    return 1 / (1 + math.exp(-logit)), variance


@subroutine
def revise(
    members: Members,
    task: int,
    correct: int,
    chance: float,
    variance: float,
    priors: NDArray[np.float64],
    state: NDArray[np.float64],
) -> None:
    """Learns from an answer, given what `expect` said of it."""
    starts, groups, scopes, weights, _ = members
    information = chance * (1 - chance)
    damping = 1 / (1 + variance * information)
    for entry in range(starts[task], starts[task + 1]):
        group = groups[entry]
        share = weights[entry] * state[group, 2]
        state[group, 1] += share * damping * (correct - chance)
        state[group, 2] += priors[scopes[entry], 1] - share * share * damping * information
