"""The logistic function in lanes. LLVM has no vector exponential of its own."""

import math

from studentmodels.compiled import subroutine
from studentmodels.solver.lanes import Lanes, absolute, minimum, spread, times_power_of_two, where

_SATURATED = 50.0
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


@subroutine
def _exp(x: Lanes) -> Lanes:
    # eˣ = 2ⁿ · eʳ with n = round(x / ln 2), so that |r| < 0.35. The relative error is below 1e-14.
    rounded = x * (1 / math.log(2)) + _ROUNDER
    r = x - (rounded - _ROUNDER) * math.log(2)
    series = spread(_TAYLOR[0])
    for power in range(1, len(_TAYLOR)):
        series = series * r + _TAYLOR[power]
    return times_power_of_two(series, rounded)


@subroutine
def lesser_odds(z: Lanes) -> Lanes:
    """exp(−|z|): the odds of the less likely outcome."""
    return _exp(0.0 - minimum(absolute(z), _SATURATED))


@subroutine
def logistic(z: Lanes) -> Lanes:
    odds = lesser_odds(z)
    return where(z > 0.0, 1.0, odds) / (1.0 + odds)
