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

INTERCEPT = "intercept"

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

    def entries(self, data: Design) -> Entries:
        return data.derived(self, lambda: self._count(data))

    def _count(self, data: Design) -> Entries:
        assert data.model
        sizes, kcs = data.model.kcs_of(data.data.row_sets.view(np.int32))
        rows = np.repeat(np.arange(len(data), dtype=np.int32), sizes)
        values = np.empty((len(rows), len(self.own) + len(self.shared)), np.float32)
        values[:, 0], values[:, -1] = 1, (1 / sizes).take(rows)
        has_windows = any(each.window for each in self.histories)
        times = _milliseconds(data) if has_windows else np.zeros(len(data), np.int64)
        logarithms = np.log1p(np.arange(np.diff(data.data.student_starts).max()))
        keys = {"kc": kcs, "step": data.step.take(rows), "student": np.zeros_like(rows)}
        for place, history in enumerate(sorted(self.histories, key=lambda each: each.scope != "kc")):
            window = history.window // timedelta(milliseconds=1) if history.window else _FOREVER
            key, is_shared = keys[history.scope], history.scope != "kc"
            tallies = np.full((key.max() + 1, 5), -1, np.int32)
            past = data.student, data.correct, times
            _count_earlier(rows, key, *past, window, is_shared, logarithms, tallies, values, 1 + 2 * place)
        return Entries(rows, kcs, values)


def _milliseconds(data: Design) -> NDArray[np.int64]:
    """A row without a time has that of the student's row before it. Rows before any time are long ago."""
    times = data.log.column("time").astype("datetime64[ms]", copy=False)
    return clock(data.log.column("student"), times).take(data.rows)


@kernel
def _count_earlier(
    rows: NDArray[np.int32],
    keys: NDArray[np.int32],
    students: NDArray[np.int32],
    correct: NDArray[np.uint8],
    times: NDArray[np.int64],
    window: int,
    is_shared: bool,
    logarithms: NDArray[np.float64],
    tallies: NDArray[np.int32],
    values: NDArray[np.float32],
    column: int,
) -> None:
    """Fills two columns. Each key's rows within the window form a queue, which `following` links."""
    following = np.empty(len(rows) if window != _FOREVER else 0, np.int32)
    for entry in range(len(rows)):
        row, key = np.uint32(rows[entry]), np.uint32(keys[entry])
        if is_shared and entry > 0 and rows[entry - 1] == row:
            values[entry, column] = values[entry - 1, column]
            values[entry, column + 1] = values[entry - 1, column + 1]
            continue
        goes_on = tallies[key, 0] == students[row]
        attempts, successes = tallies[key, 1] * goes_on, tallies[key, 2] * goes_on
        if window != _FOREVER:
            oldest = entry
            if goes_on:
                oldest, following[tallies[key, 4]] = tallies[key, 3], entry
            while times[row] - times[rows[oldest]] >= window:
                attempts, successes = attempts - 1, successes - correct[rows[oldest]]
                oldest = following[oldest]
            tallies[key, 3], tallies[key, 4] = oldest, entry
        share = values[entry, values.shape[1] - 1] if is_shared else 1.0
        values[entry, column] = logarithms[np.uint32(attempts)] * share
        values[entry, column + 1] = logarithms[np.uint32(successes)] * share
        tallies[key, 0], tallies[key, 1], tallies[key, 2] = (
            students[row],
            attempts + 1,
            successes + correct[row],
        )
