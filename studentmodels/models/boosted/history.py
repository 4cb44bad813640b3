"""Summaries of a student's earlier rows in each scope."""

import math

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.boosted.inputs import Floats, Members
from studentmodels.support.compiled import subroutine

_DECAYS = (0.5, 0.8, 0.95, 1.0)
SUMMARIES = (
    "count",
    "streak",
    "last_residual",
    "rows_since",
    "time_since",
    "recent_rate",
    "rate",
    *(f"residual_{decay}" for decay in _DECAYS),
)
MEASURE_SUMMARIES = ("last", "recent", "recent_when_correct")
_COUNT, _STREAK, _LAST, _ROW, _TIME, _RECENT_RATE, _RATE, _RESIDUALS = range(8)
_MEASURES = len(SUMMARIES)
_RATE_DECAY, _MEASURE_DECAY = 0.7, 0.85


def summary_width(measures: int) -> int:
    """A scope has `SUMMARIES`, and then each measure's `MEASURE_SUMMARIES`."""
    return len(SUMMARIES) + len(MEASURE_SUMMARIES) * measures


@subroutine
def forget_others(
    members: Members, task: int, student: int, owners: NDArray[np.int64], state: NDArray[np.float64]
) -> None:
    """Clears those of a task's groups that hold another student's rows."""
    for entry in range(members.starts[task], members.starts[task + 1]):
        group = members.group[entry]
        if owners[group] != student:
            owners[group] = student
            for place in range(state.shape[1]):
                state[group, place] = 0


@subroutine
def summarise(
    members: Members, task: int, at: int, now: float, state: NDArray[np.float64], found: Floats, first: int
) -> None:
    """Adds each scope's summaries to `found`, from `first` on. The student has `at` earlier rows."""
    starts, groups, scopes, weights, _ = members
    for entry in range(starts[task], starts[task + 1]):
        group, weight, base = groups[entry], weights[entry], first + scopes[entry] * state.shape[1]
        count = state[group, _COUNT]
        for place in range(state.shape[1]):
            value = state[group, place]
            if place == _COUNT:
                value = math.log(1 + count)
            elif place == _STREAK:
                value = math.copysign(math.sqrt(abs(value)), value)
            elif place == _ROW:
                value = math.log(at - value) if count else -1.0
            elif place == _TIME:
                value = math.log(1 + now - value) if count and now >= value else -1.0
            elif place in (_RATE, _MEASURES - 1):
                value /= count + 3
            found[np.uint64(base + place)] += weight * value


@subroutine
def remember(
    members: Members,
    task: int,
    at: int,
    end: float,
    correct: int,
    residual: float,
    deviations: Floats,
    state: NDArray[np.float64],
) -> None:
    """`deviations` are the row's measures, less what is usual on its step."""
    sign = 2.0 * correct - 1
    for entry in range(members.starts[task], members.starts[task + 1]):
        group = members.group[entry]
        state[group, _COUNT] += 1
        state[group, _STREAK] = sign + (state[group, _STREAK] if sign * state[group, _STREAK] > 0 else 0)
        state[group, _LAST], state[group, _ROW], state[group, _TIME] = residual, at, end
        state[group, _RECENT_RATE] = _RATE_DECAY * state[group, _RECENT_RATE] + sign
        state[group, _RATE] += sign
        for place, decay in enumerate(_DECAYS):
            state[group, _RESIDUALS + place] = decay * state[group, _RESIDUALS + place] + residual
        for measure in range(len(deviations)):
            place, value = _MEASURES + 3 * measure, deviations[measure]
            state[group, place] = value
            state[group, place + 1] = _MEASURE_DECAY * state[group, place + 1] + value
            if correct:
                state[group, place + 2] = _MEASURE_DECAY * state[group, place + 2] + value
