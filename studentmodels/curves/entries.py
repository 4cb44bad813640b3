"""What curves average over: an entry for each KC of each observation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.labels import label_column
from studentmodels.data.log import Log
from studentmodels.data.small_groups import students_in
from studentmodels.errors import InputError
from studentmodels.runs.full_fit import FullFit
from studentmodels.support.wording import quoted

MEASURES: dict[str, tuple[str, ...]] = {
    "error_rate": (),
    "assistance": ("incorrects", "hints"),
    "duration": ("duration",),
    "correct_duration": ("duration",),
    "error_duration": ("duration",),
}
"""Each measure, with the columns of the log that it adds up."""
SPLITS = ("condition", "class", "school")
LOG_COLUMNS = ("incorrects", "hints", "duration", "first_duration", *SPLITS)


@dataclass(frozen=True, eq=False)
class Entries:
    fitted: FullFit
    row: NDArray[np.int32]
    """Positions in the design."""
    kc: NDArray[np.int32]
    earlier: NDArray[np.int32]
    """The opportunity, less one."""

    def where(self, keep: NDArray[np.bool_]) -> "Entries":
        return replace(self, row=self.row[keep], kc=self.kc[keep], earlier=self.earlier[keep])

    def of_student(self, student: str | None) -> "Entries":
        if student is None:
            return self
        return self.where(self.column("student") == student_position(self.fitted.log.students, student))

    def column(self, name: str) -> NDArray[Any]:
        return self._taken(self.fitted.log.column(name))

    def students_by_kc(self) -> NDArray[np.int64]:
        return students_in(self.kc, self.column("student"), len(self.fitted.kc_model.kcs))

    def errors(self) -> NDArray[np.bool_]:
        return self.fitted.design.data.correct[self.row] == 0

    def predicted_errors(self) -> NDArray[np.float64]:
        return 1 - self.fitted.predicted[self.row]

    def values(self, measure: str) -> NDArray[np.float64] | None:
        """NaN where an entry has no value. None for the error rate, which every entry has."""
        if measure not in MEASURES:
            raise InputError(f"There is no measure {quoted(measure)}. Choose from: {', '.join(MEASURES)}.")
        if measure == "error_rate":
            return None
        if not (columns := measure_columns(self.fitted.log, measure)):
            raise InputError(f"This log does not record {' and '.join(MEASURES[measure])}.")
        values = sum((self.column(name) for name in columns), start=np.zeros(len(self.row)))
        if measure in ("correct_duration", "error_duration"):
            values[self.errors() == (measure == "correct_duration")] = np.nan
        return values

    def groups(self, split: str) -> tuple[list[str], NDArray[np.int32]]:
        """The sorted names of the groups, and each entry's position among them."""
        if split not in SPLITS:
            raise InputError(f"Curves cannot be split by {quoted(split)}. Choose from: {', '.join(SPLITS)}.")
        if split not in self.fitted.log.rows.column_names:
            raise InputError(f"This log does not record a {split}.")
        labels = label_column(self.fitted.log, split)
        names = pc.unique(labels.values).sort()
        return names.to_pylist(), pc.index_in(labels.values, names).to_numpy()[self._taken(labels.codes)]

    def _taken(self, by_log_row: NDArray[Any]) -> NDArray[Any]:
        return by_log_row[self.fitted.design.rows[self.row]]


def measure_columns(log: Log, measure: str) -> tuple[str, ...] | None:
    """None if the log lacks them. In a log of single answers, an answer's time is its step's."""
    has = set(log.rows.column_names)
    if MEASURES[measure] == ("duration",) and "duration" not in has and "first_duration" in has:
        return ("first_duration",)
    return MEASURES[measure] if has.issuperset(MEASURES[measure]) else None


def entries_of(fitted: FullFit, max_opportunity: int | None = None) -> Entries:
    data = fitted.design.data
    sizes, kcs = fitted.kc_model.kcs_of(data.row_sets.view(np.int32))
    row = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    entries = Entries(fitted, row, kcs, data.counts.astype(np.int32))
    if max_opportunity is None:
        return entries
    if max_opportunity < 1:
        raise InputError("The last opportunity must be at least 1.")
    return entries.where(entries.earlier < max_opportunity)


def kc_position(fitted: FullFit, name: str) -> int:
    try:
        return fitted.kc_model.kcs.index(name)
    except ValueError:
        raise InputError(
            f"The model {quoted(fitted.kc_model.name)} has no KC named {quoted(name)}."
        ) from None


def student_position(students: pa.Array, student: str) -> int:
    position = int(pc.index(students, student).as_py())
    if position < 0:
        raise InputError(f"This log has no student {quoted(student)}.")
    return position
