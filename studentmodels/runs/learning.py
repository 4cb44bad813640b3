"""Whether students improve on a KC.

Where everyone meets the steps in one order, a KC's later steps may just be easier, and plain AFM calls that
learning. So the evidence comes from the model that gives each step a difficulty of its own.
"""

import numpy as np
from scipy.special import ndtri

from studentmodels.fitting.contract import Fitted, Table, Work
from studentmodels.fitting.design import Design
from studentmodels.models import AFM_STEPS

IMPROVES, WORSENS, UNCLEAR, UNTESTED = "improves", "worsens", "cannot be told", "not tested"
VERDICTS = {
    IMPROVES: "Students improve with practice, after allowing for the difficulty of each step.",
    WORSENS: "Students do worse with practice, after allowing for the difficulty of each step.",
    UNCLEAR: "Any change with practice cannot be told from differences between the steps.",
    UNTESTED: "The test of learning has not been run for this KC model.",
}
_Z = float(ndtri(0.975))


def learning_evidence(design: Design, fitted: Fitted | None = None) -> Table:
    """By KC: the verdict as `learning`, and the slope behind it. `fitted` is a full fit of `afm_steps`."""

    def fit() -> Fitted:
        (whole,) = AFM_STEPS.fit_many(design, [np.ones(len(design), np.bool_)], Work())
        return whole

    kcs = (fitted or design.derived("learning", fit)).tables()["kcs"]
    slope, error = kcs["slope"], kcs["slope_se"]
    verdicts = np.select([slope > _Z * error, slope < -_Z * error], [IMPROVES, WORSENS], UNCLEAR)
    return {
        "learning": verdicts,
        "learning_slope": np.where(np.isnan(error), np.nan, slope),
        "learning_slope_se": error,
    }


def untested(kcs: int) -> Table:
    """For a caller who has no time for the test."""
    return {
        "learning": np.full(kcs, UNTESTED),
        "learning_slope": np.full(kcs, np.nan),
        "learning_slope_se": np.full(kcs, np.nan),
    }
