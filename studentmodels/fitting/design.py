"""The observations that a student model is fitted to, with their KCs and opportunities."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.kc_sets import single_kc_model
from studentmodels.data.log import Log, Outcome
from studentmodels.errors import InputError
from studentmodels.solver import Observations
from studentmodels.support.caching import cached_property
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import sort_rows
from studentmodels.support.once import lock_for

Value = TypeVar("Value")
Counts = Sequence[tuple[Outcome, ...]]
"""For each count, the outcomes of a student's earlier rows of a KC that it takes in."""

OPPORTUNITIES: Counts = ((Outcome.CORRECT, Outcome.INCORRECT, Outcome.HINT),)


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """Each student's rows are together, in practice order. Students are in order of name."""

    log: Log
    model: KCModel | None
    rows: NDArray[np.int32]
    """Positions in the log."""
    data: Observations
    """The same rows as AFM's solver takes them. Without a KC model, all have one KC."""
    rows_without_kc: int
    fingerprint: str
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def correct(self) -> NDArray[np.uint8]:
        return self.data.correct

    @cached_property
    def student(self) -> NDArray[np.int32]:
        """Each row's position in `log.students`."""
        starts = self.data.student_starts
        return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))

    @cached_property
    def step(self) -> NDArray[np.int32]:
        """Each row's position in `log.steps`."""
        return self.log.column("step").take(self.rows)

    @cached_property
    def kcs(self) -> csr_array:
        """Rows by the KCs of `model`, with a 1 where a row has the KC."""
        return self._by_kc(np.ones(len(self.data.counts)))

    @cached_property
    def opportunities(self) -> csr_array:
        """Likewise, with the student's number of earlier observations of the KC."""
        return self._by_kc(self.data.counts.astype(np.float64))

    @cached_property
    def entry_starts(self) -> NDArray[np.uint32]:
        """Where each row's KCs begin among those of all rows, and last where they end."""
        if len(self.data.counts) == len(self):
            return np.arange(len(self) + 1, dtype=np.uint32)
        starts = np.zeros(len(self) + 1, np.uint32)
        np.cumsum(np.diff(self.data.set_starts).take(self.data.row_sets), out=starts[1:])
        return starts

    @cached_property
    def students(self) -> int:
        return int(np.count_nonzero(np.diff(self.data.student_starts)))

    @property
    def has_one_outcome(self) -> bool:
        return bool(self.correct.min() == self.correct.max())

    def derived(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Keeps what a model makes from these rows, so that its folds and predictions share it."""
        if key not in self._derived:
            with lock_for((id(self._derived), key)):
                if key not in self._derived:
                    self._derived[key] = make()
        return self._derived[key]

    def counting(self, counts: Counts, bounded: bool) -> Observations:
        """`data` with other counts than the opportunities. Their slopes are `bounded` below by 0, or not."""

        def count() -> Observations:
            assert self.model
            sets = self.model.row_sets(self.log.column("step"))
            return _count(self.log, self.model, sets, self.log.graded() & (sets != NO_KC), counts, bounded)[1]

        return self.derived((counts, bounded), count)

    def _by_kc(self, values: NDArray[np.float64]) -> csr_array:
        if not self.model:
            raise InputError("This student model reads KCs, so it needs a KC model.")
        kcs = self.model.kcs_of(self.data.row_sets.view(np.int32))[1]
        return csr_array((values, kcs, self.entry_starts), (len(self), len(self.model.kcs)))


def build_design(log: Log, model: KCModel | None, *, rows_of: KCModel | None = None) -> Design:
    """Of the rows that `model` covers. Without one: those that `rows_of` covers, or else all graded rows."""
    covering = model or rows_of or single_kc_model(log.steps)
    graded, sets = log.graded(), covering.row_sets(log.column("step"))
    covered = graded & (sets != NO_KC)
    if not covered.any():
        raise InputError(
            f"The KC model “{covering.name}” has no KC on any graded row, so there is nothing to fit."
        )
    if not model:
        covering, sets = single_kc_model(log.steps), np.zeros_like(sets)
    rows, data = _count(log, covering, sets, covered, OPPORTUNITIES, True)
    successes = covered & (log.column("outcome") == Outcome.CORRECT.value)
    fingerprint = hashlib.sha256(np.packbits([covered, successes]).tobytes()).hexdigest()
    return Design(log, model, rows, data, int(np.count_nonzero(graded)) - len(rows), fingerprint)


def _count(
    log: Log,
    model: KCModel,
    sets: NDArray[np.int32],
    covered: NDArray[np.bool_],
    counts: Counts,
    bounded: bool,
) -> tuple[NDArray[np.int32], Observations]:
    outcome = log.column("outcome")
    bounds = (False, *[bounded] * len(counts))
    rows, data = _arrange(log, model, sets, covered, bounds)
    counted_rows, counted = rows, data
    # Study rows are counted, although they are no observations.
    if any(Outcome.STUDY in each for each in counts):
        studied = (outcome == Outcome.STUDY.value) & (sets != NO_KC)
        counted_rows, counted = _arrange(log, model, sets, covered | studied, bounds)
    _count_earlier(
        counted,
        outcome.take(counted_rows),
        increments_of(counts),
        np.full(data.kcs * len(bounds), -1, np.int32),
    )
    if counted is not data:
        sizes = np.diff(model.set_starts)[counted.row_sets] * len(counts)
        data.counts[:] = counted.counts[np.repeat(covered[counted_rows], sizes)]
    return rows, data


def increments_of(counts: Counts) -> NDArray[np.int32]:
    """By outcome: what a row adds to each count of its KCs."""
    return np.array([[each in wanted for wanted in counts] for each in Outcome], np.int32)


def _arrange(
    log: Log, model: KCModel, sets: NDArray[np.int32], chosen: NDArray[np.bool_], bounded: tuple[bool, ...]
) -> tuple[NDArray[np.int32], Observations]:
    """The chosen rows by student, with room for their counts."""
    student = log.column("student")
    rows = sort_rows(np.flatnonzero(chosen).astype(np.int32), student)
    student_starts = np.searchsorted(student.take(rows), np.arange(len(log.students) + 1, dtype=np.int32))
    row_sets = sets.take(rows)
    return rows, Observations(
        student_starts=student_starts.astype(np.uint32),
        row_sets=row_sets.view(np.uint32),
        set_starts=model.set_starts.astype(np.uint32),
        set_kcs=model.set_kcs.astype(np.uint32),
        correct=(log.column("outcome").take(rows) == Outcome.CORRECT.value).view(np.uint8),
        counts=np.empty(int(np.diff(model.set_starts).take(row_sets).sum()) * (len(bounded) - 1), np.float32),
        kcs=len(model.kcs),
        bounded=bounded,
    )


@kernel
def _count_earlier(
    data: Observations, outcomes: NDArray[np.int8], increments: NDArray[np.int32], tally: NDArray[np.int32]
) -> None:
    """For each slope, the student's earlier rows of the KC. `tally`: each KC's last student and counts."""
    student_starts, row_sets, set_starts, set_kcs, _, counts, _, bounded = data
    written = np.uint32(0)  # Unsigned indices spare Numba's check for negative ones.
    for student in range(len(student_starts) - 1):
        for row in range(student_starts[student], student_starts[student + 1]):
            kc_set, outcome = row_sets[row], np.uint8(outcomes[row])
            for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
                first = np.uint64(set_kcs[place] * len(bounded))
                is_same = tally[first] == student
                for f in range(1, len(bounded)):
                    earlier = tally[first + np.uint64(f)] * is_same
                    counts[written] = earlier
                    tally[first + np.uint64(f)] = earlier + increments[outcome, f - 1]
                    written = np.uint32(written + 1)
                tally[first] = student


def rows_by_kc(data: Observations, among: NDArray[np.bool_] | None = None) -> NDArray[np.int64]:
    """How many of the rows have each KC."""
    sets, sizes = data.row_sets if among is None else data.row_sets[among], np.diff(data.set_starts)
    uses = np.repeat(np.bincount(sets, minlength=len(sizes)), sizes)
    return np.bincount(data.set_kcs, uses, data.kcs).astype(np.int64)
