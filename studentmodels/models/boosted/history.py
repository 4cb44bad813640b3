"""Summaries of a student's earlier rows in each scope."""

import math

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask
from studentmodels.models.boosted.inputs import Floats, Members, Rows
from studentmodels.support.compiled import kernel, subroutine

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


def summarise(
    rows: Rows,
    members: Members,
    chosen: NDArray[np.int64],
    wanted: Mask,
    residuals: Floats,
    deviations: Floats,
) -> Floats:
    """The `wanted` of the `chosen` rows, by scope, by `SUMMARIES` and each measure's `MEASURE_SUMMARIES`.

    `deviations` are the rows' measures, less what is usual on their steps.
    """
    width = len(SUMMARIES) + len(MEASURE_SUMMARIES) * deviations.shape[1]
    found = np.zeros((np.count_nonzero(wanted), members.scope.max() + 1, width), np.float32)
    state, owners = np.empty((members.groups, width)), np.full(members.groups, -1)
    _walk(rows, members, chosen, wanted, residuals, deviations, state, owners, found)
    return found


@kernel
def _walk(
    rows: Rows,
    members: Members,
    chosen: NDArray[np.int64],
    wanted: Mask,
    residuals: Floats,
    deviations: Floats,
    state: NDArray[np.float64],
    owners: NDArray[np.int64],
    found: Floats,
) -> None:
    starts, groups, scopes, weights, _ = members
    students, _, tasks, correct, started, ended = rows
    written, student, now = 0, -1, math.nan
    for at, row in enumerate(chosen):
        if students[row] != student:
            student, now = students[row], math.nan
        # A start before the last row's end would show that this step was failed, left and taken up again.
        now = _later(now, started[row])
        end = _later(now, ended[row])
        for entry in range(starts[tasks[row]], starts[tasks[row] + 1]):
            group, scope, weight = groups[entry], scopes[entry], weights[entry]
            if owners[group] != student:
                owners[group] = student
                for place in range(state.shape[1]):
                    state[group, place] = 0
            count = state[group, _COUNT]
            if wanted[at]:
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
                    found[written, scope, place] += weight * value
            sign = 2.0 * correct[row] - 1
            state[group, _COUNT] = count + 1
            state[group, _STREAK] = sign + (state[group, _STREAK] if sign * state[group, _STREAK] > 0 else 0)
            state[group, _LAST], state[group, _ROW], state[group, _TIME] = residuals[at], at, end
            state[group, _RECENT_RATE] = _RATE_DECAY * state[group, _RECENT_RATE] + sign
            state[group, _RATE] += sign
            for place, decay in enumerate(_DECAYS):
                state[group, _RESIDUALS + place] = decay * state[group, _RESIDUALS + place] + residuals[at]
            for measure in range(deviations.shape[1]):
                place, value = _MEASURES + 3 * measure, deviations[at, measure]
                state[group, place] = value
                state[group, place + 1] = _MEASURE_DECAY * state[group, place + 1] + value
                if correct[row]:
                    state[group, place + 2] = _MEASURE_DECAY * state[group, place + 2] + value
        written += wanted[at]
        now = end


@subroutine
def _later(a: float, b: float) -> float:
    """Of those that are known."""
    return b if math.isnan(a) or b > a else a
