"""How a fit follows one new student, an answer at a time. `check_student_model` tests these promises."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import add
from typing import NamedTuple, Protocol, runtime_checkable

import pyarrow as pa

from studentmodels.data.log import Outcome
from studentmodels.fitting.design import Counts, increments_of

DETAILS = ("duration", "first_duration", "incorrects", "hints", "corrects", "skipped")
"""The optional columns of a log that an answer may bring, besides its times."""


class Task(NamedTuple):
    """A step with its KCs, as positions in a course. Both are always in range."""

    step: int
    kcs: tuple[int, ...]
    """Ascending, and never empty. As in a `Design`, every step has KC 0 if there is no KC model."""


class Moment(NamedTuple):
    """A row's times, in seconds since 1970. NaN if not known."""

    time: float
    start_time: float


class Answer(NamedTuple):
    outcome: Outcome
    """Correct, incorrect or a hint."""
    moment: Moment
    details: Mapping[str, float]
    """Those of `DETAILS` that are known. None is negative."""

    @property
    def correct(self) -> bool:
        return self.outcome is Outcome.CORRECT


@dataclass(frozen=True, eq=False)
class Course:
    """What a fit may know of its log once the rows are gone.

    The last step, and the last KC of a KC model, stand for all that the log lacked. The fit's tables
    have a row of NaN for each, so they need no code of their own.
    """

    steps: pa.Table
    """`hierarchy`, `problem`, `name` and `levels`, as in `Log.steps`."""
    kcs: int
    has_kc_model: bool
    columns: tuple[str, ...]
    """Those of the traits' `columns` that the log had."""


class OnlineStudent(Protocol):
    """One student's state. No method takes longer as the history grows.

    It may also have `study(task)`, to hear of study rows, and `mastery(kc)`, if the model has its own
    chance that a KC is known.
    """

    def predict(self, task: Task, moment: Moment) -> float:
        """What `Fitted.predict` with `adapt` gives for such a next row, by the same code. Changes nothing."""

    def observe(self, task: Task, answer: Answer) -> None:
        """Takes in the next row, whether or not it was predicted."""


@runtime_checkable
class OnlineFit(Protocol):
    """A fit that can be taken away.

    It may also have `for_new_students()`, which gives the fit without what serves only its own students.
    The table `students`, and each table with a column `student`, are emptied in any case.
    """

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        """Prepares what all students share, and gives the function that starts one.

        The tables may come from anyone's file. They are known to be one-dimensional numbers, with a row
        for each KC or step in `kcs` and `steps`, and valid positions in columns `kc` and `step`. If anything
        else could take a kernel out of bounds or into an endless loop, this or `load` must raise
        `ValueError`. A missing table or column may raise `KeyError`.
        """


class Tally:
    """One student's counts of earlier rows by KC, as `Design.counting` has them."""

    def __init__(self, counts: Counts) -> None:
        self._increments, self._zeros = increments_of(counts).tolist(), [0] * len(counts)
        self._by_kc: dict[int, list[int]] = {}

    def counts(self, task: Task) -> list[int]:
        """Those of each of its KCs, end to end."""
        return [count for kc in task.kcs for count in self._by_kc.get(kc, self._zeros)]

    def add(self, task: Task, outcome: Outcome) -> None:
        for kc in task.kcs:
            self._by_kc[kc] = [*map(add, self._by_kc.get(kc, self._zeros), self._increments[outcome])]
