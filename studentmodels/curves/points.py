"""Sums at each opportunity of many curves at once, and the points made from them."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from studentmodels.curves.entries import Entries

EARLY = 500
"""The opportunities that are never thinned out."""
_UPPER = 0.975
_Z = NormalDist().inv_cdf(_UPPER)


@dataclass(frozen=True)
class Point:
    opportunity: int
    observations: int
    students: int
    error_rate: float
    predicted: float
    """The student model's error rate."""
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
        self.moments = None
        if values is not None:
            known = np.nan_to_num(values)
            self.moments = np.array([cells.total(each) for each in (~np.isnan(values), known, known**2)])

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
        point_of_cell = np.full(own.starts[-1], -1)
        point_of_cell[own.of_entry] = sums.starts[series] + entries.earlier
        sums.students = np.bincount(point_of_cell[point_of_cell >= 0], minlength=sums.starts[-1])
        return sums

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + 8 * self.observations.nbytes

    def total(self, series: int) -> int:
        return int(self.observations[self.starts[series] : self.starts[series + 1]].sum())

    def late_points(self, series: int) -> int:
        return int(np.count_nonzero(self.observations[self.starts[series] + EARLY : self.starts[series + 1]]))

    def points(self, series: int, stride: int = 1) -> tuple[Point, ...]:
        """After the `EARLY` opportunities, only those that are a multiple of `stride`."""
        start, end = self.starts[series : series + 2].tolist()
        places = np.flatnonzero(self.observations[start:end])
        if stride > 1:
            places = places[(places < EARLY) | ((places + 1) % stride == 0)]
        columns = (self.observations, self.students, self.errors, self.expected)
        return tuple(
            Point(place + 1, n, students, errors / n, expected / n, *self._measure(start + place, n, errors))
            for place, n, students, errors, expected in zip(
                places.tolist(), *(column[start:end][places].tolist() for column in columns), strict=True
            )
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
