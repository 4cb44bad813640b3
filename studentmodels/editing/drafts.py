"""An edited KC model, fitted, with the tables that show where it still misfits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import step_kc_pairs
from studentmodels.data.log import Log, Outcome
from studentmodels.editing.edits import Edit, apply_edits
from studentmodels.runs.full_fit import FullFit, fit_afm
from studentmodels.support.caching import cached_property


@dataclass(frozen=True, eq=False)
class Draft:
    fitted: FullFit
    figures: dict[str, Any]
    """As `fit_afm` gives them."""

    def change_from(self, other: "Draft") -> dict[str, float] | None:
        """In AIC and BIC, or None if the two cover different rows and so cannot be compared."""
        if self.fitted.design.fingerprint != other.fitted.design.fingerprint:
            return None
        return {figure: self.figures[figure] - other.figures[figure] for figure in ("aic", "bic")}

    @cached_property
    def steps(self) -> pa.Table:
        """Every step of the log. `residual` is its error rate less the predicted one; null without a KC."""
        log, model = self.fitted.log, self.fitted.kc_model
        observations, errors, expected, _ = self._step_totals
        steps, kcs = step_kc_pairs(model)
        starts = np.searchsorted(steps, np.arange(len(log.steps) + 1)).astype(np.int32)
        return pa.table(
            {
                "position": np.arange(len(log.steps)),
                **{column: log.steps[column] for column in ("hierarchy", "problem", "name")},
                "kcs": pa.ListArray.from_arrays(starts, pa.array(model.kcs, pa.string()).take(kcs)),
                "observations": observations,
                "error_rate": _ratio(errors, observations),
                "predicted": _ratio(expected, observations),
                "residual": _ratio(errors - expected, observations),
            }
        )

    @cached_property
    def kcs(self) -> pa.Table:
        """`misfit` is the root mean square of a KC's step residuals, less what chance alone would give."""
        names = self.fitted.kc_model.kcs
        steps, kcs = step_kc_pairs(self.fitted.kc_model)
        observations, errors, expected, variance = self._step_totals
        excess = (np.square(errors - expected) - variance) / np.maximum(observations, 1)
        totals = np.bincount(kcs, observations[steps], len(names))
        return pa.table(
            {
                "name": pa.array(names, pa.string()),
                "steps": np.bincount(kcs, minlength=len(names)),
                "observations": totals.astype(np.int64),
                "misfit": pc.sqrt(_ratio(np.bincount(kcs, excess[steps], len(names)).clip(0), totals)),
            }
        )

    @cached_property
    def _step_totals(self) -> tuple[NDArray[Any], ...]:
        """Each step's observations, errors, expected errors and their variance."""
        log, success = self.fitted.log, self.fitted.predicted
        steps, outcomes, size = log.column("step"), log.column("outcome"), len(log.steps)
        graded, covered = log.graded(), steps[self.fitted.design.rows]
        expected = np.bincount(covered, 1 - success, size)
        return (
            np.bincount(steps[graded], minlength=size),
            np.bincount(steps[graded & (outcomes != Outcome.CORRECT.value)], minlength=size),
            np.where(np.bincount(covered, minlength=size) > 0, expected, np.nan),
            np.bincount(covered, success * (1 - success), size),
        )


def fit_draft(log: Log, model: KCModel, edits: Sequence[Edit] = ()) -> Draft:
    """With no edits, this is the parent with each step's commonest KCs."""
    return Draft(*fit_afm(log, apply_edits(log, model, edits)))


def _ratio(totals: NDArray[Any], counts: NDArray[Any]) -> pa.Array:
    return pa.array(totals / np.where(counts > 0, counts, np.nan), from_pandas=True)
