"""The steps behind one point of a curve."""

import numpy as np
import pyarrow as pa

from studentmodels.curves.entries import entries_of, kc_position
from studentmodels.curves.withholding import shown_entries
from studentmodels.runs.full_fit import FullFit


def steps_at_point(
    fitted: FullFit,
    opportunity: int,
    *,
    kc: str | None = None,
    measure: str = "error_rate",
    split: str | None = None,
    group: str | None = None,
    student: str | None = None,
    fewest_students: int = 1,
) -> pa.Table:
    """A row for each step, those with the most errors above or below the prediction first.

    The residual is the observed error rate less the predicted one. No `kc` means the overall curve.
    Steps and means that rest on fewer than `fewest_students` are left out.
    """
    entries = entries_of(fitted)
    entries = entries.where(entries.earlier == opportunity - 1).of_student(student)
    if kc is not None:
        entries = entries.where(entries.kc == kc_position(fitted, kc))
    if split and group is not None:
        names, position = entries.groups(split)
        entries = entries.where(np.array([name == group for name in names])[position])

    entries, values, _ = shown_entries(entries, measure, fewest_students, entries.column("step"))
    steps, step, observations = np.unique(entries.column("step"), return_inverse=True, return_counts=True)
    observed = np.bincount(step, entries.errors()) / observations
    predicted = np.bincount(step, entries.predicted_errors()) / observations
    mean = observed
    if values is not None:
        with np.errstate(invalid="ignore"):
            mean = np.bincount(step, np.nan_to_num(values)) / np.bincount(step, ~np.isnan(values))
    named = fitted.log.step_names(steps)
    table = pa.table(
        {
            **{part: named[part] for part in named.column_names},
            "observations": observations,
            "error_rate": observed,
            "predicted": predicted,
            "residual": observed - predicted,
            "mean": pa.array(mean, from_pandas=True),
        }
    )
    return table.take(np.argsort(-np.abs(observed - predicted) * observations, kind="stable"))
