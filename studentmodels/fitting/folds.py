"""Cross-validation folds. They belong to the log, so every KC model gets the same ones."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers, in_use, look_up, run_starts, sort_rows

FOLDS = 10
NEVER_HELD_OUT = FOLDS
"""The fold of a row that every fit trains on."""
LARGEST_SEED = 2**31 - 1
HELD_OUT_SHARE = 0.3
"""Of each student's last rows, or of the students in a random split."""


@dataclass(frozen=True, eq=False)
class Folds:
    of_row: NDArray[np.uint8]
    """For each row of the log."""
    units: int


_latest: WeakKeyDictionary[Log, tuple[int, dict[str, Folds]]] = WeakKeyDictionary()


def check_seed(seed: int) -> None:
    if not 0 <= seed <= LARGEST_SEED:
        raise InputError(f"The seed must be a whole number from 0 to {LARGEST_SEED}.")


def deal_folds(log: Log, seed: int) -> dict[str, Folds]:
    """By the unit dealt. Units are sorted by name and shuffled, so outcomes and file order play no part."""
    check_seed(seed)
    known = _latest.get(log)
    if known is None or known[0] != seed:
        known = _latest[log] = seed, _deal_each_unit(log, seed)
    return known[1]


def _deal_each_unit(log: Log, seed: int) -> dict[str, Folds]:
    student, step, view = (log.column(name) for name in ("student", "step", "view"))
    if view.max(initial=0) > len(view):
        view = np.unique(view, return_inverse=True)[1].astype(np.int32)
    graded = np.flatnonzero(log.graded()).astype(np.int32)
    rows = sort_rows(graded, student, step, view)
    student, step = student.take(rows), step.take(rows)
    new_student, new_pair = run_starts(student), run_starts(student, step)
    unit_numbers = {
        "students": np.cumsum(new_student, dtype=np.int32),
        "steps": look_up(np.cumsum(in_use(step, len(log.steps)), dtype=np.int32), step),
        "observations": np.arange(1, len(rows) + 1, dtype=np.int32),
        "pairs of student and step": np.cumsum(new_pair, dtype=np.int32),
    }
    dealt = {}
    for stream, (unit, numbers) in enumerate(unit_numbers.items()):
        units = int(numbers.max(initial=0))
        # NumPy promises that this raw stream, unlike its shuffles, is the same in every version.
        randomness = np.random.PCG64([seed, stream]).random_raw(units)
        dealt[unit] = Folds(np.full(len(log.rows), NEVER_HELD_OUT, np.uint8), units)
        _deal(randomness, np.empty(units, np.uint8), rows, numbers, dealt[unit].of_row)
    return dealt


def last_rows(log: Log) -> Folds:
    """One fold: what follows the first 70% (rounded up) of each student's graded rows."""
    graded = log.graded()
    student = log.column("student")[graded]
    lengths = np.diff(np.flatnonzero(run_starts(student)), append=len(student))
    held = lengths * round(10 * HELD_OUT_SHARE) // 10
    turns = np.tile(np.array([NEVER_HELD_OUT, 0], np.uint8), len(lengths))
    of_row = np.full(len(log.rows), NEVER_HELD_OUT, np.uint8)
    of_row[graded] = np.repeat(turns, np.column_stack([lengths - held, held]).ravel())
    return Folds(of_row, len(lengths))


def shuffled(students: Integers, *seed: int) -> NDArray[np.intp]:
    """The distinct ones, in random order."""
    present = np.flatnonzero(np.bincount(students))
    return present[np.argsort(np.random.PCG64(list(seed)).random_raw(len(present)), kind="stable")]


@kernel
def _deal(
    randomness: NDArray[np.uint64],
    deck: NDArray[np.uint8],
    rows: NDArray[np.int32],
    unit_numbers: NDArray[np.int32],
    of_row: NDArray[np.uint8],
) -> None:
    """A Fisher–Yates shuffle of the cards 0, 1, … 9, 0, 1, …, one for each unit."""
    for unit in range(len(deck)):
        other = randomness[unit] % np.uint64(unit + 1)
        deck[unit] = deck[other]
        deck[other] = np.uint64(unit) % np.uint64(FOLDS)
    for place in range(len(rows)):
        of_row[np.uint32(rows[place])] = deck[np.uint32(unit_numbers[place] - 1)]
