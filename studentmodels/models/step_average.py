"""Each step's own success rate: the line that any student model should beat."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask, Tables, Traits, Work
from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Answer, Course, Moment, OnlineStudent, Task
from studentmodels.support.grouping import ALL, Integers, Selection


@dataclass(frozen=True, eq=False)
class StepRates:
    rates: NDArray[np.float64]
    overall: float

    def predict(self, data: Design, rows: Integers, adapt: bool) -> NDArray[np.float64]:
        return self._chances().take(data.step.take(rows))

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        anyone = _AnyStudent(self._chances())
        return lambda: anyone

    def _chances(self) -> NDArray[np.float64]:
        return np.where(np.isnan(self.rates), self.overall, self.rates)

    def tables(self) -> Tables:
        return {"steps": {"success_rate": self.rates}, "overall": {"success_rate": np.array([self.overall])}}

    def describe(self) -> str:
        return (
            "We predicted each answer by its step's success rate in the training rows, smoothed with one "
            "more row at the overall rate. This uses no KCs and nothing about the student."
        )


@dataclass(frozen=True, eq=False)
class _AnyStudent:
    chances: NDArray[np.float64]

    def predict(self, task: Task, moment: Moment) -> float:
        return float(self.chances[task.step])

    def observe(self, task: Task, answer: Answer) -> None:
        """No answer changes a step's rate."""


@dataclass(frozen=True)
class StepAverage:
    name: str = "step_average"
    traits: Traits = Traits(label="Step average", title="Each step's success rate", kcs="unused", cost=0.2)  # noqa: RUF009

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> Iterator[StepRates]:
        # A fold holds out few rows, so it is quicker to count those and take them from the whole.
        whole = _tally(data, ALL)
        for done, training in enumerate(trainings):
            work.progress(done / len(trainings))
            failures, successes = (whole - _tally(data, np.flatnonzero(~training))).T
            rows = failures + successes
            overall = successes.sum() / rows.sum()
            yield StepRates(np.where(rows > 0, (successes + overall) / (rows + 1), np.nan), overall)

    def load(self, tables: Tables) -> StepRates:
        return StepRates(tables["steps"]["success_rate"], tables["overall"]["success_rate"].item())


STEP_AVERAGE = StepAverage()


def _tally(data: Design, rows: Selection) -> Integers:
    """Each step's failures and successes."""
    keys = 2 * data.step[rows] + data.correct[rows]
    return np.bincount(keys, minlength=2 * len(data.log.steps)).reshape(-1, 2)
