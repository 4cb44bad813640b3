"""Tests of many KCs, steps or students at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc

LEVEL = 0.05


def stand_out(p_values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """By Bonferroni's rule: where nothing is so, the chance that any is marked is at most `LEVEL`.

    NaN marks what was not tested.
    """
    return p_values * np.count_nonzero(~np.isnan(p_values)) < LEVEL


def at_least(count: NDArray[Any], trials: NDArray[Any], chance: NDArray[Any] | float) -> NDArray[np.float64]:
    """The binomial chance of so many or more. The counts need not be whole.

    Where the trials' chances differ, their mean gives a cautious answer in the tails.
    """
    return np.where(count > 0, betainc(np.where(count > 0, count, 1), trials - count + 1, chance), 1.0)
