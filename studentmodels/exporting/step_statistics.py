"""The figures that DataShop lists beside each step, to help whoever assigns its KCs."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.log import Log, Outcome
from studentmodels.data.small_groups import students_in


def step_statistics(log: Log) -> dict[str, pa.Array]:
    """Columns by heading. A figure that the log cannot give is NaN."""
    steps, outcomes, size = log.column("step"), log.column("outcome"), len(log.steps)
    graded, correct = log.graded(), outcomes == Outcome.CORRECT

    def mean(
        values: NDArray[np.floating] | NDArray[np.bool_], rows: NDArray[np.bool_]
    ) -> NDArray[np.floating]:
        chosen = steps[rows]
        with np.errstate(invalid="ignore"):
            return np.bincount(chosen, values[rows], size) / np.bincount(chosen, minlength=size)

    def average(column: str, rows: NDArray[np.bool_] | bool = True) -> NDArray[np.floating]:
        if column not in log.rows.column_names:
            return np.full(size, np.nan)
        values = log.column(column)
        return mean(values, ~np.isnan(values) & rows)

    def percent(outcome: Outcome) -> NDArray[np.floating]:
        return 100 * mean(outcomes == outcome, graded)

    views = np.zeros(size, np.int32)
    np.maximum.at(views, steps, log.column("view"))
    columns = {
        "Max Problem View": views,
        "Avg Incorrects": average("incorrects"),
        "Avg Hints": average("hints"),
        "Avg Corrects": average("corrects"),
        "% First Attempt Incorrects": percent(Outcome.INCORRECT),
        "% First Attempt Hints": percent(Outcome.HINT),
        "% First Attempt Corrects": percent(Outcome.CORRECT),
        "Avg Step Duration (sec)": average("duration"),
        "Avg Correct Step Duration (sec)": average("duration", correct),
        "Avg Error Step Duration (sec)": average("duration", graded & ~correct),
        "Total Students": students_in(steps, log.column("student"), size),
        "Total Opportunities": np.bincount(steps, minlength=size),
    }
    return {
        heading: pc.round(pa.array(values), 3 if heading.endswith("(sec)") else 4, "half_up")
        for heading, values in columns.items()
    }
