"""Fits to subsets of the same rows, dealt out to batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from itertools import chain, islice

import numpy as np

from studentmodels.solver.batch import Batch, Fit, Goal, Parameters, Subset, Task
from studentmodels.solver.guess import first_guess
from studentmodels.solver.lanes import WIDTH
from studentmodels.solver.newton import newton_step
from studentmodels.solver.preconditioner import plan_factor
from studentmodels.solver.structure import Observations, find_pairs, group_by_set
from studentmodels.solver.workspace import Precision, Workspace, WorkspaceSize

MOST_STEPS = 3000  # On the very edge of separation, a fit can still be gaining after a thousand.
ROWS_WORTH_SINGLES = 4000
"""Fewer gain too little from single precision to pay for compiling its kernel."""

_MOST_SINGLE_STEPS = 30
_LONGEST_SINGLE_SUM = 16_384  # Of one student's rows. The rounding of a longer one would slow the fit.
_BYTES_AT_ONCE = 2_500_000_000  # For the batches of one model that run side by side.
_SHARED_START, _START_TOLERANCE = -1, 0.15


class Solver:
    """Fits a logistic model with an effect for each student and a few coefficients for each KC."""

    def __init__(self, data: Observations, student_ridge: float = 1.0, whole_hessian: bool = False) -> None:
        """With `whole_hessian`, a survey finds the block of every pair of KCs, whatever that costs."""
        self.data = data
        self.student_ridge = student_ridge
        self.rows = rows = group_by_set(data)
        self.pairs = pairs = find_pairs(rows, whole_hessian)
        self.pattern = plan_factor(rows, pairs)
        self.size = WorkspaceSize(
            students=len(data.student_starts) - 1,
            kcs=data.kcs,
            width=len(data.bounded),
            rows=len(data.correct),
            largest_set=int(np.diff(data.set_starts).max(initial=0)),
            cell_values=int(rows.value_starts[-1]),
            pairs=len(pairs.later),
            pairs_are_left_out=pairs.are_left_out,
            factor=len(self.pattern.columns),
        )

    def fit(
        self,
        subsets: Sequence[Subset],
        *,
        kc_ridge: float,
        tolerance: float,
        start: Parameters | None = None,
        between_steps: Callable[[], None] = lambda: None,
    ) -> list[Fit]:
        """A fit for each subset of the rows, all with one `Goal` and from one start."""
        fits: dict[int, Fit] = {}
        point, goal = self._guess() if start is None else start, Goal(kc_ridge, tolerance)
        tasks = (Task(number, subset, goal, point) for number, subset in enumerate(subsets))
        self._batch(np.float64, fits, between_steps).run(tasks)
        return [fits[number] for number in range(len(subsets))]

    def fit_folds(
        self,
        subsets: Sequence[Subset],
        goals: Sequence[Goal],
        pool: Executor,
        progress: Callable[[float], None],
    ) -> list[Fit]:
        """For subsets that each have most of the rows, so that a rough fit to all rows is a good start.

        The first is fitted in double precision. The others need a penalty on the KCs and a tolerance far
        above the rounding of singles. The threads of `pool` change no figure.
        """
        fits: dict[int, Fit] = {}
        start, precision = self._guess(), self._fold_precision(len(subsets))
        # Lanes idle while the last fits end, so the quickest come last. They are the folds of students.
        numbers = [0, *range(len(subsets) - 1, 0, -1)]

        def tasks(chosen: Iterable[int]) -> Iterator[Task]:
            return (Task(number, subsets[number], goals[number], start) for number in chosen)

        def new_batch(precision: Precision) -> Batch:
            return self._batch(precision, fits, lambda: progress(len(fits) / (len(subsets) + 2)))

        def run_new_batch(precision: Precision, chosen: Iterator[int]) -> None:
            for first in chosen:  # Without one, it needs no memory.
                new_batch(precision).run(tasks(chain([first], chosen)))

        if len(subsets) > WIDTH:
            # It has the folds' penalty, so that KCs with no finite estimate are not far away.
            rough = goals[-1]._replace(tolerance=_START_TOLERANCE)
            waiting, batch = iter(numbers[WIDTH:]), new_batch(precision)
            batch.take(Task(_SHARED_START, np.ones(self.size.rows, np.bool_), rough, start))
            batch.run(tasks(islice(waiting, WIDTH - 1)), until=_SHARED_START)
            start = fits[_SHARED_START].parameters
            others = min(len(subsets) // WIDTH, _BYTES_AT_ONCE // self.size.nbytes(np.float64)) - 1
            jobs = [pool.submit(run_new_batch, np.float64, iter(numbers[:WIDTH]))] if others > 0 else []
            # The threads share `waiting`, so a batch that finds no thread in time finds nothing left to do.
            jobs += [pool.submit(batch.run, tasks(waiting))]
            jobs += [pool.submit(run_new_batch, precision, waiting) for _ in range(others - 1)]
            for job in jobs:
                job.result()
            del batch  # Its memory may be needed.
            for number in numbers[WIDTH:]:
                if precision is np.float32 and not fits[number].converged:
                    del fits[number]
        # What is left found no room beside the others, stalled in single precision, or is all there is.
        run_new_batch(np.float64, iter([number for number in numbers if number not in fits]))
        return [fits[number] for number in range(len(subsets))]

    def survey(self, points: Sequence[Parameters], subsets: Sequence[Subset]) -> Workspace:
        """The gradient and Hessian of each subset at its point, with no penalty on the KCs."""
        batch = self._batch(np.float64, {}, lambda: None)
        for number, (point, subset) in enumerate(zip(points, subsets, strict=True)):
            batch.take(Task(number, subset, Goal(0.0, 0.0), point))
        batch.work.search_state[:] = 0  # No damping.
        self._step(batch.work, 0, 0)
        return batch.work

    def _guess(self) -> Parameters:
        return first_guess(self.data, self.rows, self.student_ridge)

    def _fold_precision(self, fits: int) -> Precision:
        is_worth_it = fits > 2 * WIDTH and self.size.rows >= ROWS_WORTH_SINGLES
        is_safe = np.diff(self.data.student_starts).max() <= _LONGEST_SINGLE_SUM
        return np.float32 if is_worth_it and is_safe else np.float64

    def _batch(self, precision: Precision, fits: dict[int, Fit], between_steps: Callable[[], None]) -> Batch:
        def take_step(work: Workspace, running: int, may_stretch: int) -> int:
            between_steps()
            return self._step(work, running, may_stretch)

        most_steps = _MOST_SINGLE_STEPS if precision is np.float32 else MOST_STEPS
        return Batch(self.size.allocate(precision), take_step, most_steps, fits)

    def _step(self, work: Workspace, running: int, may_stretch: int) -> int:
        return newton_step(
            self.rows, self.pairs, self.pattern, work, self.student_ridge, running, may_stretch
        )
