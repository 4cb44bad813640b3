"""Learning curves: the mean of a measure at each opportunity to practise a KC."""

from studentmodels.curves.categories import CATEGORIES, Thresholds
from studentmodels.curves.curve_set import ORDERINGS, Curve, CurveSet, Group, learning_curves, overall_curve
from studentmodels.curves.entries import MEASURES, SPLITS
from studentmodels.curves.points import Point
from studentmodels.curves.steps import steps_at_point

__all__ = [
    "CATEGORIES",
    "MEASURES",
    "ORDERINGS",
    "SPLITS",
    "Curve",
    "CurveSet",
    "Group",
    "Point",
    "Thresholds",
    "learning_curves",
    "overall_curve",
    "steps_at_point",
]
