"""Eight fits that share each sweep. None depends on the others, to the last digit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.lanes import WIDTH, LaneArray
from studentmodels.solver.newton import LOSS, SLOPE, begin_search
from studentmodels.solver.workspace import Workspace
from studentmodels.support.checkpoints import checkpoint
from studentmodels.support.compiled import kernel

Subset = NDArray[np.bool_]
Parameters = NDArray[np.float64]


class Goal(NamedTuple):
    """A fit ends by taking a step that moves no parameter by more than `tolerance` logits.

    Convergence is quadratic, so the error that remains is far smaller.
    """

    kc_ridge: float
    tolerance: float


@dataclass(frozen=True, eq=False)
class Fit:
    parameters: Parameters
    """KC coefficients, then proficiencies."""
    trained: NDArray[np.bool_]
    """Which KCs had a training row."""
    loss: float
    """Minus the penalised log-likelihood."""
    converged: bool
    steps: int


class Task(NamedTuple):
    number: int
    subset: Subset
    goal: Goal
    start: Parameters


@dataclass
class _Lane:
    number: int
    is_unpenalised: bool
    steps: int = 0


class Batch:
    """As soon as one fit ends, it goes into `fits` under its task's number, and the next takes its lane."""

    def __init__(
        self,
        work: Workspace,
        take_step: Callable[[Workspace, int, int], int],
        most_steps: int,
        fits: dict[int, Fit],
    ) -> None:
        """`take_step` has the last arguments and the result of `newton_step`."""
        self.work, self._take_step, self._most_steps, self._fits = work, take_step, most_steps, fits
        self._lanes: dict[int, _Lane] = {}
        self._free = list(range(WIDTH))

    def run(self, tasks: Iterable[Task], until: int | None = None) -> None:
        """Until the task of this number is done, or else until all are."""
        waiting = iter(tasks)
        while until not in self._fits:
            for task in islice(waiting, len(self._free)):
                self.take(task)
            if not self._lanes:
                return
            self._step()

    def take(self, task: Task) -> None:
        lane, work = self._free.pop(0), self.work
        self._lanes[lane] = _Lane(task.number, task.goal.kc_ridge == 0)
        _enter(work.training, task.subset.view(np.uint8), work.trial, task.start, lane)
        begin_search(work, lane, *task.goal)

    def _step(self) -> None:
        checkpoint()
        running = may_stretch = 0
        for at, lane in self._lanes.items():
            running |= 1 << at
            # A plain step in between mends what stretching has overshot.
            may_stretch |= (lane.is_unpenalised and lane.steps % 2) << at
        running = self._take_step(self.work, running, may_stretch)
        for at, lane in list(self._lanes.items()):
            lane.steps += 1
            converged = not running >> at & 1
            if converged or lane.steps == self._most_steps:
                self._fits[lane.number] = self._read(at, converged, self._lanes.pop(at).steps)
                self._free.append(at)

    def _read(self, lane: int, converged: bool, steps: int) -> Fit:
        work = self.work
        point, loss = work.trial if converged else work.accepted, work.search_state.item(LOSS, lane)
        # No sweep follows the last step: the quadratic model gives its gain.
        loss += work.search_state.item(SLOPE, lane) / 2 if converged else 0
        fit = Fit(np.empty(len(point)), np.empty(len(work.trained), np.bool_), loss, converged, steps)
        _leave(point, fit.parameters, work.trained, fit.trained, lane)
        return fit


@kernel
def _enter(
    training: NDArray[np.uint8], subset: NDArray[np.uint8], trial: LaneArray, start: Parameters, lane: int
) -> None:
    own = np.uint8(1 << lane)
    for row in range(len(training)):
        training[row] = training[row] | own if subset[row] else training[row] & ~own
    for j in range(len(start)):
        trial[j, lane] = start[j]


@kernel
def _leave(
    point: LaneArray, parameters: Parameters, masks: NDArray[np.uint8], trained: Subset, lane: int
) -> None:
    for j in range(len(parameters)):
        parameters[j] = point[j, lane]
    for kc in range(len(trained)):
        trained[kc] = masks[kc] >> lane & 1
