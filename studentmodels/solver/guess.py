"""Where a fit starts when nothing better is known."""

import math

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.structure import Observations, Rows
from studentmodels.support.compiled import kernel

_KCS_SPREAD = 1.15  # A success rate over unlike students lies nearer to ½ than a typical student's.


def first_guess(data: Observations, rows: Rows, student_ridge: float) -> NDArray[np.float64]:
    """Each intercept from its KC's success rate, and each proficiency from how its student beat those."""
    guess = np.zeros(data.kcs * len(data.bounded) + len(data.student_starts) - 1)
    _fill(data, rows, student_ridge, np.zeros((data.kcs, 3)), np.empty(len(data.set_starts) - 1), guess)
    return guess


@kernel
def _fill(
    data: Observations,
    rows: Rows,
    student_ridge: float,
    tallies: NDArray[np.float64],
    set_rates: NDArray[np.float64],
    guess: NDArray[np.float64],
) -> None:
    """`tallies` has each KC's rows, successes, and entries on those rows."""
    student_starts, row_sets, set_starts, set_kcs, correct, _, kcs, bounded = data
    for kc_set in range(len(set_rates)):
        right, size = 0, set_starts[kc_set + 1] - set_starts[kc_set]
        for row in range(rows.row_starts[kc_set], rows.row_starts[kc_set + 1]):
            right += rows.correct[row]
        count = float(rows.row_starts[kc_set + 1] - rows.row_starts[kc_set])
        for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
            tallies[set_kcs[place], 0] += count
            tallies[set_kcs[place], 1] += right
            tallies[set_kcs[place], 2] += count * size
    for kc in range(kcs):
        count, successes, entries = tallies[kc, 0], tallies[kc, 1], tallies[kc, 2]
        # The KCs of a step share its logit.
        logit = math.log((successes + 0.5) / (count - successes + 0.5)) * count / max(entries, 1.0)
        guess[kc * len(bounded)] = logit * _KCS_SPREAD
    for kc_set in range(len(set_rates)):
        logit = 0.0
        for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
            logit += guess[set_kcs[place] * len(bounded)]
        set_rates[kc_set] = 1 / (1 + math.exp(-logit / _KCS_SPREAD))
    for student in range(len(student_starts) - 1):
        right, expected = 0, 0.0
        for row in range(student_starts[student], student_starts[student + 1]):
            right += correct[row]
            expected += set_rates[row_sets[row]]
        count, prior = float(student_starts[student + 1] - student_starts[student]), 2 * student_ridge + 0.5
        odds = (right + prior) / (count - right + prior) * (count - expected + prior) / (expected + prior)
        guess[kcs * len(bounded) + student] = math.log(odds) * _KCS_SPREAD
