"""Chances of success from a logistic fit."""

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.design import Design
from studentmodels.solver import Observations
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers

_Indices = NDArray[np.uint32]
_NO_PROFICIENCIES = np.empty(0)


def chances(
    design: Design,
    data: Observations,
    rows: Integers,
    coefficients: NDArray[np.float64],
    proficiencies: NDArray[np.float64] | None,
    fallback: float,
    adapt: bool,
) -> NDArray[np.float64]:
    """With `adapt`, each student's proficiency is learned along the rows."""
    rows, odds = np.asarray(rows, np.uint32), np.empty(len(rows))
    known = _NO_PROFICIENCIES if proficiencies is None else proficiencies
    sets = data.row_sets, data.set_starts, data.set_kcs
    _negative_logits(
        rows, design.student, design.entry_starts, *sets, data.counts, coefficients, known, fallback, odds
    )
    np.exp(odds, out=odds)
    if adapt:
        _learn_proficiencies(rows, design.student, data.correct, odds)
        return odds
    odds += 1
    return np.reciprocal(odds, out=odds)


@kernel
def _negative_logits(
    rows: _Indices,
    students: NDArray[np.int32],
    entry_starts: _Indices,
    row_sets: _Indices,
    set_starts: _Indices,
    set_kcs: _Indices,
    counts: NDArray[np.float32],
    coefficients: NDArray[np.float64],
    proficiencies: NDArray[np.float64],
    fallback: float,
    out: NDArray[np.float64],
) -> None:
    slopes = coefficients.shape[1] - 1
    for at, row in enumerate(rows):
        entry, logit, trained = entry_starts[row] * slopes, 0.0, False
        for place in range(set_starts[row_sets[row]], set_starts[row_sets[row] + 1]):
            kc = set_kcs[place]
            if not np.isnan(coefficients[kc, 0]):
                trained = True
                logit += coefficients[kc, 0]
                for slope in range(slopes):
                    logit += coefficients[kc, slope + 1] * counts[entry + slope]
            entry += slopes
        proficiency = proficiencies[students[row]] if len(proficiencies) else 0.0
        out[at] = min(-(proficiency + (logit if trained else fallback)), 700.0)  # e⁷¹⁰ overflows.


@kernel
def _learn_proficiencies(
    rows: _Indices, students: NDArray[np.int32], correct: NDArray[np.uint8], odds: NDArray[np.float64]
) -> None:
    """Turns the odds against a typical student into the chances of each row's own, so far as known then."""
    student, mean, precision = -1, 0.0, 1.0
    for at, row in enumerate(rows):
        if students[row] != student:
            student, mean, precision = students[row], 0.0, 1.0
        chance = odds[at] = 1 / (1 + odds[at] * np.exp(-mean))
        precision += chance * (1 - chance)
        mean += (correct[row] - chance) / precision
