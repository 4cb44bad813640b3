"""The logistic function in lanes. LLVM has no vector exponential of its own."""

import math

from studentmodels.solver.lanes import Lanes, absolute, maximum, minimum, times_power_of_two
from studentmodels.support.compiled import subroutine

_SATURATED = 50.0
_ROUNDER = 1.5 * 2.0**52
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12))


@subroutine
def _exp(x: Lanes) -> Lanes:
    # eˣ = 2ⁿ · eʳ with n = round(x / ln 2), so that |r| < 0.35. The relative error is below 1e-14.
    rounded = x * (1 / math.log(2)) + _ROUNDER
    r = x - (rounded - _ROUNDER) * math.log(2)
    # The Taylor series in Estrin's order, whose terms the processor can work on side by side.
    c, r2 = _TAYLOR, r * r
    low = (r * c[1] + c[0]) + r2 * (r * c[3] + c[2])
    middle = (r * c[5] + c[4]) + r2 * (r * c[7] + c[6])
    high = (r * c[9] + c[8]) + r2 * (r * c[11] + c[10])
    series = low + (r2 * r2) * (middle + (r2 * r2) * high)
    return times_power_of_two(series, rounded)


@subroutine
def lesser_odds(z: Lanes) -> Lanes:
    """exp(−|z|): the odds of the less likely outcome."""
    return _exp(0.0 - minimum(absolute(z), _SATURATED))


@subroutine
def odds_of(z: Lanes) -> Lanes:
    """exp(z), held within the range that a logit needs."""
    return _exp(maximum(minimum(z, _SATURATED), -_SATURATED))
