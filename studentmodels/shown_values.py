"""A model's values for readers who may not see the rows."""

import numpy as np
import pandas as pd

from studentmodels.curves.entries import entries_of
from studentmodels.curves.withholding import has_thin_slope
from studentmodels.fitted import Fitted
from studentmodels.parameters import WITHHELD, ModelValues


def without_small_groups(values: ModelValues, fitted: Fitted, fewest_students: int) -> ModelValues:
    """With no proficiency, and no KC or slope that rests on fewer students."""
    students = entries_of(fitted).students_by_kc()
    listed = students > 0
    kcs: pd.DataFrame = values.kcs.copy()
    thin = has_thin_slope(fitted, fewest_students)[listed]
    kcs.loc[thin, ["slope", "slope_se"]] = np.nan
    kcs.loc[thin, "slope_status"] = WITHHELD
    shown = kcs[students[listed] >= fewest_students].reset_index(drop=True)
    return ModelValues(shown, values.students.head(0), values.notes)
