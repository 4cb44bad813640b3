"""Intervals over runs that share students, with Nadeau and Bengio's correction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from studentmodels.fitting.folds import HELD_OUT_SHARE

_SPLIT_OVERLAP = HELD_OUT_SHARE / (1 - HELD_OUT_SHARE)


@dataclass(frozen=True)
class Interval:
    mean: float | None
    low: float | None = None
    high: float | None = None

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
