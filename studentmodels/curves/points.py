"""Sums at each opportunity of many curves at once, and the points made from them."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from studentmodels.curves.entries import Entries
from studentmodels.grouping import ALL, Selection, expand_ranges
from studentmodels.small_groups import showable_parts

_UPPER = 0.975
_Z = NormalDist().inv_cdf(_UPPER)


@dataclass(frozen=True)
class Point:
    opportunity: int
    observations: int
    students: int
    error_rate: float
    predicted: float
    """AFM's error rate."""
    measured: int
    """The observations that have a value of the curve's measure."""
    mean: float | None
    low: float | None
    high: float | None
    """The measure's mean and 95% interval."""


class Cells:
    """Numbers each opportunity of each series, so that one `bincount` sums over all of them."""

    def __init__(self, series: NDArray[Any], earlier: NDArray[np.int32], count: int) -> None:
        lengths = np.zeros(count, np.int32)
        np.maximum.at(lengths, series, earlier + 1)
        self.starts = np.concatenate([[0], np.cumsum(lengths)])
        self.of_entry = self.starts[series] + earlier

    def total(self, weights: NDArray[Any] | None = None) -> NDArray[Any]:
        return np.bincount(self.of_entry, weights, minlength=self.starts[-1])


class Sums:
    """`series` says which of `count` curves each entry is on, and `values` holds its measure."""

    def __init__(
        self, entries: Entries, series: NDArray[Any], count: int, values: NDArray[np.float64] | None = None
    ) -> None:
        cells, predicted = Cells(series, entries.earlier, count), entries.predicted_errors()
        self.starts = cells.starts
        # A student meets each opportunity of one KC once.
        self.observations = self.students = cells.total()
        self.errors, self.expected = cells.total(entries.errors()), cells.total(predicted)
        self.variance = cells.total(predicted * (1 - predicted))
        self.shown = self.observations > 0
        self.moments = None
        if values is not None:
            known = np.nan_to_num(values)
            self.moments = np.array([cells.total(each) for each in (~np.isnan(values), known, known**2)])
        self.measured_students = self.students if self.moments is None else self.moments[0].astype(np.int64)

    @classmethod
    def across_kcs(
        cls, entries: Entries, series: NDArray[Any], count: int, values: NDArray[np.float64] | None
    ) -> "Sums":
        """For curves that pool KCs, on which a student can be at one opportunity many times."""
        sums = cls(entries, series, count, values)
        student = entries.column("student").astype(np.int64)
        pairs, pair = (
            (student, student) if count == 1 else np.unique(student * count + series, return_inverse=True)
        )
        own = Cells(pair, entries.earlier, len(entries.fitted.log.students) if count == 1 else len(pairs))
        point = sums.starts[series] + entries.earlier

        def students(counted: Selection) -> NDArray[np.int64]:
            point_of_cell = np.full(own.starts[-1], -1)
            point_of_cell[own.of_entry[counted]] = point[counted]
            return np.bincount(point_of_cell[point_of_cell >= 0], minlength=sums.starts[-1])

        sums.students = students(ALL)
        sums.measured_students = sums.students if values is None else students(~np.isnan(values))
        return sums

    def withhold(self, fewest: int) -> None:
        """Hides the points, and the means, that rest on fewer students."""
        self._keep(self.students >= fewest, self.measured_students >= fewest)

    def withhold_as_parts(self, fewest: int, whole: "Sums", series: NDArray[Any]) -> None:
        """The same, where each of these curves is a part of the one in `whole` that `series` gives."""
        cell = expand_ranges(whole.starts[series], np.diff(self.starts))
        self._keep(
            showable_parts(self.students, cell, whole.students, fewest),
            showable_parts(self.measured_students, cell, whole.measured_students, fewest),
        )

    def _keep(self, points: NDArray[np.bool_], means: NDArray[np.bool_]) -> None:
        self.shown &= points
        if self.moments is not None:
            self.moments *= means

    def by_series(self, by_point: NDArray[Any]) -> NDArray[Any]:
        """Totals over the points that are shown."""
        return np.diff(np.concatenate([[0], np.cumsum(by_point * self.shown)])[self.starts])

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + 9 * self.observations.nbytes

    def points(self, series: int) -> tuple[Point, ...]:
        start, end = self.starts[series : series + 2].tolist()
        columns = (self.shown, self.observations, self.students, self.errors, self.expected)
        return tuple(
            Point(place + 1, n, students, errors / n, expected / n, *self._measure(start + place, n, errors))
            for place, (is_shown, n, students, errors, expected) in enumerate(
                zip(*(column[start:end].tolist() for column in columns), strict=True)
            )
            if is_shown
        )

    def _measure(
        self, cell: int, n: int, errors: float
    ) -> tuple[int, float | None, float | None, float | None]:
        if self.moments is None:
            return n, errors / n, *_wilson(errors, n)
        count, total, squares = self.moments[:, cell].tolist()
        if count < 2:
            return int(count), total if count else None, None, None
        mean = total / count
        variance = max(squares - total * mean, 0) / (count - 1)
        margin = float(stdtrit(count - 1, _UPPER)) * math.sqrt(variance / count)
        return int(count), mean, max(mean - margin, 0.0), mean + margin


def _wilson(errors: float, n: int) -> tuple[float, float]:
    centre = (errors + _Z**2 / 2) / (n + _Z**2)
    margin = _Z * math.sqrt(errors * (n - errors) / n + _Z**2 / 4) / (n + _Z**2)
    return centre - margin if errors else 0.0, centre + margin if errors < n else 1.0
