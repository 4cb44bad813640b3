"""Damped Newton iterations with a backtracking line search, for up to eight fits at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.direction import find_step
from studentmodels.solver.lanes import (
    ALL_LANES,
    Lanes,
    absolute,
    load,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from studentmodels.solver.preconditioner import FactorPattern, plan_factor
from studentmodels.solver.structure import Observations, Structure, find_structure
from studentmodels.solver.sweep import add_kc_penalty, complete_blocks, sweep
from studentmodels.solver.workspace import SEARCH_STATES, Workspace, WorkspaceSize
from studentmodels.support.caching import cached_property
from studentmodels.support.checkpoints import checkpoint
from studentmodels.support.compiled import kernel, subroutine

MOST_STEPS = 200

_LOSS, _SLOPE, _LENGTH, _DAMPING, _STRETCH = range(SEARCH_STATES)
_FIRST_DAMPING, _LEAST_DAMPING = 1e-7, 1e-12
_NEGLIGIBLE_GAIN = 1e-8  # Ends the fits whose parameters run off to infinity.
_LOSS_ROUNDING = 1e-11
_SHORT_STEP = 0.01
_FIRST_STRETCH, _FAR_OUT, _STILL_MOVING = 8.0, 5.0, 0.5


@dataclass(frozen=True, eq=False)
class Fit:
    parameters: NDArray[np.float64]
    """KC coefficients, then proficiencies."""
    trained: NDArray[np.bool_]
    """Which KCs had a training row."""
    loss: float
    """Minus the penalised log-likelihood."""
    converged: bool
    steps: int


class Solver:
    """Fits a logistic model with an effect for each student and a few coefficients for each KC."""

    def __init__(self, data: Observations, student_ridge: float = 1.0) -> None:
        self.data = data
        self.student_ridge = student_ridge
        self.structure = find_structure(data)
        self.pattern = plan_factor(data, self.structure)
        sizes = len(self.structure.pair_later), len(self.structure.cell_parameters), len(self.pattern.columns)
        self.size = WorkspaceSize(len(data.student_starts) - 1, data.kcs, len(data.bounded), *sizes)

    def fit(
        self,
        subsets: Sequence[NDArray[np.bool_]],
        *,
        kc_ridge: float,
        tolerance: float,
        start: NDArray[np.float64] | None = None,
        between_steps: Callable[[], None] = lambda: None,
    ) -> list[Fit]:
        """A fit for each of up to `WIDTH` subsets of the rows.

        A fit ends by taking a step that moves no parameter by more than `tolerance` logits. Convergence is
        quadratic, so the error that remains is far smaller.
        """
        work, training = self._prepare(subsets)
        work.accepted[:] = work.trial[:] = (self._guess if start is None else start)[:, None]
        work.search_state[_LOSS], work.search_state[_DAMPING] = np.inf, _FIRST_DAMPING
        work.search_state[_STRETCH] = _FIRST_STRETCH

        running, steps = 2 ** len(subsets) - 1, 0
        while running and steps < MOST_STEPS:
            checkpoint()
            between_steps()
            # A plain step in between mends what stretching has overshot.
            may_stretch = kc_ridge == 0 and steps % 2 == 1
            running = self._step(work, training, running, kc_ridge, tolerance, may_stretch)
            steps += 1
        return _read_lanes(work, len(subsets), running, steps)

    def survey(
        self, points: Sequence[NDArray[np.float64]], subsets: Sequence[NDArray[np.bool_]]
    ) -> Workspace:
        """The gradient and Hessian of each subset at its point, with no penalty on the KCs."""
        work, training = self._prepare(subsets)
        work.accepted[:, : len(points)] = work.trial[:, : len(points)] = np.transpose(points)
        self._step(work, training, 0, 0.0, 0.0, False)
        return work

    @cached_property
    def _guess(self) -> NDArray[np.float64]:
        """Each intercept from its KC's success rate, shared among the KCs that come with it."""
        data, sizes = self.data, np.diff(self.data.set_starts)
        by_set = np.bincount(data.row_sets * 2 + data.correct, minlength=2 * len(sizes)).reshape(-1, 2).T
        wrong, correct, company = (
            np.bincount(data.set_kcs, np.repeat(each, sizes), data.kcs)
            for each in (*by_set, by_set.sum(axis=0) * sizes)
        )
        guess, width = np.zeros(self.size.students + data.kcs * self.size.width), self.size.width
        guess[: data.kcs * width : width] = (
            np.log((correct + 1) / (wrong + 1)) * (correct + wrong) / np.maximum(company, 1)
        )
        return guess

    def _prepare(self, subsets: Sequence[NDArray[np.bool_]]) -> tuple[Workspace, NDArray[np.uint8]]:
        training = np.zeros(len(self.data.correct), np.uint8)
        for lane, subset in enumerate(subsets):
            _set_bit(training, subset.view(np.uint8), lane)
        return self.size.allocate(), training

    def _step(
        self,
        work: Workspace,
        training: NDArray[np.uint8],
        running: int,
        ridge: float,
        tolerance: float,
        may_stretch: bool,
    ) -> int:
        problem = self.data, self.structure, self.pattern
        return _newton_step(
            *problem, work, training, running, self.student_ridge, ridge, tolerance, may_stretch
        )


def _read_lanes(work: Workspace, lanes: int, running: int, steps: int) -> list[Fit]:
    losses, slopes = work.search_state[_LOSS].tolist(), work.search_state[_SLOPE].tolist()
    trained = work.trained >> np.arange(lanes, dtype=work.trained.dtype)[:, None] & 1 > 0
    return [
        Fit(work.accepted[:, lane].copy(), trained[lane], losses[lane], False, steps)
        if running >> lane & 1
        # No sweep follows the last step: the quadratic model gives its gain.
        else Fit(work.trial[:, lane].copy(), trained[lane], losses[lane] + slopes[lane] / 2, True, steps)
        for lane in range(lanes)
    ]


@kernel
def _set_bit(flags: NDArray[np.uint8], chosen: NDArray[np.uint8], bit: int) -> None:
    for row in range(len(flags)):
        flags[row] |= np.uint8(1 << bit) if chosen[row] else np.uint8(0)


@subroutine
def _stretch_runaways(data: Observations, work: Workspace, stretch: Lanes) -> None:
    """Newton's method takes a KC with no finite optimum only one logit further at each step."""
    trial, step, reach, width = work.trial, work.step, work.reach, len(data.bounded)
    for kc in range(data.kcs):
        runaway, feasible = 0, ALL_LANES
        for f in range(width):
            j = kc * width + f
            value, change = load(trial, j) * load(reach, j), load(step, j) * load(reach, j)
            runaway |= (
                (absolute(value) > _FAR_OUT) & (absolute(change) > _STILL_MOVING) & (value * change > 0.0)
            )
            if data.bounded[f]:
                feasible &= ~(value + change * stretch < 0.0)
        for j in range(kc * width, (kc + 1) * width):
            store(step, j, load(step, j) * where(runaway & feasible, stretch, 1.0))


@kernel
def _newton_step(
    data: Observations,
    structure: Structure,
    pattern: FactorPattern,
    work: Workspace,
    training: NDArray[np.uint8],
    running: int,
    student_ridge: float,
    kc_ridge: float,
    tolerance: float,
    may_stretch: bool,
) -> int:
    """Judges `work.trial`, puts the next point to try in its place, and returns the lanes still running."""
    accepted, trial, direction, step = work.accepted, work.trial, work.direction, work.step
    state, gradient, reach = work.search_state, work.gradient, work.reach
    before, length, damping = load(state, _LOSS), load(state, _LENGTH), load(state, _DAMPING)
    loss = sweep(data, structure, work, training, student_ridge) + add_kc_penalty(data, work, kc_ridge)
    allowed = before + load(state, _SLOPE) * length * 1e-4 + (before + 1.0) * _LOSS_ROUNDING
    improved = running & (loss <= allowed)

    complete_blocks(data, work, kc_ridge, damping)
    settled = find_step(data, structure, pattern, work, improved)
    slope, largest = spread(0.0), spread(0.0)
    for j in range(len(step)):
        slope += load(gradient, j) * load(step, j)
        change = absolute(load(step, j))
        largest = maximum(largest, change * load(reach, j) if j < len(reach) else change)
    small = (largest < tolerance) | (absolute(slope) < _NEGLIGIBLE_GAIN)
    finished = improved & settled & small & (damping <= _FIRST_DAMPING)

    # More damping makes the system more nearly diagonal, and there the active set cannot go wrong.
    descends = slope < 0.0
    troubled = improved & (ALL_LANES ^ (settled & (descends | small)))
    eased = where(improved, maximum(damping * 0.03, _LEAST_DAMPING), damping)
    store(state, _DAMPING, where(troubled, minimum(maximum(damping * 100.0, 1e-4), 1e4), eased))
    # A last step goes unchecked, so it is taken only if it is short.
    worth_taking = descends & (~finished | (largest < tolerance + _SHORT_STEP))
    length = where(improved, where(worth_taking, 1.0, 0.0), where(running, length * 0.3, length))
    store(state, _LENGTH, length)
    store(state, _LOSS, where(improved, loss, before))
    store(state, _SLOPE, where(improved, slope * length, load(state, _SLOPE)))
    stretch = maximum(load(state, _STRETCH) * where(improved, 1.0, 0.6), 1.0)
    store(state, _STRETCH, stretch)
    if may_stretch:
        _stretch_runaways(data, work, where(finished, 1.0, stretch))
    for j in range(len(step)):
        store(accepted, j, where(improved, load(trial, j), load(accepted, j)))
        store(direction, j, where(improved, load(step, j), load(direction, j)))
        store(trial, j, load(accepted, j) + length * load(direction, j))
    return running & ~finished
