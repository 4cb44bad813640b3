"""The ways to hold rows out. Boards, searches and Elo studies all take their training rows from here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Log
from studentmodels.data.small_groups import FEWEST_SHOWN
from studentmodels.errors import InputError
from studentmodels.fitting.contract import Mask, Traits
from studentmodels.fitting.design import Design
from studentmodels.fitting.folds import (
    FOLDS,
    HELD_OUT_SHARE,
    NEVER_HELD_OUT,
    Folds,
    deal_folds,
    last_rows,
    shuffled,
)
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import count_distinct
from studentmodels.support.wording import quoted

LEAKING_SCHEME = "Under this scheme, held-out outcomes would leak into the training rows' counts."
USES_OUTCOMES = (
    "Next-answer figures compare student models fairly. Under the student scheme, a model that uses a "
    "held-out student's earlier outcomes knows more than one that does not."
)
_LAST_ROWS = "last rows"


@dataclass(frozen=True)
class Scheme:
    name: str
    label: str
    held_out: str
    """What it holds out, in the plural. Schemes that hold out the same share their fits."""
    scored_on: str
    """Completes “RMSE on …”."""
    resamples: Literal["students", "steps"] = "students"
    """What its intervals speak of other ones of."""
    keeps_order: bool = False
    """Whether no student's training row follows a held-out row of theirs."""
    adapts: bool = False
    """Whether a held-out student's parameters are learned from their earlier answers."""

    def allows(self, traits: Traits) -> bool:
        return self.keeps_order or not traits.uses_outcomes

    def deal(self, log: Log, seed: int) -> Folds:
        return last_rows(log) if self.held_out == _LAST_ROWS else deal_folds(log, seed)[self.held_out]

    def hold_out(self, design: Design, seed: int) -> "HoldOut":
        key = "hold-out", self.held_out, seed
        return design.derived(key, lambda: HoldOut(self.held_out, self.deal(design.log, seed), design))


STUDENT = Scheme("student", "Student", "students", "students that the fit has not seen", keeps_order=True)
UNSEEN_STEPS = Scheme(
    "item", "Item (unseen steps)", "steps", "steps that the fit has seen from no student", resamples="steps"
)
UNSTRATIFIED = Scheme(
    "unstratified", "Unstratified", "observations", "single observations held out at random"
)
STUDENT_STEP = Scheme(
    "student_step",
    "Item (as DataShop)",
    "pairs of student and step",
    "one student's visits to a step that the fit saw others try",
)
NEXT_ANSWER = Scheme(
    "next_answer",
    "Next answer",
    "students",
    "a new student's answers, each predicted from that student's earlier ones",
    keeps_order=True,
    adapts=True,
)
FUTURE = Scheme(
    "future",
    "Future",
    _LAST_ROWS,
    "the last 30% of each student's answers, after a fit to the rest",
    keeps_order=True,
)

SCHEMES = {
    each.name: each for each in (STUDENT, UNSEEN_STEPS, UNSTRATIFIED, STUDENT_STEP, NEXT_ANSWER, FUTURE)
}
CLASSIC_SCHEMES = (STUDENT, UNSEEN_STEPS, STUDENT_STEP, UNSTRATIFIED)
"""Those by which KC models are compared, in a leaderboard's order."""
STUDENT_MODEL_SCHEMES = (NEXT_ANSWER, FUTURE)
"""Those that are fair to every student model."""


def chosen_schemes(names: Iterable[str] | str | None, traits: Traits) -> list[Scheme]:
    """The named ones, or all. Naming one that the model cannot be scored on is an error."""
    if names is None:
        return list(SCHEMES.values())
    wanted = [name.lower() for name in ([names] if isinstance(names, str) else names)]
    for name in wanted:
        if name not in SCHEMES:
            raise InputError(f"There is no scheme {quoted(name)}. Choose from: {', '.join(SCHEMES)}.")
        if not SCHEMES[name].allows(traits):
            raise InputError(f"{traits.label} cannot be scored on {quoted(name)}. {LEAKING_SCHEME}")
    return [scheme for name, scheme in SCHEMES.items() if name in wanted]


class HoldOut:
    """A scheme's folds, as one design sees them."""

    def __init__(self, held_out: str, folds: Folds, design: Design) -> None:
        self.held_out, self.units = held_out, folds.units
        self.fold_of_row = folds.of_row.take(design.rows)
        sizes = self._sizes = np.zeros(NEVER_HELD_OUT + 1, np.int64)
        _count_folds(self.fold_of_row, sizes)
        self.folds = [fold for fold in range(FOLDS) if 0 < sizes[fold] < len(self.fold_of_row)]
        """Those that have rows, and leave some to train on."""
        self.tests_every_row = not sizes[NEVER_HELD_OUT]
        # Readers are shown a run that has enough students, and no figure of it may rest on a few of them.
        if not self.tests_every_row and design.students >= FEWEST_SHOWN:
            tested = count_distinct(design.student[self.fold_of_row != NEVER_HELD_OUT])
            self.folds = self.folds if tested >= FEWEST_SHOWN else []

    def training(self, fold: int) -> Mask:
        return self.fold_of_row != fold

    def test_rows(self) -> list[NDArray[np.uint32]]:
        """For each of `folds`."""
        ends, rows = self._sizes.cumsum(), np.empty(len(self.fold_of_row), np.uint32)
        starts = ends - self._sizes
        _sort_by_fold(self.fold_of_row, starts.copy(), rows)
        return [rows[starts[fold] : ends[fold]] for fold in self.folds]

    @property
    def note(self) -> str | None:
        """Why there are no folds, or what is unusual about them."""
        if self.held_out == _LAST_ROWS:
            return None if self.folds else "Too few students have rows both before and after their first 70%."
        if self.units < 2:
            return f"Holding out {self.held_out} needs at least two of them, and this dataset has one."
        if not self.folds:
            return f"All of this model's {self.held_out} are in one fold, which leaves nothing to train on."
        if self.units < FOLDS:
            return f"The dataset has only {self.units} {self.held_out}, so they are left out one at a time."
        return None


class Trainings(Sequence[Mask]):
    """Every row, and then the training rows of some folds. Each mask is made when it is asked for."""

    def __init__(self, design: Design, folds: Sequence[tuple[HoldOut, int]]) -> None:
        self._rows, self._folds = len(design), folds

    def __len__(self) -> int:
        return 1 + len(self._folds)

    def __getitem__(self, place: Any) -> Any:
        chosen = range(len(self))[place]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        if chosen == 0:
            return np.ones(self._rows, np.bool_)
        hold_out, fold = self._folds[chosen - 1]
        return hold_out.training(fold)


def random_splits(log: Log, seed: int, runs: int) -> list[Mask]:
    """For each run, which of the log's students are held out: 30% of them, drawn afresh."""
    graded, splits = log.column("student")[log.graded()], []
    for run in range(runs):
        students, held = shuffled(graded, seed, 0, run), np.zeros(len(log.students), np.bool_)
        held[students[: max(round(HELD_OUT_SHARE * len(students)), 1)]] = True
        splits.append(held)
    return splits


@kernel
def _count_folds(fold_of_row: NDArray[np.uint8], sizes: NDArray[np.int64]) -> None:
    """A pass for each fold, since that runs in vectors."""
    for fold in range(len(sizes)):
        size = np.uint32(0)
        for row in range(len(fold_of_row)):
            size = np.uint32(size + (fold_of_row[row] == np.uint8(fold)))
        sizes[fold] = size


@kernel
def _sort_by_fold(
    fold_of_row: NDArray[np.uint8], places: NDArray[np.int64], rows: NDArray[np.uint32]
) -> None:
    for row, fold in enumerate(fold_of_row):
        rows[places[fold]] = row
        places[fold] += 1
