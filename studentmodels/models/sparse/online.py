"""One student's counts, kept up an answer at a time by the kernels that count a whole log."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from studentmodels.fitting.online import Answer, Moment, Task
from studentmodels.models.sparse.features import (
    SCOPES,
    Features,
    Past,
    add_entries,
    count_earlier,
    logarithms_below,
)
from studentmodels.support.slots import Slots, with_room

_ONLY_ROW = np.zeros(1, np.uint32)
_shared_logarithms = cache(logarithms_below)


class SparseStudent:
    """A row has the number of its first entry. Past rows are kept only for the sake of windows."""

    def __init__(
        self, features: Features, intercepts: NDArray[np.float64], coefficients: NDArray[np.float64]
    ) -> None:
        self._features, self._intercepts, self._coefficients = features, intercepts, coefficients
        self._plan, self._keeps_rows = features.plan(), features.has_windows
        self._slots, self._tallies = Slots(), features.no_tallies(1)
        rows, students = np.zeros((2, 1), np.int32)
        following = np.zeros((len(SCOPES), 1), np.int32)
        self._past = Past(rows, following, students, np.zeros(1, np.uint8), np.zeros(1, np.int64))
        self._row = self._answers = 0
        self._time = 0  # As in a log, rows before any time are long ago.
        self._blanks: dict[int, tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.uint32]]] = {}

    def predict(self, task: Task, moment: Moment) -> float:
        values, entry_starts = self._count(task, moment, None)
        logit, kcs = np.array([self._intercepts[task.step]]), np.array(task.kcs, np.int32)
        add_entries(_ONLY_ROW, entry_starts, kcs, values, self._coefficients, logit)
        return float(expit(logit[0]))

    def observe(self, task: Task, answer: Answer) -> None:
        self._count(task, answer.moment, answer.correct)

    def _count(
        self, task: Task, moment: Moment, correct: bool | None
    ) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
        """The next row's values, and where its entries begin and end. With an outcome, the row is kept."""
        size, row, answered = len(task.kcs), self._row, correct is not None
        keys, values, entry_starts = self._blanks.get(size) or self._add_blank(size)
        slot_of = self._slots.take if answered else self._slots.find
        # Unknown steps cannot be told apart, so none is taken for a repeat.
        step = slot_of(object() if task.step == len(self._intercepts) - 1 else ~task.step)
        if row + size > len(self._past.rows):
            self._past = Past._make(with_room(each, row + size, 0, axis=-1) for each in self._past)
        past = self._past
        for at, kc in enumerate(task.kcs):
            keys[0, at], keys[1, at], past.rows[row + at] = slot_of(kc), step, row
        time = self._time if math.isnan(moment.time) else round(moment.time * 1000)
        past.times[row], past.correct[row] = time, bool(correct)
        self._tallies = with_room(self._tallies, self._slots.count, -1, axis=1)
        logarithms = _shared_logarithms(1 << self._answers.bit_length())
        count_earlier(self._plan, *past, logarithms, row, keys, answered, self._tallies, values)
        if answered:
            self._row, self._answers, self._time = row + size * self._keeps_rows, self._answers + 1, time
        return values, entry_starts

    def _add_blank(self, size: int) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.uint32]]:
        """Room for any row with this many KCs."""
        keys, values = np.zeros((len(SCOPES), size), np.int32), self._features.uncounted(np.array([size]))
        return self._blanks.setdefault(size, (keys, values, np.array([0, size], np.uint32)))
