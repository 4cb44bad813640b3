"""Scores held-out predictions, whoever made them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.design import Design
from studentmodels.fitting.figures import Score
from studentmodels.fitting.folds import NEVER_HELD_OUT
from studentmodels.fitting.metrics import auc
from studentmodels.fitting.schemes import HoldOut, Scheme
from studentmodels.support.compiled import kernel

CONSTANT = "constant"
"""Beside the schemes' errors: those of giving every row the overall success rate."""

_LEAST_CHANCE = 1e-15  # Keeps the log loss of a sure but wrong prediction finite.
_LEAST_LIKELIHOOD = 1e-280
_CALIBRATION_BINS = 10


class UnitErrors(NamedTuple):
    """For each student or step: the sum of its held-out squared errors, and its observations."""

    squared_errors: NDArray[np.float64]
    observations: NDArray[np.int64]


def score_held_out(
    design: Design,
    scheme: Scheme,
    hold_out: HoldOut,
    predicted: NDArray[np.float64],
    trained: int | None = None,
) -> tuple[Score, UnitErrors]:
    """The errors are by what the scheme resamples."""
    correct, starts = design.correct, design.data.student_starts
    if not hold_out.tests_every_row:
        tested = np.flatnonzero(hold_out.fold_of_row != NEVER_HELD_OUT)
        predicted, correct = predicted.take(tested), correct.take(tested)
        starts = np.searchsorted(tested, starts).astype(np.uint32)
    area = auc(predicted, correct)
    calibration = _calibration(predicted, correct, starts) if scheme.adapts else None
    by_unit = by_student = UnitErrors(np.empty(len(starts) - 1), np.diff(starts).astype(np.int64))
    log_loss = _sum_errors(predicted, correct, starts, by_student.squared_errors) / len(predicted)
    if scheme.resamples == "steps":
        by_unit = UnitErrors(np.zeros(len(design.log.steps)), np.zeros(len(design.log.steps), np.int64))
        _sum_by_step(predicted, correct, design.step.view(np.uint32), by_unit)
    rmse = math.sqrt(by_student.squared_errors.sum() / len(predicted))
    return Score(rmse, None if math.isnan(area) else area, log_loss, trained, calibration), by_unit


def constant_errors(design: Design) -> UnitErrors:
    starts = design.data.student_starts
    observations = np.diff(starts).astype(np.int64)
    successes, present = np.zeros(len(observations)), observations > 0
    successes[present] = np.add.reduceat(design.correct, starts[:-1][present], dtype=np.float64)
    rate = successes.sum() / len(design)
    return UnitErrors(successes * (1 - rate) ** 2 + (observations - successes) * rate**2, observations)


def trained_rows(design: Design, hold_out: HoldOut) -> int:
    """How many held-out rows have a KC that their fold's training rows have too."""
    data = design.data
    return _count_trained(data.row_sets, data.set_starts, data.set_kcs, data.kcs, hold_out.fold_of_row)


def _calibration(
    predicted: NDArray[np.float64], correct: NDArray[np.uint8], starts: NDArray[np.uint32]
) -> list[dict[str, float]]:
    totals = np.zeros((_CALIBRATION_BINS, 5))
    _sum_bins(predicted, correct, starts, totals)
    return [
        {
            "predicted": chances / n,
            "observed": successes / n,
            "observations": int(n),
            "students": int(students),
        }
        for n, chances, successes, students, _ in totals.tolist()
        if n
    ]


@kernel
def _sum_errors(
    predicted: NDArray[np.float64],
    correct: NDArray[np.uint8],
    starts: NDArray[np.uint32],
    squared_errors: NDArray[np.float64],
) -> float:
    """Fills in each student's squared errors, and returns the log loss of all rows."""
    log_loss, likelihood = 0.0, 1.0
    for student in range(len(squared_errors)):
        total = 0.0
        for row in range(starts[student], starts[student + 1]):
            error = abs(predicted[row] - correct[row])
            total += error * error
            likelihood *= max(1 - error, _LEAST_CHANCE)
            if likelihood < _LEAST_LIKELIHOOD:  # One logarithm serves hundreds of rows.
                log_loss, likelihood = log_loss - math.log(likelihood), 1.0
        squared_errors[student] = total
    return log_loss - math.log(likelihood)


@kernel
def _sum_by_step(
    predicted: NDArray[np.float64], correct: NDArray[np.uint8], steps: NDArray[np.uint32], sums: UnitErrors
) -> None:
    for row in range(len(steps)):
        sums.squared_errors[steps[row]] += (predicted[row] - correct[row]) ** 2
        sums.observations[steps[row]] += 1


@kernel
def _sum_bins(
    predicted: NDArray[np.float64],
    correct: NDArray[np.uint8],
    starts: NDArray[np.uint32],
    totals: NDArray[np.float64],
) -> None:
    """For each tenth of the range of chances: its rows, chances, successes, students and last student."""
    for student in range(1, len(starts)):
        for row in range(starts[student - 1], starts[student]):
            place = min(int(predicted[row] * len(totals)), len(totals) - 1)
            totals[place, 0] += 1
            totals[place, 1] += predicted[row]
            totals[place, 2] += correct[row]
            totals[place, 3] += totals[place, 4] != student
            totals[place, 4] = student


@kernel
def _count_trained(
    row_sets: NDArray[np.uint32],
    set_starts: NDArray[np.uint32],
    set_kcs: NDArray[np.uint32],
    kcs: int,
    fold_of_row: NDArray[np.uint8],
) -> int:
    # A bit for each fold that has a row of the set, then of the KC, then of any KC of the set.
    of_set, of_kc = np.zeros(len(set_starts) - 1, np.uint16), np.zeros(kcs, np.uint16)
    for row in range(len(row_sets)):
        of_set[row_sets[row]] |= 1 << fold_of_row[row]
    for kc_set in range(len(of_set)):
        for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
            of_kc[set_kcs[place]] |= of_set[kc_set]
    for kc_set in range(len(of_set)):
        for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
            of_set[kc_set] |= of_kc[set_kcs[place]]
    trained = 0
    for row in range(len(row_sets)):
        trained += (of_set[row_sets[row]] != 1 << fold_of_row[row]) & (fold_of_row[row] != NEVER_HELD_OUT)
    return trained
