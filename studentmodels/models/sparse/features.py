"""What the coefficients multiply: counts of a student's earlier attempts and successes.

An entry is one KC of one row, and a row's logit is its step's intercept plus the sum over its entries.
Each entry has the same columns: first its KC's own, then those whose coefficients all KCs share.
A row's shared values are divided evenly among its entries.
"""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.design import Design
from studentmodels.reading.logs.ordering import clock
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers

INTERCEPT = "intercept"

SCOPES = ("kc", "step", "student")

_FOREVER = np.iinfo(np.int64).max


class History(NamedTuple):
    """A pair of slopes, on ln(1 + earlier attempts) and ln(1 + earlier successes)."""

    scope: Literal["kc", "step", "student"]
    """The earlier rows that count: of this KC, of this step, or all. By KC, each KC has its own pair."""
    prefix: str = ""
    window: timedelta | None = None
    """Only rows less than this long ago count."""

    @property
    def slopes(self) -> tuple[str, str]:
        return f"{self.prefix}attempt_slope", f"{self.prefix}success_slope"


class Entries(NamedTuple):
    """In the order of the design's rows."""

    rows: NDArray[np.int32]
    kcs: NDArray[np.int32]
    values: NDArray[np.float32]
    """Entries by columns."""


class Past(NamedTuple):
    """What `count_earlier` looks back on."""

    rows: NDArray[np.int32]
    following: NDArray[np.int32]
    """By entry: its row, and for each of `SCOPES` the next entry with its key. They link a window's queue."""
    students: NDArray[np.int32]
    correct: NDArray[np.uint8]
    times: NDArray[np.int64]
    """These three by row. Times are in milliseconds."""


@dataclass(frozen=True)
class Features:
    histories: tuple[History, ...]

    @property
    def own(self) -> tuple[str, ...]:
        """The names of each KC's coefficients."""
        return INTERCEPT, *(name for each in self.histories if each.scope == "kc" for name in each.slopes)

    @property
    def shared(self) -> tuple[str, ...]:
        """The names of the others, with the overall intercept last."""
        return *(name for each in self.histories if each.scope != "kc" for name in each.slopes), INTERCEPT

    @property
    def has_windows(self) -> bool:
        return any(each.window for each in self.histories)

    def entries(self, data: Design) -> Entries:
        return data.derived(self, lambda: self._count(data))

    def plan(self) -> NDArray[np.int64]:
        """For each pair of columns: its scope's place in `SCOPES`, and its window in milliseconds."""
        return np.array(
            [
                (
                    SCOPES.index(each.scope),
                    each.window // timedelta(milliseconds=1) if each.window else _FOREVER,
                )
                for each in sorted(self.histories, key=lambda each: each.scope != "kc")
            ],
            np.int64,
        )

    def uncounted(self, sizes: Integers) -> NDArray[np.float32]:
        """The values of rows with these numbers of KCs. Only the intercepts' columns are filled."""
        values = np.empty((sizes.sum(), len(self.own) + len(self.shared)), np.float32)
        values[:, 0], values[:, -1] = 1, (1 / sizes).repeat(sizes)
        return values

    def no_tallies(self, keys: int) -> NDArray[np.int32]:
        """By history and key: the last student, their attempts and successes, and the ends of their queue."""
        return np.full((len(self.histories), keys, 5), -1, np.int32)

    def _count(self, data: Design) -> Entries:
        assert data.model
        sizes, kcs = data.model.kcs_of(data.data.row_sets.view(np.int32))
        rows, values = np.repeat(np.arange(len(data), dtype=np.int32), sizes), self.uncounted(sizes)
        keys = np.zeros((len(SCOPES), len(rows)), np.int32)
        keys[0], keys[1] = kcs, data.step.take(rows)
        times = _milliseconds(data) if self.has_windows else np.zeros(len(data), np.int64)
        past = Past(rows, np.empty_like(keys), data.student.copy(), data.correct.copy(), times)
        tallies, most = self.no_tallies(keys.max() + 1), np.diff(data.data.student_starts).max()
        count_earlier(self.plan(), *past, logarithms_below(most), 0, keys, True, tallies, values)
        return Entries(rows, kcs, values)


def logarithms_below(count: int) -> NDArray[np.float64]:
    return np.log1p(np.arange(count))


def _milliseconds(data: Design) -> NDArray[np.int64]:
    """A row without a time has that of the student's row before it. Rows before any time are long ago."""
    times = data.log.column("time").astype("datetime64[ms]", copy=False)
    return clock(data.log.column("student"), times).take(data.rows)


@kernel
def count_earlier(
    plan: NDArray[np.int64],
    rows: NDArray[np.int32],
    following: NDArray[np.int32],
    students: NDArray[np.int32],
    correct: NDArray[np.uint8],
    times: NDArray[np.int64],
    logarithms: NDArray[np.float64],
    first: int,
    keys: NDArray[np.int32],
    answered: bool,
    tallies: NDArray[np.int32],
    values: NDArray[np.float32],
) -> None:
    """Fills the slopes' columns, for a whole log or for one student's next row.

    `keys` (by scope) and `values` are of the entries from `first` on. Only `answered` ones are tallied.
    """
    for history in range(len(plan)):
        scope, window, column = plan[history, 0], plan[history, 1], 1 + 2 * history
        is_shared, tally, key_of, after = scope > 0, tallies[history], keys[scope], following[scope]
        for at in range(len(values)):
            entry = first + at
            row, key = np.uint32(rows[np.uint64(entry)]), np.uint32(key_of[at])
            if is_shared and at > 0 and rows[np.uint64(entry - 1)] == row:
                values[at, column], values[at, column + 1] = (
                    values[at - 1, column],
                    values[at - 1, column + 1],
                )
                continue
            goes_on, oldest = tally[key, 0] == students[row], entry
            attempts, successes = tally[key, 1] * goes_on, tally[key, 2] * goes_on
            if window != _FOREVER:
                if goes_on:
                    oldest, after[tally[key, 4]] = tally[key, 3], entry
                while times[row] - times[rows[oldest]] >= window:
                    attempts, successes = attempts - 1, successes - correct[rows[oldest]]
                    oldest = after[oldest]
                if answered:
                    tally[key, 3], tally[key, 4] = oldest, entry
            share = values[at, values.shape[1] - 1] if is_shared else 1.0
            values[at, column] = logarithms[np.uint32(attempts)] * share
            values[at, column + 1] = logarithms[np.uint32(successes)] * share
            if answered:
                tally[key, 0] = students[row]
                tally[key, 1], tally[key, 2] = attempts + 1, successes + correct[row]


@kernel
def add_entries(
    rows: NDArray[np.uint32],
    entry_starts: NDArray[np.uint32],
    kcs: NDArray[np.int32],
    values: NDArray[np.float32],
    coefficients: NDArray[np.float64],
    logits: NDArray[np.float64],
) -> None:
    for at, row in enumerate(rows):
        logit = logits[at]
        for entry in range(entry_starts[row], entry_starts[row + 1]):
            for column in range(values.shape[1]):
                logit += coefficients[np.uint32(kcs[entry]), column] * values[entry, column]
        logits[at] = logit
