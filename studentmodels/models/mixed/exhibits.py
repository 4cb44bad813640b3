"""What an iAFM fit shows about students: where they start, how fast they learn, and in which condition."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from studentmodels.fitting.contract import Bar, Exhibit, Table, Tables
from studentmodels.fitting.design import Design
from studentmodels.models.mixed.conditions import (
    FEWEST_FOR_INTERVAL,
    MOST_CONDITIONS,
    Conditions,
    conditions_of,
)
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.terms import mean_opportunities

_STARTS, _RATES, _CONDITIONS = "Where students start", "How fast students learn", "Learning rate by condition"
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
        return [
            Exhibit(_STARTS, "All the answers have the same outcome, so no start or rate can be estimated.")
        ]
    spread = _Spread(*(tables["overall"][name].item() for name in _Spread._fields))
    students = tables["students"]
    starts = _starting_points(spread, students["proficiency"][np.unique(data.student)])
    repeaters = np.unique(data.student[mean_opportunities(data) > 0])
    if not len(repeaters):
        return [starts, Exhibit(_RATES, "No student meets a KC twice, so no learning rate can be estimated.")]
    rates = _learning_rates(spread, students["slope_offset"][repeaters])
    return [starts, rates, _conditions(tables["conditions"], conditions_of(data))]


def _starting_points(spread: _Spread, proficiencies: Floats) -> Exhibit:
    low, typical, high = 100 * expit(spread.intercept + _QUARTILES * spread.student_sd)
    text = f"The typical student gets {typical:.0f}% correct at the first opportunity on a typical KC. "
    if spread.student_sd and len(proficiencies) > 1:
        text += (
            f"Starting points have a standard deviation of {spread.student_sd:.2g} logits: a student at the "
            f"lower quartile starts at {low:.0f}%, and one at the upper quartile at {high:.0f}%. {_SHRUNKEN}"
        )
    else:
        text += _no_spread("starting points", len(proficiencies))
    bars = _histogram(100 * expit(spread.intercept + proficiencies))
    return Exhibit(_STARTS, text, "histogram", "Percent correct at first", "Students", bars)


def _learning_rates(spread: _Spread, offsets: Floats) -> Exhibit:
    """`offsets` are of the students who repeat a KC, since only they inform a rate."""
    low, typical, high = spread.first_gain(_QUARTILES * spread.student_slope_sd)
    text = (
        f"The typical student's learning rate is {spread.slope:.2g} logits per opportunity, which at the "
        f"typical starting point is {typical:+.2f} percentage points. "
    )
    if spread.student_slope_sd and len(offsets) > 1:
        text += (
            f"Rates have a standard deviation of {spread.student_slope_sd:.2g} logits: {low:+.2f} points per "
            f"opportunity at the lower quartile, and {high:+.2f} at the upper. "
            f"{_correlation(spread.student_correlation)} {_SHRUNKEN}"
        )
    else:
        text += _no_spread("learning rates", len(offsets))
    text += " iAFM has no step effects, so a rate also reflects whether later steps are easier or harder."
    bars, measure = _histogram(spread.first_gain(offsets)), "Percentage points per opportunity"
    return Exhibit(_RATES, text, "histogram", measure, "Students", bars, len(offsets))


def _no_spread(what: str, students: int) -> str:
    if students == 1:
        return f"One student cannot show how {what} differ."
    return f"The variance of {what} is estimated at zero: students may differ, but these data cannot tell."


def _correlation(correlation: float) -> str:
    if abs(correlation) < _PERFECT_CORRELATION:
        return f"Their correlation with starting points is {correlation:+.2f}."
    return (
        f"Their correlation with starting points is at its bound of {correlation:+.0f}: among students who "
        "start alike, the variance of learning rates is estimated at zero."
    )


def _conditions(contrasts: Table, conditions: Conditions) -> Exhibit:
    if len(conditions.names) < 2:
        return Exhibit(_CONDITIONS, "This takes two conditions in which students meet a KC twice.")
    if not len(contrasts["students"]):
        return Exhibit(_CONDITIONS, "This takes more students than conditions.")
    reference, *others = (
        f"{name} ({size:,})" for name, size in zip(conditions.names, conditions.students, strict=True)
    )
    columns = (contrasts[name].tolist() for name in ("slope_difference", "low", "high", "students"))
    bars = []
    for name, value, low, high, students in zip(others, *columns, strict=True):
        low, high = (None, None) if np.isnan(low) else (low, high)
        bars.append(Bar(f"{name} − {reference}", value, low, high, int(students)))
    text = (
        "Each condition's learning rate minus that of the condition with the most students, from an iAFM "
        "that gives each its own starting point and rate. Brackets count the students who meet a KC twice, "
        f"and a 95% interval takes {FEWEST_FOR_INTERVAL}. One that includes 0 leaves the direction open: the "
        "difference may be anywhere in it. The intervals are not adjusted for their number, and show an "
        f"effect of the condition only if it was assigned at random. At most {MOST_CONDITIONS} "
        "conditions are compared."
    )
    return Exhibit(_CONDITIONS, text, "intervals", "Conditions", "Difference in logits per opportunity", bars)


def _histogram(values: Floats) -> list[Bar]:
    """With round edges, which give away no student's own value."""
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
