"""Chances of success from a mixed model's tables."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from studentmodels.fitting.contract import Table, Tables
from studentmodels.fitting.design import Design
from studentmodels.models.mixed.regression import Floats
from studentmodels.models.mixed.terms import mean_opportunities
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers


def chances(tables: Tables, data: Design, rows: Integers, adapt: bool) -> Floats:
    """With `adapt`, each student's own effects are learned along the rows."""
    overall, students, student = tables["overall"], tables["students"], data.student.take(rows)
    practice = mean_opportunities(data).take(rows) if "slope" in overall else np.zeros(len(rows))
    logits = _typical_logits(tables, data, rows, practice)
    if adapt:
        _learn_students(student, data.correct.take(rows), practice, *_student_covariance(overall), logits)
        return logits
    logits += np.nan_to_num(students["proficiency"]).take(student)
    if "slope_offset" in students:
        logits += np.nan_to_num(students["slope_offset"]).take(student) * practice
    return expit(logits)


def _typical_logits(tables: Tables, data: Design, rows: Integers, practice: Floats) -> Floats:
    overall, logits = tables["overall"], np.zeros(len(rows))
    if "kcs" in tables:
        kcs, suffix = data.kcs[rows], "_offset" if "slope_offset" in tables["kcs"] else ""
        intercepts, slopes = tables["kcs"][f"intercept{suffix}"], tables["kcs"][f"slope{suffix}"]
        logits += kcs @ np.nan_to_num(intercepts) + data.opportunities[rows] @ np.nan_to_num(slopes)
        if "logit" in overall:  # As in AFM, it stands in where no KC of a row was trained.
            logits[kcs @ ~np.isnan(intercepts) == 0] = overall["logit"].item()
    if "intercept" in overall:
        logits += overall["intercept"].item()
    if "slope" in overall:
        logits += overall["slope"].item() * practice
    if "steps" in tables:
        logits += np.nan_to_num(tables["steps"]["easiness"]).take(data.step.take(rows))
    return logits


def _student_covariance(overall: Table) -> tuple[float, float, float]:
    """The variance of the intercepts, their covariance with the slopes, and the variance of those."""
    level, rate, correlation = (
        float(np.nan_to_num(overall[name].item())) if name in overall else 0.0
        for name in ("student_sd", "student_slope_sd", "student_correlation")
    )
    return level**2, correlation * level * rate, rate**2


@kernel
def _learn_students(
    students: NDArray[np.int32],
    correct: NDArray[np.uint8],
    practice: Floats,
    level_variance: float,
    covariance: float,
    rate_variance: float,
    logits: Floats,
) -> None:
    """Turns a typical student's logits into the chances of each row's own, so far as known then."""
    level = rate = of_level = of_both = of_rate = 0.0
    for row in range(len(students)):
        if row == 0 or students[row] != students[row - 1]:
            level, rate, of_level, of_both, of_rate = 0.0, 0.0, level_variance, covariance, rate_variance
        count = practice[row]
        chance = logits[row] = 1 / (1 + np.exp(-(logits[row] + level + rate * count)))
        # A Kalman filter's update, which needs no inverse and so allows a variance of 0.
        with_level, with_rate = of_level + of_both * count, of_both + of_rate * count
        weight = chance * (1 - chance)
        damping = 1 / (1 + weight * (with_level + with_rate * count))
        level += damping * with_level * (correct[row] - chance)
        rate += damping * with_rate * (correct[row] - chance)
        of_level -= damping * weight * with_level * with_level
        of_both -= damping * weight * with_level * with_rate
        of_rate -= damping * weight * with_rate * with_rate
