"""How far a difference in held-out RMSE might move with other students, or other steps."""

import gc
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

FEWEST_UNITS = 5
"""An interval needs at least this many of what it resamples, which is students or steps."""
SIGNIFICANCE = 0.05

_RESAMPLES = 2000
_MOST_POOLS = 1000
_BYTES_OF_DRAWS = 64_000_000
_SAME_RMSE = 1e-7
_SOLVER_ERROR = 1e-5
_FROZEN_BY_PYTHON = 1000
_collecting = threading.Lock()
_seen_frozen = threading.Event()


@dataclass(frozen=True)
class Difference:
    """One RMSE minus another, with its 95% interval and two-sided p-value, both unadjusted."""

    estimate: float
    low: float
    high: float
    p_value: float


def paired_difference(
    squared_errors_a: NDArray[np.float64],
    squared_errors_b: NDArray[np.float64],
    observations: NDArray[np.int64],
    *,
    seed: int = 0,
) -> Difference | None:
    """RMSE a minus RMSE b, from each student's (or step's) summed squared errors and observations.

    None if either has no figure, or if fewer than `FEWEST_UNITS` have observations.
    """
    return paired_differences([squared_errors_a], squared_errors_b, observations, seed=seed)[0]


def paired_differences(
    squared_errors: Sequence[NDArray[np.float64]],
    baseline: NDArray[np.float64],
    observations: NDArray[np.int64],
    *,
    seed: int = 0,
) -> list[Difference | None]:
    """`paired_difference` of many models from one baseline, on the same resamples.

    The bootstrap gives a standard error, and Student's t the rest. Percentiles would cover too seldom with
    few units, and could not give the tiny p-values that a correction for hundreds of models asks for.
    """
    units = np.flatnonzero(observations)
    if len(units) < FEWEST_UNITS:
        return [None] * len(squared_errors)
    pools = min(len(units), _MOST_POOLS)
    pool_of_unit = _deal(len(units), pools, seed)
    series = [observations, baseline, *squared_errors]
    sums = np.array([np.bincount(pool_of_unit, np.asarray(each)[units]) for each in series])
    estimates = _from_baseline(sums.sum(axis=1))
    resampled = _exactly_summable(sums) @ _draws(pools, seed)
    errors = _from_baseline(resampled).std(axis=1, ddof=1) * math.sqrt(pools / (pools - 1))
    return [_difference(*pair, pools - 1) for pair in zip(estimates.tolist(), errors.tolist(), strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values of one family of tests after Holm's correction, in the same order."""
    return list(p_values if len(p_values) < 2 else _holm(tuple(p_values)))


@lru_cache(maxsize=1024)
def _holm(p_values: tuple[float, ...]) -> list[float]:
    from statsmodels.stats.multitest import multipletests  # noqa: PLC0415 (It takes half a second.)

    # statsmodels ends with a full garbage collection, which is slow unless existing objects are frozen.
    with _collecting:
        if not (was_frozen := _program_has_frozen_objects()):
            gc.freeze()
        try:
            return multipletests(p_values, method="holm")[1].tolist()
        finally:
            if not was_frozen:
                gc.unfreeze()


def _program_has_frozen_objects() -> bool:
    """Counting them is nearly as slow as collecting them, so a yes is remembered."""
    if not _seen_frozen.is_set() and gc.get_freeze_count() > _FROZEN_BY_PYTHON:
        _seen_frozen.set()
    return _seen_frozen.is_set()


def _exactly_summable(sums: NDArray[np.number]) -> NDArray[np.float64]:
    """Rounded in the 13th digit, so that a resample's total is exact in any order of addition.

    The order depends on how many models are compared at once, and so on which fits ended together.
    """
    step = np.ldexp(1.0, np.frexp(sums.max(axis=1, keepdims=True))[1] - 53 + _MOST_POOLS.bit_length())
    return np.round(sums / step) * step


def _from_baseline(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    rmse = np.sqrt(totals[1:] / totals[0])
    return rmse[1:] - rmse[0]


def _difference(estimate: float, error: float, freedom: int) -> Difference | None:
    if math.isnan(estimate):
        return None
    if max(abs(estimate), error) < _SAME_RMSE:
        return Difference(0.0, 0.0, 0.0, 1.0)
    error = max(error, _SOLVER_ERROR)  # Or the solver's rounding could tell equivalent models apart.
    margin = error * float(stdtrit(freedom, 1 - SIGNIFICANCE / 2))
    p_value = 2 * float(stdtr(freedom, -abs(estimate) / error))
    return Difference(estimate, estimate - margin, estimate + margin, p_value)


def _deal(units: int, pools: int, seed: int) -> NDArray[np.intp]:
    """Puts the students or steps into random pools, so that the bootstrap's work has a bound.

    The pools are as independent of each other as their members are.
    """
    return _generator(seed, 0).permutation(units) % pools


@cached(LRUCache(_BYTES_OF_DRAWS, lambda draws: draws.nbytes), lock=threading.Lock())
def _draws(pools: int, seed: int) -> NDArray[np.float64]:
    """How often each pool is drawn, by pool and resample. A board needs one for each count of units."""
    drawn = _generator(seed, 1).integers(pools, size=(_RESAMPLES, pools))
    drawn += pools * np.arange(_RESAMPLES)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64).T


def _generator(seed: int, stream: int) -> np.random.Generator:
    return np.random.default_rng([seed % 2**64, stream])
