"""Whether students improve on a KC.

Where everyone meets the steps in one order, a KC's later steps may just be easier, and plain AFM calls that
learning. So the evidence comes from the model that gives each step a difficulty of its own.

Where a tutor stops at mastery, only those who find a KC hard reach its later opportunities, and the slope
across students falls although nobody changes. Within each student it rises instead, as everyone ends on a
right answer. Where students give up, both biases turn round. So a verdict needs both slopes to agree.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from studentmodels.fitting.contract import Fitted, Table, Work
from studentmodels.fitting.design import Design
from studentmodels.models import AFM_STEPS

IMPROVES, WORSENS, UNCLEAR, UNTESTED = "improves", "worsens", "cannot be told", "not tested"
VERDICTS = {
    IMPROVES: "Students improve with practice, after allowing for the difficulty of each step.",
    WORSENS: "Students do worse with practice, after allowing for the difficulty of each step.",
    UNCLEAR: "Any change with practice cannot be told from differences between the steps, or between the "
    "students who go on and those who stop.",
    UNTESTED: "The test of learning has not been run for this KC model.",
}
_Z = float(ndtri(0.975))


def learning_evidence(design: Design, fitted: Fitted | None = None) -> Table:
    """By KC: the verdict as `learning`, and the slope behind it. `fitted` is a full fit of `afm_steps`."""

    def fit() -> Fitted:
        (whole,) = AFM_STEPS.fit_many(design, [np.ones(len(design), np.bool_)], Work())
        return whole

    fitted = fitted or design.derived("learning", fit)
    slope, error = (fitted.tables()["kcs"][name] for name in ("slope", "slope_se"))
    shift, more_variance = design.derived("within students", lambda: _within_students(design, fitted))
    scores = np.stack([slope / error, (slope + shift) / np.sqrt(error**2 + more_variance)])
    verdicts = np.select(
        [(scores > _Z).all(axis=0), (scores < -_Z).all(axis=0)], [IMPROVES, WORSENS], UNCLEAR
    )
    return {
        "learning": verdicts,
        "learning_slope": np.where(np.isnan(error), np.nan, slope),
        "learning_slope_se": error,
    }


def _within_students(design: Design, fitted: Fitted) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """How each KC's slope and its variance would change if every student had an own intercept for the KC.

    It is one Newton step from the fit, with each opportunity measured from the student's mean on the KC.
    """
    entries, kcs = design.opportunities.tocoo(), design.data.kcs
    chance = fitted.predict(design, np.arange(len(design)), False)
    residual, weight = (design.correct - chance)[entries.row], (chance * (1 - chance))[entries.row]

    def centred(group: NDArray[np.int64]) -> NDArray[np.float64]:
        return entries.data - (np.bincount(group, weight * entries.data) / np.bincount(group, weight))[group]

    with np.errstate(divide="ignore", invalid="ignore"):  # A KC that nobody repeats has no slope.
        within = centred(pd.factorize(design.student[entries.row].astype(np.int64) * kcs + entries.col)[0])
        information = np.bincount(entries.col, weight * within**2, kcs)
        across = np.bincount(entries.col, weight * centred(entries.col) ** 2, kcs)
        return np.bincount(entries.col, residual * within, kcs) / information, 1 / information - 1 / across


def untested(kcs: int) -> Table:
    """For a caller who has no time for the test."""
    return {
        "learning": np.full(kcs, UNTESTED),
        "learning_slope": np.full(kcs, np.nan),
        "learning_slope_se": np.full(kcs, np.nan),
    }
