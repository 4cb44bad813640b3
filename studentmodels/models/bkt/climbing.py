"""Quasi-Newton steps up eight functions at once, each within bounds and a box that it trusts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.lanes import (
    LaneArray,
    Lanes,
    absolute,
    add_to,
    lane_arrays,
    load,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from studentmodels.support.compiled import subroutine

_IMMOVABLE = 1e40
_LEAST_KEPT_CURVATURE = 0.2


class Climb(NamedTuple):
    point: LaneArray
    gradient: LaneArray
    step: LaneArray
    scratch: LaneArray
    curvature: LaneArray
    """An estimate of minus the Hessian, row by row."""
    system: LaneArray
    held: NDArray[np.int64]
    """For each coordinate, the lanes in which it cannot move further."""
    lowest: NDArray[np.float64]
    highest: NDArray[np.float64]


def new_climb(lowest: NDArray[np.float64], highest: NDArray[np.float64]) -> Climb:
    size = len(lowest)
    point, gradient, step, scratch, curvature, system = lane_arrays(*[size] * 4, *[size**2] * 2)
    return Climb(point, gradient, step, scratch, curvature, system, np.zeros(size, np.int64), lowest, highest)


@subroutine
def learn_curvature(climb: Climb, new_gradient: LaneArray) -> None:
    """The BFGS update after `step`, with Powell's damping, which keeps the estimate positive definite."""
    _, gradient, step, foreseen, curvature, fall, held, _, _ = climb
    size, expected, observed = len(held), spread(0.0), spread(0.0)
    for i in range(size):
        store(foreseen, i, _row_times(curvature, i, step, size))
        store(fall, i, load(gradient, i) - load(new_gradient, i))
        expected += load(step, i) * load(foreseen, i)
        observed += load(step, i) * load(fall, i)
    damped = maximum(observed, _LEAST_KEPT_CURVATURE * expected)
    share = where(observed < damped, (expected - damped) / (expected - observed), 1.0)
    added, removed = where(expected > 0.0, 1.0 / damped, 0.0), where(expected > 0.0, 1.0 / expected, 0.0)
    for i in range(size):
        store(fall, i, load(foreseen, i) + share * (load(fall, i) - load(foreseen, i)))
    for i in range(size):
        more, less = added * load(fall, i), removed * load(foreseen, i)
        for j in range(size):
            add_to(curvature, i * size + j, more * load(fall, j) - less * load(foreseen, j))


@subroutine
def choose_step(climb: Climb, radius: Lanes) -> Lanes:
    """Sets `step`, and gives the gain that it promises. A coordinate that meets a wall stays there."""
    point, gradient, step, direction, curvature, _, held, lowest, highest = climb
    size = len(held)
    for i in range(size):
        here, slope = load(point, i), load(gradient, i)
        held[i] = ((here <= lowest[i]) & (slope <= 0.0)) | ((highest[i] <= here) & (slope > 0.0))
        store(step, i, 0.0)
    for _ in range(size):
        _newton_direction(climb)
        share = spread(1.0)
        for i in range(size):
            share = minimum(_share_to_wall(climb, i, radius), share)
        for i in range(size):
            held[i] |= _share_to_wall(climb, i, radius) <= share
            add_to(step, i, share * load(direction, i))
        if not share < 1.0:
            break
    gain = spread(0.0)
    for i in range(size):
        gain += load(step, i) * (load(gradient, i) - 0.5 * _row_times(curvature, i, step, size))
    return gain


@subroutine
def _newton_direction(climb: Climb) -> None:
    """From the end of `step`, in the coordinates that are not held, by Gaussian elimination."""
    _, gradient, step, direction, curvature, system, held, _, _ = climb
    size = len(held)
    for i in range(size):
        store(direction, i, load(gradient, i) - _row_times(curvature, i, step, size))
        for j in range(i, size):
            store(system, i * size + j, where(held[i] * (i == j), _IMMOVABLE, load(curvature, i * size + j)))
    for i in range(size):
        inverse = 1.0 / load(system, i * size + i)
        store(system, i * size + i, inverse)
        for j in range(i + 1, size):
            factor = 0.0 - load(system, i * size + j) * inverse
            add_to(direction, j, factor * load(direction, i))
            for k in range(j, size):
                add_to(system, j * size + k, factor * load(system, i * size + k))
    for i in range(size - 1, -1, -1):
        rest = load(direction, i)
        for j in range(i + 1, size):
            rest -= load(system, i * size + j) * load(direction, j)
        store(direction, i, where(held[i], 0.0, rest * load(system, i * size + i)))


@subroutine
def _share_to_wall(climb: Climb, i: int, radius: Lanes) -> Lanes:
    here, taken, direction = load(climb.point, i), load(climb.step, i), load(climb.scratch, i)
    above, below = minimum(climb.highest[i] - here, radius), minimum(here - climb.lowest[i], radius)
    room = maximum(where(direction > 0.0, above - taken, below + taken), 0.0)
    return where(absolute(direction) > 0.0, room / absolute(direction), np.inf)


@subroutine
def _row_times(matrix: LaneArray, row: int, vector: LaneArray, size: int) -> Lanes:
    total = spread(0.0)
    for column in range(size):
        total += load(matrix, row * size + column) * load(vector, column)
    return total
