"""The best of each KC's local maxima, by climbing from many starting points, eight at a time.

It climbs in coordinates t, where a chance is 3t² − 2t³. That stretches the ends of the range, where the
likelihood bends most sharply.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.bkt.climbing import Climb, choose_step, learn_curvature, new_climb
from studentmodels.models.bkt.likelihood import Pass, log_likelihood, new_pass
from studentmodels.models.bkt.parameters import LEAST, MOST
from studentmodels.models.bkt.sequences import Sequences
from studentmodels.solver.lanes import (
    ALL_LANES,
    WIDTH,
    LaneArray,
    Lanes,
    absolute,
    lane_arrays,
    load,
    maximum,
    spread,
    store,
    where,
)
from studentmodels.support.compiled import kernel_with, subroutine

_TOLERANCE = 1e-7  # A climb ends when a step promises less log-likelihood than this.
_TIE = 1e-5
_MOST_STEPS = 300
_FIRST_RADIUS = 0.15
_SAME_HILL = 0.03
_INFORMATION_OF_A_TRIAL = 5.0
_ON_BOUND = 1e-12
_WORDS_BETWEEN_REPORTS = 100_000


class Maxima(NamedTuple):
    """By KC."""

    parameters: NDArray[np.float64]
    """NaN for a KC with no sequence."""
    log_likelihoods: NDArray[np.float64]
    converged: NDArray[np.bool_]


class _Climbers(NamedTuple):
    trial: LaneArray
    values: LaneArray
    starts: NDArray[np.int64]
    """Which starting point each lane is climbing from."""
    steps: NDArray[np.int64]


def best_maxima(sequences: Sequences, starts: NDArray[np.float64], report: Callable[[float], None]) -> Maxima:
    """Of maxima that tie, it takes the one from the earliest start. Parameters that `starts` lacks are 0."""
    kcs, size = len(sequences.repeated), starts.shape[1]
    lowest, highest = _coordinates(np.full(size, LEAST)), _coordinates(MOST[:size])
    best = Maxima(np.full((kcs, size), np.nan), np.zeros(kcs), np.ones(kcs, np.bool_))
    trial, values = lane_arrays(size, 1)
    lanes = _Climbers(trial, values, np.zeros(WIDTH, np.int64), np.zeros(WIDTH, np.int64))
    work, climb, starts = new_pass(sequences), new_climb(lowest, highest), _coordinates(starts)
    batches = sequences.word_starts[sequences.kc_starts[:-1]] // _WORDS_BETWEEN_REPORTS
    for first, end in pairwise([*np.unique(batches, return_index=True)[1].tolist(), kcs]):
        report(first / kcs)
        _search(sequences, first, end, starts, work, climb, lanes, best)
    t = best.parameters
    on_bound = [t <= lowest, t >= highest]
    return best._replace(parameters=np.select(on_bound, [LEAST, MOST[:size]], t * t * (3 - 2 * t)))


def _coordinates(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.ascontiguousarray(0.5 - np.sin(np.arcsin(1 - 2 * chances) / 3))


@kernel_with(log_likelihood, choose_step)
def _search(
    sequences: Sequences,
    first: int,
    end: int,
    starts: NDArray[np.float64],
    work: Pass,
    climb: Climb,
    lanes: _Climbers,
    best: Maxima,
) -> None:
    for kc in range(first, end):
        if sequences.kc_starts[kc] < sequences.kc_starts[kc + 1]:
            # Without repeats only the first success rate counts, and every start reaches the best one.
            _search_kc(
                sequences, kc, starts, len(starts) if sequences.repeated[kc] else 1, work, climb, lanes, best
            )


@subroutine
def _search_kc(
    sequences: Sequences,
    kc: int,
    starts: NDArray[np.float64],
    count: int,
    work: Pass,
    climb: Climb,
    lanes: _Climbers,
    best: Maxima,
) -> None:
    """A lane that has finished takes the next starting point."""
    trial, values, start_of, steps = lanes
    size, started, idle, best_start, best_value = len(trial), 0, ALL_LANES, count, -np.inf
    value, promised, radius = spread(0.0), spread(0.0), spread(0.0)
    while started < count or idle != ALL_LANES:
        fresh = 0
        for lane in range(WIDTH):
            if idle >> lane & 1:
                # With none left, it repeats the first step of one, so that its numbers stay ordinary.
                fresh, start_of[lane], steps[lane] = fresh | 1 << lane, min(started, count - 1), 0
                for i in range(size):
                    trial[i, lane] = starts[start_of[lane], i]
                if started < count:
                    idle, started = idle ^ 1 << lane, started + 1

        reached = _evaluate(sequences, kc, trial, work)
        learn_curvature(climb, work.gradient)
        _reset_curvature(climb, work.trials, fresh)
        better, length = fresh | (reached > value), spread(0.0)
        for i in range(size):
            length = maximum(length, absolute(load(climb.step, i)))
            store(climb.point, i, where(better, load(trial, i), load(climb.point, i)))
            store(climb.gradient, i, where(better, load(work.gradient, i), load(climb.gradient, i)))
        radius = where(reached - value > 0.1 * promised, maximum(radius, 2.0 * length), 0.5 * length)
        radius, value = where(fresh, _FIRST_RADIUS, radius), where(better, reached, value)
        promised, distance = choose_step(climb, radius), spread(0.0)
        for i in range(size):
            store(trial, i, _within_bounds(climb, i, load(climb.point, i) + load(climb.step, i)))
            distance = maximum(distance, absolute(load(climb.point, i) - best.parameters[kc, i]))

        arrived = ~(promised > _TOLERANCE)
        following = (distance < _SAME_HILL) & (value + promised < best_value)
        store(values, 0, value)
        for lane in range(WIDTH):
            steps[lane] += 1
            if not idle >> lane & 1 and ((arrived | following) >> lane & 1 or steps[lane] > _MOST_STEPS):
                idle |= 1 << lane
                if values[0, lane] > best_value + (_TIE if start_of[lane] > best_start else -_TIE):
                    best_start, best_value = start_of[lane], values[0, lane]
                    best.log_likelihoods[kc], best.converged[kc] = best_value, steps[lane] <= _MOST_STEPS
                    for i in range(size):
                        best.parameters[kc, i] = climb.point[i, lane]


@subroutine
def _evaluate(sequences: Sequences, kc: int, trial: LaneArray, work: Pass) -> Lanes:
    """Leaves in `work` the gradient by the coordinates."""
    for i in range(len(trial)):
        t = load(trial, i)
        store(work.chances, i, t * t * (3.0 - 2.0 * t))
    value = log_likelihood(sequences, kc, work)
    for i in range(len(trial)):
        t = load(trial, i)
        store(work.gradient, i, load(work.gradient, i) * 6.0 * t * (1.0 - t))
    return value


@subroutine
def _reset_curvature(climb: Climb, trials: LaneArray, lanes: int) -> None:
    """So that the first step is like one of expectation maximisation."""
    size = len(climb.held)
    for i in range(size):
        for j in range(size):
            first = (i == j) * _INFORMATION_OF_A_TRIAL * load(trials, i)
            store(climb.curvature, i * size + j, where(lanes, first, load(climb.curvature, i * size + j)))


@subroutine
def _within_bounds(climb: Climb, i: int, t: Lanes) -> Lanes:
    """Rounding may leave a coordinate just short of the bound that it met, or just past it."""
    lowest, highest = climb.lowest[i], climb.highest[i]
    return where(t < lowest + _ON_BOUND, lowest, where(t > highest - _ON_BOUND, highest, t))
