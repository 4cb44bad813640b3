"""Speed apart from accuracy: ln t ≈ intensity[item] − speed[student], learned online."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.elo.answers import Answers
from studentmodels.models.elo.passes import ITEMS_ALPHA, SKILLS_ALPHA, next_rate
from studentmodels.solver.lanes import LaneArray, add_to, lane_arrays, load
from studentmodels.support.compiled import kernel


class Times(NamedTuple):
    student: NDArray[np.uint32]
    item: NDArray[np.uint32]
    log_time: NDArray[np.float64]
    """Less the mean of all. NaN for no time."""


class _State(NamedTuple):
    speeds: LaneArray
    intensities: LaneArray
    rates: LaneArray
    """The speeds' α, then β, then the intensities' α."""
    squared_error: LaneArray
    student_answers: NDArray[np.uint32]
    item_answers: NDArray[np.uint32]
    item_totals: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class SpeedPass:
    """The last axis of the first three arrays is the pair of rates."""

    speeds: LaneArray
    intensities: LaneArray
    rmse: NDArray[np.float64]
    """Infinite where the rates are so large that the parameters run away."""
    baseline_rmse: float
    """Of the item's mean log time so far, or for a new item the overall mean so far."""
    student_answers: NDArray[np.uint32]
    item_answers: NDArray[np.uint32]


def times_of(answers: Answers) -> Times:
    """Centred, since parameters start at 0. Otherwise the unit of time would change every figure, and both
    speed and skill would drift with a student's number of answers, and so seem related.
    """
    # Times that are all equal must give exact zeros, or rounding errors would be learned and ranked.
    log_time = np.log(answers.seconds / np.nanmin(answers.seconds))
    return Times(answers.stream.student, answers.stream.item, log_time - np.nanmean(log_time))


def run_speed_pass(
    answers: Answers,
    times: Times,
    sequence: NDArray[np.integer],
    scored: int,
    rates: LaneArray,
    has_speeds: Sequence[int],
) -> SpeedPass:
    """Goes through the timed answers at `sequence`, and scores the last `scored` of them.

    `rates` has α above β, for up to eight pairs. Where `has_speeds` is 0, only intensities are learned.
    """
    used, sizes = slice(rates.shape[1]), (answers.students, answers.items)
    counters = (np.zeros(size, np.uint32) for size in sizes)
    state = _State._make((*lane_arrays(*sizes, 3, 1), *counters, np.zeros(answers.items)))
    state.rates[:, used] = rates[0] * has_speeds, rates[1], rates[0]
    baseline_error = _learn(times, state, sequence.astype(np.uint32, copy=False), len(sequence) - scored)
    squared_error = state.squared_error[0, used]
    return SpeedPass(
        state.speeds[:, used],
        state.intensities[:, used],
        np.sqrt(np.where(np.isnan(squared_error), np.inf, squared_error) / max(scored, 1)),
        float(np.sqrt(baseline_error / max(scored, 1))),
        state.student_answers,
        state.item_answers,
    )


@kernel
def _learn(times: Times, state: _State, sequence: NDArray[np.uint32], first_scored: int) -> float:
    """Gives the baseline's squared error."""
    speeds, intensities, rates, squared_error, student_answers, item_answers, item_totals = state
    total = baseline_error = 0.0
    for turn in range(len(sequence)):
        answer = sequence[turn]
        student, item, log_time = times.student[answer], times.item[answer], times.log_time[answer]
        error = log_time - (load(intensities, item) - load(speeds, student))
        if turn >= first_scored:
            mean = item_totals[item] / item_answers[item] if item_answers[item] else total / max(turn, 1)
            baseline_error += (log_time - mean) ** 2
            add_to(squared_error, 0, error * error)
        total += log_time
        item_totals[item] += log_time
        add_to(intensities, item, next_rate(rates, ITEMS_ALPHA, item_answers, item) * error)
        add_to(speeds, student, next_rate(rates, SKILLS_ALPHA, student_answers, student) * (0.0 - error))
    return baseline_error
