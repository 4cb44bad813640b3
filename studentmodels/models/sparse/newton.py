"""Newton's method with a backtracking line search, for up to eight sets of training rows at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask
from studentmodels.models.sparse import blocks
from studentmodels.models.sparse.layout import Layout
from studentmodels.models.sparse.passes import (
    AT_ONCE,
    Derivatives,
    add_tangled_product,
    complete_step_changes,
    differentiate,
)
from studentmodels.solver.lanes import WIDTH, LaneArray, lane_arrays

MOST_STEPS = 100

_MOST_ITERATIONS = 500
_ROUGH_SHARE, _FINE_SHARE = 3e-3, 1e-4  # Of the gain, the most that the residual may still promise.
_FAR = 0.1
_NEGLIGIBLE_GAIN = 1e-18
_LOSS_ROUNDING = 1e-11


class Point(NamedTuple):
    intercepts: NDArray[np.float64]
    """By step."""
    coefficients: NDArray[np.float64]
    """KCs by columns. Every KC has the same shared ones."""

    @property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.coefficients[0, -1]))


class Solution(NamedTuple):
    point: Point
    trained_steps: Mask
    trained_kcs: Mask
    loss: float
    """Minus the penalised log-likelihood."""
    converged: bool


class Batch:
    """Fits that share each pass over the rows. None depends on the others, to the last digit."""

    def __init__(
        self, layout: Layout, kcs: int, own: int, trainings: Sequence[Mask], tick: Callable[[], None]
    ) -> None:
        """A KC's first `own` columns are its own. `tick` is called before each pass."""
        self.layout, self.kcs, self.own, self.tick = layout, kcs, own, tick
        self.width = width = len(layout.columns)
        bits = np.zeros(len(layout.order), np.uint8)
        for lane, training in enumerate(trainings):
            bits |= training.view(np.uint8) * np.uint8(1 << lane)
        self.training = bits.take(layout.order)
        # The copies of a shared slope divide its penalty. The last column, the overall intercept, has none.
        self.ridge = np.array([1.0] * own + [1 / kcs] * (width - own - 1) + [0.0])
        self.is_tangled = len(layout.tangled) > 0
        steps, size = len(layout.row_starts) - 1, width * (width + 1) // 2
        all_blocks, longest = (
            (kcs * size, kcs * size * self.is_tangled),
            int(np.diff(layout.row_starts).max()),
        )
        self.found = Derivatives._make(
            (
                *lane_arrays(1, kcs * width, *all_blocks, steps, steps, longest, size),
                *lane_arrays(len(layout.cell_kcs) * width, len(bits), dtype=np.float32),
                np.empty(AT_ONCE * width),
            )
        )

    def fit(self, starts: Sequence[Point], tolerances: Sequence[float]) -> list[Solution]:
        """Each fit ends by taking a step that moves no parameter by more than its tolerance.

        The error that remains is far smaller than that step. An infinite start is taken to fit perfectly.
        """
        steps, size = len(self.found.step_changes), len(self.found.gradient)
        trial, direction = lane_arrays(steps + size, steps + size)
        running, tolerance = np.zeros(WIDTH, np.bool_), np.resize(tolerances, WIDTH)
        for lane, start in enumerate(starts):
            if start.is_finite:
                running[lane], trial[:, lane] = True, np.append(start.intercepts, start.coefficients)
        best, slope, length = np.where(running, np.inf, 0.0), np.zeros(WIDTH), np.zeros(WIDTH)
        for _ in range(MOST_STEPS):
            if not running.any():
                break
            self.tick()
            loss = self._differentiate(trial[:steps], trial[steps:])
            improved = running & (loss <= best + 1e-4 * length * slope + (best + 1) * _LOSS_ROUNDING)
            new_slope, settled = self._find_direction(improved, direction)
            best, slope = np.where(improved, loss, best), np.where(improved, new_slope, slope)
            # Where the loss rose, the trial goes back most of the way that it came.
            move = np.where(improved, 1.0, -0.7 * length) * running
            length = np.where(improved, 1.0, length + move)
            trial += direction * move
            running &= ~(improved & settled & (np.abs(direction) < tolerance).all(axis=0))
        trial -= direction * (length * running)
        # No pass follows the last step: the quadratic model gives its gain.
        losses, (trained_steps, trained_kcs) = best + slope / 2 * ~running, self._trained()
        return [
            Solution(
                Point(trial[:steps, lane].copy(), trial[steps:, lane].reshape(self.kcs, -1).copy())
                if start.is_finite
                else start,
                trained_steps >> lane & 1 > 0,
                trained_kcs >> lane & 1 > 0,
                float(losses[lane]),
                not running[lane],
            )
            for lane, start in enumerate(starts)
        ]

    def _differentiate(self, intercepts: LaneArray, coefficients: LaneArray) -> NDArray[np.float64]:
        found, columns = self.found, np.arange(self.width)
        found.gradient[:] = coefficients * np.tile(self.ridge, self.kcs)[:, None]
        penalty = _dot(found.gradient, coefficients) / 2
        found.exact_blocks[:], found.rough_blocks[:] = 0, 0
        found.exact_blocks.reshape(self.kcs, -1, WIDTH)[:, columns * (columns + 3) // 2] = self.ridge[:, None]
        differentiate(self.layout, self.training, intercepts, coefficients, found)
        return found.loss[0] + penalty

    def _find_direction(self, lanes: Mask, direction: LaneArray) -> tuple[NDArray[np.float64], Mask]:
        """Writes it in these lanes. Returns the loss's slope along it, and where it is accurate enough."""
        found, shape = self.found, (self.kcs, self.width, self.own)
        if self.is_tangled:
            found.rough_blocks[:] += found.exact_blocks
            blocks.factorise(found.rough_blocks, *shape)
            change, settled = self._conjugate_gradients(lanes)
        else:
            blocks.factorise(found.exact_blocks, *shape)
            change, settled = -found.gradient, lanes
            blocks.solve(found.exact_blocks, *shape, change)
        slope = _dot(found.gradient, change) - _dot(
            found.step_changes / found.step_variances, found.step_changes
        )
        complete_step_changes(self.layout, found, change)
        np.copyto(direction[: -len(change)], found.step_changes, where=lanes)
        np.copyto(direction[-len(change) :], change, where=lanes)
        return slope, settled

    def _conjugate_gradients(self, lanes: Mask) -> tuple[LaneArray, Mask]:
        """Solves Newton's equations for the coefficients, with the factored blocks as preconditioner."""
        found = self.found
        change, residual, guess, search, product = lane_arrays(*[len(found.gradient)] * 5)
        residual -= found.gradient
        size, gain = np.ones(WIDTH), np.zeros(WIDTH)
        for _ in range(_MOST_ITERATIONS):
            guess[:] = residual
            blocks.solve(found.rough_blocks, self.kcs, self.width, self.own, guess)
            size, before = _dot(residual, guess), size
            # Far from the optimum, a rough direction is as good as an exact one.
            share = np.where(gain > _FAR, _ROUGH_SHARE, _FINE_SHARE)
            lanes = lanes & (size > share * gain + _NEGLIGIBLE_GAIN)
            if not lanes.any():
                break
            self.tick()
            search *= _ratio(size, before, lanes)
            search += guess
            product[:] = 0
            blocks.add_product(found.exact_blocks, self.kcs, self.width, search, product)
            add_tangled_product(self.layout, found, search, product)
            length = _ratio(size, _dot(search, product), lanes)
            change += search * length
            residual -= product * length
            gain += size * length
        return change, ~lanes

    def _trained(self) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """By step and by KC, a bit for each lane in which it has a training row."""
        layout, cells = self.layout, np.diff(self.layout.cell_starts)
        by_cell = np.bitwise_or.reduceat(self.training.take(layout.entry_rows), layout.entry_starts[:-1])
        by_step, by_kc = np.zeros(len(cells), np.uint8), np.zeros(self.kcs, np.uint8)
        np.bitwise_or.at(by_step, np.repeat(np.arange(len(cells)), cells), by_cell)
        np.bitwise_or.at(by_kc, layout.cell_kcs, by_cell)
        return by_step, by_kc


def _dot(left: LaneArray, right: LaneArray) -> NDArray[np.float64]:
    return np.einsum("il,il->l", left, right)


def _ratio(above: NDArray[np.float64], below: NDArray[np.float64], lanes: Mask) -> NDArray[np.float64]:
    return np.divide(above, below, out=np.zeros(WIDTH), where=lanes & (below > 0))
