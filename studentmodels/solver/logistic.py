"""The logistic function in lanes. LLVM has no vector exponential of its own."""

import math

from studentmodels.solver.lanes import Lanes, absolute, is_single, maximum, minimum, times_power_of_two
from studentmodels.support.compiled import subroutine

SATURATED = 50.0
"""A logit beyond this is as good as infinite."""


@subroutine
def exp_as_ratio(x: Lanes) -> tuple[Lanes, Lanes]:
    """A numerator and a denominator, so that a caller who divides anyway divides only once."""
    # eˣ = 2ⁿ · eʳ with n = round(x / ln 2), so that |r| < 0.35.
    rounder = 1.5 * 2.0**23 if is_single(x) else 1.5 * 2.0**52  # A sum with it has no room for a fraction.
    rounded = x * (1 / math.log(2)) + rounder
    r = x - (rounded - rounder) * math.log(2)
    square = r * r
    # Padé's ratio for eʳ, as exact as the precision allows.
    if is_single(x):
        even, odd = square * 12.0 + 120.0, square + 60.0
    else:
        even, odd = (square * 30.0 + 3360.0) * square + 30240.0, (square + 420.0) * square + 15120.0
    return times_power_of_two(even + odd * r, rounded), even - odd * r


@subroutine
def odds_of(z: Lanes) -> tuple[Lanes, Lanes]:
    """exp(z) as a ratio, held within the range that a logit needs."""
    return exp_as_ratio(maximum(minimum(z, SATURATED), -SATURATED))


@subroutine
def error_and_weight(against: Lanes, in_favour: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """From the odds against an outcome: the error, with the sign of `against`; its weight; and the chance."""
    share = 1.0 / (absolute(against) + in_favour)
    error, chance = against * share, in_favour * share
    return error, absolute(error) * chance, chance
