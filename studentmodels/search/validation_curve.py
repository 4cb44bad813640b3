"""A greedy search and its repeats in the item folds, which give the RMSE on unseen steps after each move."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, wait
from dataclasses import astuple
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.schemes import HoldOut
from studentmodels.ranking.uncertainty import paired_difference
from studentmodels.search.clock import SECONDS_BETWEEN_ASKING, Clock
from studentmodels.search.greedy import Greedy
from studentmodels.search.item_folds import FoldSearch
from studentmodels.search.results import CurvePoint

Value = TypeVar("Value")

ENOUGH_OF_THE_GAIN = 0.9
"""The lowest point of a curve is partly luck, so the first point with this share of its gain is kept."""

_PATIENCE = 7
"""The search ends after this many further moves bring no better point to keep."""


class ValidationCurve:
    """The search of all rows and those of the folds move in step, so a short budget still gives a curve."""

    def __init__(self, whole: Greedy, hold_out: HoldOut, seed: int, clock: Clock, pool: Executor) -> None:
        self.whole = whole
        self.hold_out = hold_out
        self.seed = seed
        self.clock = clock
        self.pool = pool
        self.folds: list[FoldSearch] = []
        self.points: list[CurvePoint] = []
        self._start_errors: NDArray[np.float64] | None = None

    def grow(self) -> Iterator[None]:
        """Yields after each move. Raises `OutOfTimeError`, and then keeps the points that it has."""
        check = self.clock.check
        self.folds = self._side_by_side(
            partial(FoldSearch, self.whole, self.hold_out, fold, check) for fold in self.hold_out.folds
        )
        self._add_point()
        while self._idle_moves() < _PATIENCE and self.whole.advance(check):
            self._side_by_side(partial(fold.advance, check) for fold in self.folds)
            self._add_point()
            yield

    def predict(self, moves: int) -> tuple[NDArray[np.float64], int]:
        """Each row's chance by the fold that held it out, and how many rows had a trained KC there."""
        predicted, trained = np.empty(len(self.whole.space.design)), 0
        for fold in self.folds:
            predicted[fold.test_rows], count = fold.predict(moves)
            trained += count
        return predicted, trained

    def _add_point(self) -> None:
        space, moves = self.whole.space, len(self.points)
        squared = np.square(self.predict(moves)[0] - space.design.data.correct)
        errors = np.bincount(space.row_steps, squared, len(space.step_rows)).astype(np.float64)
        if self._start_errors is None:
            self._start_errors = errors
        fall = paired_difference(self._start_errors, errors, space.step_rows, seed=self.seed)
        assert fall, "The caller has checked that there are enough steps."
        self.points.append(CurvePoint(moves, float(np.sqrt(squared.mean())), *astuple(fall)))

    def _idle_moves(self) -> int:
        enough = ENOUGH_OF_THE_GAIN * max(point.gain for point in self.points)
        return self.points[-1].moves - next(point.moves for point in self.points if point.gain >= enough)

    def _side_by_side(self, tasks: Iterable[Callable[[], Value]]) -> list[Value]:
        futures = [self.pool.submit(task) for task in tasks]
        # Only this thread may report progress and ask whether to stop.
        while wait(futures, SECONDS_BETWEEN_ASKING).not_done:
            self.clock.has_time()
        return [future.result() for future in futures]
