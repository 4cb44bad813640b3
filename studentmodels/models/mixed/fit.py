"""A fitted mixed model, which is all in its tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from studentmodels.fitting.contract import Exhibit, Likelihood, Mask, Tables
from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Course, OnlineStudent
from studentmodels.models.mixed.conditions import contrast_names
from studentmodels.models.mixed.exhibits import student_exhibits
from studentmodels.models.mixed.predicting import MixedStudent, chances, effects_in, typical_belief
from studentmodels.models.mixed.regression import Floats
from studentmodels.support.grouping import Integers

_OFFSETS = (
    "Each offset is a departure from the overall intercept or slope, drawn towards 0 where rows are few."
)


@dataclass(frozen=True, eq=False)
class MixedFit:
    description: str
    parameters: Tables
    converged: bool = True
    likelihood: Likelihood | None = None
    """Of a full fit that was not loaded."""

    def predict(self, data: Design, rows: Integers, adapt: bool) -> Floats:
        return chances(self.parameters, data, rows, adapt)

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        effects = effects_in(self.parameters, len(course.steps), course.kcs)
        belief = typical_belief(self.parameters["overall"])
        return lambda: MixedStudent(effects, belief)

    def tables(self) -> Tables:
        return self.parameters

    def describe(self) -> str:
        return self.description

    def support(self, data: Design) -> Mapping[str, Mask]:
        """Which KCs of which rows inform the slopes, in the order of `data.kcs`' entries."""
        kcs = self.parameters.get("kcs", {})
        return {name: data.data.counts > 0 for name in ("slope", "slope_offset") if name in kcs}

    def examine(self, data: Design, thorough: bool = True) -> tuple[Tables, tuple[str, ...]]:
        """The tables with the status of each KC's values. One that is undetermined becomes NaN."""
        if "kcs" not in self.parameters:
            return self.parameters, ()
        kcs = self.parameters["kcs"]
        if "slope_offset" in kcs:
            repeated = data.opportunities.sum(axis=0) > 0
            examined = {**kcs, **_with_status("slope_offset", kcs["slope_offset"], repeated)}
            return {**self.parameters, "kcs": examined}, (_OFFSETS,)
        examined = {}
        for name in ("intercept", "slope"):
            errors = kcs[f"{name}_se"]
            examined |= {name: kcs[name], f"{name}_se": errors} | _with_status(
                name, kcs[name], ~np.isnan(errors)
            )
        return {**self.parameters, "kcs": examined}, ()

    def row_names(self, data: Design) -> Tables:
        contrasts = self.parameters.get("conditions")
        return {"conditions": contrast_names(data, len(contrasts["students"]))} if contrasts else {}

    def exhibits(self, data: Design) -> list[Exhibit]:
        has_rates = "slope_offset" in self.parameters["students"]
        return student_exhibits(self.parameters, data) if has_rates else []


def _with_status(name: str, values: Floats, determined: Mask) -> dict[str, Any]:
    return {
        name: np.where(determined, values, np.nan),
        f"{name}_status": np.where(determined, "estimated", "undetermined"),
    }
