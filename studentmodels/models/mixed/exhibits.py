"""What an iAFM fit shows about students: where they start, how fast they learn, and in which condition."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from studentmodels.fitting.contract import Bar, Exhibit, Table, Tables
from studentmodels.fitting.design import Design
from studentmodels.models.mixed.conditions import MOST_CONDITIONS, conditions_of
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.terms import mean_opportunities

_QUARTILES = ndtri([0.25, 0.5, 0.75])
_MOST_BARS = 15
_PERFECT_CORRELATION = 0.999
_SHRUNKEN = (
    "Each student's own estimate is drawn towards the typical one, so the chart is narrower than the "
    "estimated spread."
)


class _Spread(NamedTuple):
    """The overall intercept and slope, and how students depart from them."""

    intercept: float
    slope: float
    student_sd: float
    student_slope_sd: float
    student_correlation: float

    def first_gain(self, slope_offsets: Floats) -> Floats:
        """In percentage points, from one opportunity at the typical starting point."""
        return 100 * (expit(self.intercept + self.slope + slope_offsets) - expit(self.intercept))


def student_exhibits(tables: Tables, data: Design) -> list[Exhibit]:
    if data.has_one_outcome:
        return []
    spread = _Spread(*(tables["overall"][name].item() for name in _Spread._fields))
    students = tables["students"]
    exhibits = [_starting_points(spread, students["proficiency"])]
    if mean_opportunities(data).any():
        exhibits.append(_learning_rates(spread, students["slope_offset"]))
    if len(tables["conditions"]["slope_difference"]):
        exhibits.append(_conditions(tables["conditions"], conditions_of(data).names))
    return exhibits


def _starting_points(spread: _Spread, proficiencies: Floats) -> Exhibit:
    low, typical, high = 100 * expit(spread.intercept + _QUARTILES * spread.student_sd)
    text = f"The typical student gets {typical:.0f}% correct at the first opportunity on a typical KC. "
    if spread.student_sd:
        text += (
            f"Starting points have a standard deviation of {spread.student_sd:.2g} logits: a student at the "
            f"lower quartile starts at {low:.0f}%, and one at the upper quartile at {high:.0f}%. {_SHRUNKEN}"
        )
    else:
        text += _at_zero("starting points")
    bars = _histogram(100 * expit(spread.intercept + proficiencies))
    return Exhibit("Where students start", text, "histogram", "Percent correct at first", "Students", bars)


def _learning_rates(spread: _Spread, offsets: Floats) -> Exhibit:
    low, typical, high = spread.first_gain(_QUARTILES * spread.student_slope_sd)
    text = (
        f"The typical student's learning rate is {spread.slope:.2g} logits per opportunity, which at the "
        f"typical starting point is {typical:+.2f} percentage points. "
    )
    if spread.student_slope_sd:
        text += (
            f"Rates have a standard deviation of {spread.student_slope_sd:.2g} logits: {low:+.2f} points per "
            f"opportunity at the lower quartile, and {high:+.2f} at the upper. "
            f"{_correlation(spread.student_correlation)} {_SHRUNKEN}"
        )
    else:
        text += _at_zero("learning rates")
    text += " iAFM has no step effects, so a rate also reflects whether later steps are easier or harder."
    bars, measure = _histogram(spread.first_gain(offsets)), "Percentage points per opportunity"
    return Exhibit("How fast students learn", text, "histogram", measure, "Students", bars)


def _at_zero(what: str) -> str:
    return f"The variance of {what} is estimated at zero: these data show no difference between students."


def _correlation(correlation: float) -> str:
    if abs(correlation) < _PERFECT_CORRELATION:
        return f"Their correlation with starting points is {correlation:+.2f}."
    return (
        f"Their correlation with starting points is at its bound of {correlation:+.0f}: among students who "
        "start alike, the variance of learning rates is estimated at zero."
    )


def _conditions(contrasts: Table, names: list[str]) -> Exhibit:
    columns = (contrasts[name].tolist() for name in ("slope_difference", "low", "high", "students"))
    bars = [
        Bar(f"{name} − {names[0]}", value, low, high, int(students))
        for name, value, low, high, students in zip(names[1:], *columns, strict=True)
    ]
    text = (
        "Each condition's learning rate minus that of the condition with the most students, with a 95% "
        "interval, from an iAFM that gives each condition its own starting point and rate. An interval that "
        "includes 0 shows no difference. The intervals are not adjusted for their number, and show an effect "
        f"of the condition only if it was assigned at random. At most {MOST_CONDITIONS} "
        "conditions are compared."
    )
    measure = "Difference in logits per opportunity"
    return Exhibit("Learning rate by condition", text, "intervals", "Conditions", measure, bars)


def _histogram(values: Floats) -> list[Bar]:
    """With round edges, which give away no student's own value."""
    values = values[~np.isnan(values)]
    least = max(float(np.ptp(values)) / _MOST_BARS, 0.01)
    widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    width = widths[widths >= least][0]
    places, digits = np.floor(values / width).astype(np.int64), max(-int(np.floor(np.log10(width))), 0)
    edges = [f"{place * width:.{digits}f}" for place in range(places.min(), places.max() + 2)]
    counts = np.bincount(places - places.min()).tolist()
    return [
        Bar(f"{low} to {high}", count, students=count)
        for (low, high), count in zip(pairwise(edges), counts, strict=True)
    ]
