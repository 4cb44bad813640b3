"""Learning rates between conditions, from an iAFM with an overall intercept and slope for each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from studentmodels.fitting.contract import Table
from studentmodels.fitting.design import Design
from studentmodels.models.mixed.fitter import Fitter
from studentmodels.models.mixed.laplace import covariance_of
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.terms import iafm_terms, mean_opportunities, practice_unit
from studentmodels.support.grouping import Integers

MOST_CONDITIONS, FEWEST_FOR_INTERVAL = 12, 5
NO_CONTRASTS = dict.fromkeys(("students", "slope_difference", "low", "high"), np.empty(0))


class Conditions(NamedTuple):
    """Those with the most students, largest first. Only a student who repeats a KC in one counts."""

    names: list[str]
    students: Integers
    of_row: NDArray[np.int64]
    """A position in `names`. Rows of no such condition have the next one."""


def conditions_of(data: Design) -> Conditions:
    if "condition" not in data.log.rows.column_names:
        return Conditions([], np.empty(0, np.int64), np.zeros(len(data), np.int64))
    labels = data.log.rows["condition"].take(data.rows).to_pandas().astype("category")
    repeats = mean_opportunities(data) > 0
    sizes = pd.Series(data.student[repeats]).groupby(labels.array[repeats], observed=True).nunique()
    largest = sizes.set_axis(sizes.index.astype(str)).sort_index().nlargest(MOST_CONDITIONS)
    places = labels.cat.set_categories(largest.index).cat.codes.to_numpy(np.int64)
    return Conditions(
        largest.index.tolist(), largest.to_numpy(np.int64), np.where(places < 0, len(largest), places)
    )


def contrasts(data: Design, between_steps: Callable[[], None]) -> dict[str, Floats]:
    """A row for each condition after the largest: its slope minus that one's, with a 95% interval."""
    names, students, of_row = conditions_of(data)
    freedom = data.students - len(names)
    if len(names) < 2 or freedom < 1 or data.has_one_outcome:
        return NO_CONTRASTS
    fitter = Fitter(iafm_terms(data, of_row), data.correct, between_steps)
    mode = fitter.estimate(np.ones(len(data), np.bool_)).mode
    columns, unit = fitter.overall[1::2][: len(names)], practice_unit(data)
    slopes, covariance = mode.effects[columns] / unit, covariance_of(columns, mode) / unit**2
    differences = slopes[1:] - slopes[0]
    variances = covariance.diagonal()[1:] + covariance[0, 0] - 2 * covariance[0, 1:]
    # Student's t and the correction for estimated means, as the students are the independent units.
    margins = stdtrit(freedom, 0.975) * np.sqrt(variances * data.students / freedom)
    margins[students[1:] < FEWEST_FOR_INTERVAL] = np.nan
    return {
        "students": students[1:].astype(np.float64),
        "slope_difference": differences,
        "low": differences - margins,
        "high": differences + margins,
    }


def contrast_names(data: Design, rows: int) -> Table:
    """What each of the `rows` of `contrasts` compares."""
    names, students, _ = conditions_of(data)
    return {
        "condition": np.array(names[1 : rows + 1], np.str_),
        "reference": np.array(names[:1] * rows, np.str_),
        "reference_students": np.repeat(students[:1], rows),
    }
