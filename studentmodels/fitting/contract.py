"""What a student model is. `check_student_model` tests that one keeps these promises."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.design import Design
from studentmodels.support.grouping import Integers
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.threads import thread_pool

Mask = NDArray[np.bool_]
Table = Mapping[str, NDArray[Any]]
Tables = Mapping[str, Table]
"""A fit's parameters: columns of numbers, by table and column name.

The tables `kcs`, `steps` and `students` have a row for each of the data's, with NaN where the fit knows
nothing. In any other table, a column `kc`, `step` or `student` holds positions among those.
"""


@dataclass(frozen=True, kw_only=True)
class Traits:
    label: str
    """A short name for people, such as “AFM”."""
    title: str = ""
    """The name in full, or a few words on what it is."""
    kcs: Literal["needed", "optional", "unused"] = "needed"
    uses_outcomes: bool = False
    """Whether a student's earlier outcomes are among its inputs. Few schemes can score such a model."""
    learns_online: bool = False
    """Whether a student's parameters move with each answer, so that the last ones describe no earlier row."""
    likelihood: Literal["penalised", "marginal", "sequential"] | None = None
    """If it has one, so has its full fit. AIC and BIC compare only models of one kind."""
    columns: tuple[str, ...] = ()
    """The optional columns of a log that it reads."""
    needs_times: bool = False
    on_request: bool = False
    """Whether it is a variant that “Compare student models” leaves out."""
    citation: str = ""
    """A sentence for its methods paragraph."""
    cost: float = 1.0
    """The time that it takes with all its folds, where AFM's is 1."""

    def objection(self, columns: Collection[str]) -> str:
        """Why it cannot be fitted to a log with these columns. Empty if it can."""
        lacks_times = self.needs_times and "time" not in columns
        return f"{self.label} needs the time of each answer, and this log has none." * lacks_times


@dataclass(frozen=True)
class Work:
    """What a fit may use: threads, and a callback that it should call often."""

    pool: Executor = field(default_factory=lambda: thread_pool(1))
    progress: Progress = ignore_progress


class Likelihood(NamedTuple):
    value: float
    parameters: int
    plain: float
    """The value without any penalty."""
    caveat: str = ""
    """Why no AIC or BIC can be made from it, if none can."""


class Bar(NamedTuple):
    label: str
    value: float
    low: float | None = None
    high: float | None = None
    """With `low`, a 95% interval."""
    students: int | None = None
    """That it rests on, if not all. Readers who may not see small groups are not shown a bar of few."""


class Exhibit(NamedTuple):
    """Something that a fit shows, as a chart and a few sentences on its run's page."""

    title: str
    text: str
    """It must say nothing of any group smaller than `students`. With no bars, it says why there are none."""
    kind: Literal["bars", "histogram", "intervals"] = "bars"
    """Intervals are separate estimates. Other bars may be parts of a whole, which subtraction reveals."""
    label_title: str = ""
    value_title: str = ""
    bars: Sequence[Bar] = ()
    students: int | None = None
    """That it rests on, if not all. If they are few, some readers get neither its text nor its bars."""


class Fitted(Protocol):
    """It has a `likelihood` if the traits say so, and may have `converged`, `exhibits` and `row_names`.

    If it is an `OnlineFit` too, it can be saved as a file and follow a student one answer at a time.
    """

    def predict(self, data: Design, rows: Integers, adapt: bool) -> NDArray[np.float64]:
        """The chance of success in each of these rows of the data, which are in ascending order.

        A student has the fitted parameters, or those of a typical student if the fit never saw them. With
        `adapt`, each starts as a typical student, and the model learns from their earlier `rows`.
        No prediction may depend on its own outcome, a later one, or another student's.
        """

    def tables(self) -> Tables: ...

    def describe(self) -> str:
        """What was fitted and how, for the methods paragraph."""


class StudentModel(Protocol):
    """It may have `predict_together`, as `Logistic` does, to predict all of a scheme's folds in one pass."""

    @property
    def name(self) -> str:
        """What `statistical_model` calls it, in lower case."""

    @property
    def traits(self) -> Traits: ...

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> Iterable[Fitted]:
        """A fit to each choice of the data's rows. If the first has every row, it is the full fit."""

    def load(self, tables: Tables) -> Fitted:
        """The fit that gave these tables."""
