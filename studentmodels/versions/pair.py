"""Two logs side by side: each column holds the earlier log's rows, and then the later one's."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.log import Log
from studentmodels.reading.logs.layouts import TRANSACTIONS
from studentmodels.versions.names import all_steps, all_students


class LogPair:
    def __init__(self, earlier: Log, later: Log) -> None:
        self.earlier, self.later = earlier, later
        self.split = len(earlier.rows)
        """Where the later log's rows begin."""
        self.size = self.split + len(later.rows)
        self.students, self.student_numbers = all_students(earlier, later)
        self.steps, self.step_numbers = all_steps(earlier.steps, later.steps)
        self.student = self.student_numbers.of_rows(earlier.column("student"), later.column("student"))
        self.step = self.step_numbers.of_rows(earlier.column("step"), later.column("step"))
        self.rolled_up = TRANSACTIONS.name in (earlier.report.layout, later.report.layout)
        """Whether rows were made from transactions, so that a file may hold only part of one."""

    def both_have(self, *names: str) -> bool:
        return all(name in log.rows.column_names for log in (self.earlier, self.later) for name in names)

    def arrow(self, name: str) -> pa.Array:
        """Null for the rows of a log that lacks the column."""
        tables = (self.earlier.rows, self.later.rows)
        kinds = {rows[name].type for rows in tables if name in rows.column_names}
        kind = kinds.pop() if len(kinds) == 1 else pa.string()
        return pa.concat_arrays(
            [
                rows[name].combine_chunks().cast(kind)
                if name in rows.column_names
                else pa.nulls(len(rows), kind)
                for rows in tables
            ]
        )

    def column(self, name: str) -> NDArray[Any]:
        return self.arrow(name).to_numpy(zero_copy_only=False)

    def is_later(self) -> NDArray[np.bool_]:
        return np.arange(self.size) >= self.split
