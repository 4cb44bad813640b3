"""Intervals over runs that share students, with Nadeau and Bengio's correction, and of a correlation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from studentmodels.fitting.folds import HELD_OUT_SHARE
from studentmodels.fitting.metrics import spearman_matrix

_SPLIT_OVERLAP = HELD_OUT_SHARE / (1 - HELD_OUT_SHARE)
_FEWEST_PAIRS = 10


@dataclass(frozen=True)
class Interval:
    mean: float | None
    low: float | None = None
    high: float | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any], field: str) -> Self:
        return cls(row[field], row[f"{field}_low"], row[f"{field}_high"])

    def as_row(self, field: str) -> dict[str, float | None]:
        return {field: self.mean, f"{field}_low": self.low, f"{field}_high": self.high}

    @property
    def sign(self) -> int:
        """0 unless the interval leaves out zero."""
        return 0 if self.low is None or self.high is None else (self.low > 0) - (self.high < 0)


def over_runs(values: NDArray[np.float64], *, overlap: float = _SPLIT_OVERLAP, tests: int = 1) -> Interval:
    """mean ± t · SD · √(1/runs + overlap), at 95% for `tests` intervals together. NaNs are left out."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Interval(float(values[0]) if len(values) else None)
    mean, quantile = float(values.mean()), stdtrit(len(values) - 1, 1 - 0.025 / tests)
    margin = float(quantile * values.std(ddof=1) * np.sqrt(1 / len(values) + overlap))
    return Interval(mean, mean - margin, mean + margin)


def rank_correlation(one: NDArray[np.float64], other: NDArray[np.float64]) -> Interval:
    """Spearman's ρ at 95%, by Fisher's z with Bonett and Wright's variance. Empty if it is undefined."""
    if len(one) < _FEWEST_PAIRS or np.isnan(rho := spearman_matrix(np.array([one, other]))[0, 1]):
        return Interval(None)
    margin = np.tanh(ndtri(0.975) * np.sqrt((1 + rho**2 / 2) / (len(one) - 3)))
    # tanh(artanh ρ ± z), in a form that also holds at ρ = ±1.
    return Interval(*(float((rho + step) / (1 + rho * step)) for step in (0, -margin, margin)))
