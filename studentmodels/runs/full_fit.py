"""A student model's fit to all of its rows, which curves and model values are made from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.fitting.contract import Fitted, Mask, StudentModel
from studentmodels.fitting.design import Design, build_design
from studentmodels.fitting.figures import criteria
from studentmodels.models.logistic.family import AFM, FIT_TOLERANCE
from studentmodels.solver import Fit
from studentmodels.support.caching import cached_property
from studentmodels.support.grouping import Integers, group_rows


@dataclass(frozen=True, eq=False, kw_only=True)
class FullFit:
    """A `Result` is one, and so is `fit_afm`'s answer."""

    design: Design = field(repr=False)
    student_model: StudentModel = field(repr=False)
    fitted: Fitted = field(repr=False)
    find_afm: Callable[[], "FullFit"] | None = field(default=None, repr=False)
    """Spares `afm` a fit, for a caller who has one."""

    @property
    def log(self) -> Log:
        return self.design.log

    @property
    def model(self) -> KCModel | None:
        return self.design.model

    @property
    def kc_model(self) -> KCModel:
        """`model`, for what cannot do without one."""
        if not self.model:
            raise InputError("This needs KCs. Evaluate the student model with a KC model first.")
        return self.model

    @cached_property
    def predicted(self) -> NDArray[np.float64]:
        """The chance of success in each row of `design`."""
        every_row = np.arange(len(self.design), dtype=np.uint32)
        return self.fitted.predict(self.design, every_row, self.student_model.traits.learns_online)

    @property
    def afm(self) -> "FullFit":
        """AFM with the same KC model, whose slopes DataShop's categories rest on."""
        if self.student_model is AFM:
            return self
        return self.design.derived("AFM", self.find_afm or (lambda: fit_afm(self.log, self.kc_model)[0]))

    def observed_pairs(self, only_steps: Integers | None = None) -> tuple[Integers, Integers]:
        """Steps, and beside each a KC that it has in some observation. Each pair comes once."""
        steps, sets = self.design.step, self.design.data.row_sets
        if only_steps is not None:
            wanted = np.isin(steps, only_steps)
            steps, sets = steps[wanted], sets[wanted]
        first = group_rows(steps, sets).first_rows()
        sizes, kcs = self.kc_model.kcs_of(sets[first])
        steps = np.repeat(steps[first], sizes)
        first = group_rows(steps, kcs).first_rows()
        return steps[first], kcs[first]


def fit_afm(log: Log, model: KCModel) -> tuple[FullFit, dict[str, Any]]:
    """The fit and its information criteria, without cross-validation."""
    design = build_design(log, model)
    every_row = np.ones(len(design), np.bool_)
    (fit,) = AFM.solver(design, AFM.slopes).fit([every_row], kc_ridge=0.0, tolerance=FIT_TOLERANCE)
    fitted, figures = read_afm(fit, design, every_row)
    return FullFit(design=design, student_model=AFM, fitted=fitted), figures


def read_afm(fit: Fit, design: Design, training: Mask) -> tuple[Fitted, dict[str, Any]]:
    """The solver's fit to these rows, and its information criteria."""
    fitted = AFM.read(fit, design, training)
    counts = {
        "kcs": int(np.count_nonzero(fit.trained)),
        "students": design.students,
        "converged": fit.converged,
    }
    return fitted, criteria(int(np.count_nonzero(training)), fitted.likelihood) | counts
