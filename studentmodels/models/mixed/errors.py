"""Standard errors of fixed KC coefficients, for those that the data determine."""

import numpy as np
import pandas as pd

from studentmodels.fitting.contract import Mask
from studentmodels.fitting.design import Design, rows_by_kc
from studentmodels.models.logistic.family import FOLD_KC_RIDGE
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.terms import practice_unit
from studentmodels.support.grouping import count_distinct

ERROR_COLUMNS = ("intercept_se", "slope_se")

_MOST_FROM_PENALTY = 0.05  # A coefficient that owes more of its precision to the penalty is undetermined.
_FEWEST_SPARE_STEPS = 10


def kc_errors(data: Design, variances: Floats) -> dict[str, Floats]:
    """NaN where a coefficient is undetermined."""
    variances = variances.reshape(-1, 2) / [1, practice_unit(data) ** 2]
    rows, successes = rows_by_kc(data.data), rows_by_kc(data.data, data.correct == 1)
    variances[(successes == 0) | (successes == rows)] = np.nan
    variances[variances * FOLD_KC_RIDGE > _MOST_FROM_PENALTY] = np.nan
    variances[_confounded(data), 1] = np.nan
    return dict(zip(ERROR_COLUMNS, np.sqrt(variances).T, strict=True))


def _confounded(data: Design) -> Mask:
    """The KCs whose slope cannot be told from their steps' difficulties.

    If all students meet each of a KC's steps at one opportunity, its slope only compares steps. Judging that
    takes the steps' variance, and so steps to spare beyond those that the KCs' coefficients fit exactly.
    """
    steps, confounded = count_distinct(data.step), np.zeros(data.data.kcs, np.bool_)
    if steps - 2 * data.data.kcs >= _FEWEST_SPARE_STEPS:
        return confounded
    entries = data.opportunities.tocoo()
    counts = pd.Series(entries.data).groupby([entries.col, data.step[entries.row]])
    by_kc = (counts.min() == counts.max()).groupby(level=0)
    if steps - np.minimum(by_kc.size(), 2).sum() < _FEWEST_SPARE_STEPS:
        alike = by_kc.all()
        confounded[alike.index] = alike
    return confounded
