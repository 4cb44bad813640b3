"""One AFM fit of all of a model's rows."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.fitting.design import Design, build_design, predict_all
from studentmodels.fitting.statistical_models import AFM, StatisticalModel
from studentmodels.solver import Fit, Solver
from studentmodels.support.caching import cached_property
from studentmodels.support.grouping import Integers, group_rows

FIT_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Fitted:
    """What curves and model values are made from. A `Result` is one, and so is `fit_afm`'s answer."""

    log: Log = field(repr=False)
    model: KCModel = field(repr=False)
    coefficients: NDArray[np.float64] = field(repr=False)
    """Each KC's intercept and slope in turn (NaN without observations), then each student's proficiency."""

    @property
    def kind(self) -> StatisticalModel:
        return AFM

    @cached_property
    def design(self) -> Design:
        return build_design(self.log, self.model, self.kind)

    @cached_property
    def predicted(self) -> NDArray[np.float64]:
        """The chance of success in each row of `design`."""
        return predict_all(self.design, self.coefficients)

    def observed_pairs(self, only_steps: Integers | None = None) -> tuple[Integers, Integers]:
        """Steps, and beside each a KC that it has in some observation. Each pair comes once."""
        steps, sets = self.log.column("step")[self.design.rows], self.design.data.row_sets
        if only_steps is not None:
            wanted = np.isin(steps, only_steps)
            steps, sets = steps[wanted], sets[wanted]
        first = group_rows(steps, sets).first_rows()
        sizes, kcs = self.model.kcs_of(sets[first])
        steps = np.repeat(steps[first], sizes)
        first = group_rows(steps, kcs).first_rows()
        return steps[first], kcs[first]

    @property
    def slopes(self) -> NDArray[np.float64]:
        if self.kind is not AFM:
            raise InputError(f"Curves and model values are AFM's, and this is a fit of {self.kind.label}.")
        return self.coefficients[1 : 2 * len(self.model.kcs) : 2]


def fit_afm(log: Log, model: KCModel) -> tuple[Fitted, dict[str, Any]]:
    """The fit and its `information_criteria`, without cross-validation."""
    design = build_design(log, model)
    (fit,) = Solver(design.data).fit(
        [np.ones(len(design.rows), np.bool_)], kc_ridge=0.0, tolerance=FIT_TOLERANCE
    )
    found = Fitted(log, model, with_untrained_missing(fit, design))
    vars(found)["design"] = design
    return found, information_criteria(design, fit) | {"converged": fit.converged}


def information_criteria(design: Design, fit: Fit) -> dict[str, Any]:
    kcs, width = int(np.count_nonzero(fit.trained)), len(design.data.bounded)
    proficiencies = fit.parameters[design.data.kcs * width :]
    parameters = design.students * design.kind.has_proficiencies + width * kcs
    return criteria(len(design.rows), parameters, -fit.loss) | {
        "kcs": kcs,
        "students": design.students,
        "plain_log_likelihood": float(np.square(proficiencies).sum()) / 2 - fit.loss,
    }


def criteria(n: int, k: int | None, log_likelihood: float | None) -> dict[str, Any]:
    """For `n` observations and `k` parameters."""
    given = {"observations": n, "parameters": k, "log_likelihood": log_likelihood}
    if k is None or log_likelihood is None:
        return given | dict.fromkeys(("aic", "bic", "aicc"))
    aic = 2 * k - 2 * log_likelihood
    aicc = aic + 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else None
    return given | {"aic": aic, "bic": k * math.log(n) - 2 * log_likelihood, "aicc": aicc}


def with_untrained_missing(fit: Fit, design: Design) -> NDArray[np.float64]:
    parameters = fit.parameters.copy()
    parameters[np.flatnonzero(~np.repeat(fit.trained, len(design.data.bounded)))] = np.nan
    return parameters
