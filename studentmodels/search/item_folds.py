"""The search inside one item fold, which never sees the outcomes of the steps that it then predicts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.schemes import HoldOut
from studentmodels.models.logistic.family import AFM, FOLD_KC_RIDGE, FOLD_TOLERANCE
from studentmodels.search.greedy import Greedy
from studentmodels.search.partitions import Partition
from studentmodels.solver import Fit, Observations, Solver
from studentmodels.support.grouping import Integers


class FoldSearch:
    def __init__(self, whole: Greedy, hold_out: HoldOut, fold: int, check: Callable[[], Any]) -> None:
        held = ~hold_out.training(fold)
        self.test_rows, space = np.flatnonzero(held), whole.space.hiding(held)
        self.search = Greedy(space, whole.criterion, whole.order, *space.fit_start(check))
        self._fits: list[Fit] = []
        """One for each partition of the path, under the penalty that the leaderboard's folds have."""
        self._fit_latest(check)

    def advance(self, check: Callable[[], Any]) -> None:
        if self.search.advance(check):
            self._fit_latest(check)

    def predict(self, moves: int) -> tuple[NDArray[np.float64], int]:
        """The held-out rows' chances after up to this many moves, and how many of them had a trained KC."""
        space, path = self.search.space, self.search.path
        moves = min(moves, len(self._fits) - 1)
        data = self.search.data if moves == len(path) - 1 else space.count(path[moves].kcs)
        design, fit = replace(space.design, data=data), self._fits[moves]
        trained = len(self.test_rows) - _untrained_rows(data, fit.trained, self.test_rows)
        return AFM.read(fit, design, space.training).predict(design, self.test_rows, False), trained

    def made(self, move: Partition, among_first: int) -> bool:
        """Whether this fold made nearly the same split or merge as `move`, among its first moves."""
        seen = self.search.space.tags != 0
        ours = [side[seen[side]] for side in move.sides]
        return any(
            _are_alike(ours, each.sides) or _are_alike(ours[::-1], each.sides)
            for each in self.search.path[1 : among_first + 1]
            if each.is_split == move.is_split
        )

    def _fit_latest(self, check: Callable[[], Any]) -> None:
        self._fits += Solver(self.search.data).fit(
            [self.search.space.training],
            kc_ridge=FOLD_KC_RIDGE,
            tolerance=FOLD_TOLERANCE,
            start=self.search.path[-1].parameters,
            between_steps=check,
        )


def _untrained_rows(data: Observations, trained: NDArray[np.bool_], rows: Integers) -> int:
    so_far = np.append(0, np.cumsum(trained[data.set_kcs]))
    return int(np.count_nonzero(np.diff(so_far[data.set_starts])[data.row_sets[rows]] == 0))


def _are_alike(ours: list[Integers], theirs: tuple[Integers, Integers]) -> bool:
    """Whether two moves divide the steps in nearly the same way.

    Each of their two sides must hold at least half of our matching side, and no step that we put only on the
    other side.
    """
    return all(
        0 < len(side) <= 2 * np.isin(side, their_side).sum()
        and not np.isin(np.setdiff1d(other, side), np.setdiff1d(their_side, their_other)).any()
        for side, other, their_side, their_other in (
            (*ours, *theirs),
            (*ours[::-1], *theirs[::-1]),
        )
    )
