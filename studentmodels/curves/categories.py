"""Verdicts on each KC's error curve: DataShop's category, and how far it strays from the predicted one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.curves.points import Sums

CATEGORIES = ("Too little data", "Low and flat", "No learning", "Still high", "Good")
"""In the order in which they are tested."""


@dataclass(frozen=True)
class Thresholds:
    """The defaults are DataShop's."""

    min_students: int = 10
    min_points: int = 3
    low_error: float = 0.2
    high_error: float = 0.4
    min_slope: float = 0.001


def categories(sums: Sums, slopes: NDArray[np.float64], thresholds: Thresholds) -> NDArray[np.intp]:
    """Each KC's position in `CATEGORIES`."""
    kept, kc = _kept_points(sums, thresholds)
    rate = sums.errors[kept] / sums.observations[kept]
    points = np.bincount(kc, minlength=len(slopes))
    last_rate = np.concatenate([[np.nan], rate])[np.cumsum(points)]
    tests = [
        points < max(thresholds.min_points, 1),
        np.bincount(kc, rate >= thresholds.low_error, len(slopes)) == 0,
        slopes <= thresholds.min_slope,
        last_rate >= thresholds.high_error,
        np.ones(len(slopes), np.bool_),
    ]
    return np.argmax(tests, axis=0)


def misfits(sums: Sums, thresholds: Thresholds) -> NDArray[np.float64]:
    """Pearson's chi-square over a curve's points, standardised. NaN for a curve with none."""
    kept, kc = _kept_points(sums, thresholds)
    count = len(sums.starts) - 1
    # The floor keeps one slip on a mastered KC from outweighing a real bump.
    squares = (sums.errors[kept] - sums.expected[kept]) ** 2 / np.maximum(sums.variance[kept], 1)
    points = np.bincount(kc, minlength=count)
    with np.errstate(invalid="ignore"):
        return (np.bincount(kc, squares, count) - points) / np.sqrt(2 * points)


def _kept_points(sums: Sums, thresholds: Thresholds) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    kept = np.flatnonzero(sums.students >= max(thresholds.min_students, 1))
    return kept, np.searchsorted(sums.starts, kept, side="right") - 1
