"""A running estimate of each student's skill in each scope: a Kalman filter that ignores covariances."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.boosted.inputs import Floats, Members, Rows, Scope
from studentmodels.support.compiled import kernel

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
    priors = np.array([_VARIANCE_AND_DRIFT[scope] for scope in scopes])
    _filter(rows, members, chosen, easiness, priors, np.full((members.groups, 3), -1.0), *found)
    return found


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
    """`state`: each group's last student, with the mean and variance of their skill."""
    starts, groups, scopes, weights, _ = members
    students, steps, tasks, correct, _, _ = rows
    for at, row in enumerate(chosen):
        first, last = starts[tasks[row]], starts[tasks[row] + 1]
        logit, variance = float(easiness[steps[row]]), 0.0
        for entry in range(first, last):
            group, weight = groups[entry], weights[entry]
            if state[group, 0] != students[row]:
                state[group, 0], state[group, 1] = students[row], 0.0
                state[group, 2] = priors[scopes[entry], 0]
            skills[at, scopes[entry]] += weight * state[group, 1]
            logit += weight * state[group, 1]
            variance += weight * weight * state[group, 2]
        chances[at] = chance = 1 / (1 + math.exp(-logit))
        information = chance * (1 - chance)
        damping = 1 / (1 + variance * information)
        for entry in range(first, last):
            group = groups[entry]
            share = weights[entry] * state[group, 2]
            state[group, 1] += share * damping * (correct[row] - chance)
            state[group, 2] += priors[scopes[entry], 1] - share * share * damping * information
