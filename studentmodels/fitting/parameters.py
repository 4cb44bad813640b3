"""A fit's parameters with their standard errors, and labels for those that are no ordinary estimate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from studentmodels.fitting.curvature import (
    LARGEST_CLUSTER,
    LARGEST_INVERSE,
    Decomposition,
    Hessian,
    decompose,
    variances,
)
from studentmodels.fitting.fitted import Fitted
from studentmodels.solver import Solver

WITHHELD = "withheld"
STATUSES = {
    "estimated": "The data determine it.",
    "held at 0": "The best slope would be negative, which AFM does not allow.",
    "+infinite": "No finite value: the fit improves without end as it grows, as when a KC is always correct.",
    "-infinite": "No finite value: the fit improves without end as it falls, as when a KC is never correct.",
    "not unique": "Many values fit equally well, as when a KC is never practised twice or is duplicated.",
    WITHHELD: "Too few students practised this KC twice for its slope to be shown.",
}
_SEPARATED = 1e-6  # A residual this small belongs to a row that the fit is predicting ever more surely.
_PRESSING = 1e-5
_WIDTH = 2
_LARGEST_QUICK_CLUSTER = 1000


@dataclass(frozen=True, eq=False)
class ModelValues:
    kcs: pd.DataFrame
    """`kc`, `steps`, `observations`, `probability`; `intercept` and `slope`, with `_se` and `_status`."""
    students: pd.DataFrame
    """`student`, `observations`, `proficiency` and `proficiency_se`."""
    notes: tuple[str, ...]


def slope_statuses(fitted: Fitted) -> NDArray[np.str_]:
    """For each KC. To be quick, it looks for duplicates among fewer KCs than `model_values` does."""
    return _examine(fitted, _LARGEST_QUICK_CLUSTER)[0][1::_WIDTH]


def _examine(fitted: Fitted, largest_cluster: int) -> tuple[NDArray[np.str_], Hessian, Decomposition]:
    """The status of each KC coefficient, and the Hessian that shows it."""
    data, estimates = fitted.design.data, np.nan_to_num(fitted.coefficients)
    size = data.kcs * _WIDTH
    at_zero = np.column_stack([np.zeros(data.kcs, np.bool_), np.nan_to_num(fitted.slopes) <= 0]).ravel()
    informative = np.abs(data.correct - fitted.predicted) > _SEPARATED
    solver = Solver(data)
    work = solver.survey([estimates, np.zeros(len(estimates))], [informative, np.ones_like(informative)])
    is_slope = np.arange(size) % _WIDTH == 1
    free = ~(at_zero & (work.gradient[:size, 0] > _PRESSING))
    hessian = Hessian.of_lane(solver, work, 0)
    parts = decompose(hessian.kcs, free, _WIDTH, largest_cluster)

    observations = _per_kc(fitted, data.row_sets)
    infinite = np.zeros(size, np.bool_)
    if not informative.all():
        # What all the rows would determine, but the informative ones do not, has run off to infinity.
        infinite = decompose(Hessian.of_lane(solver, work, 1).kcs, free, _WIDTH, largest_cluster).determined
        correct = _per_kc(fitted, data.row_sets[data.correct == 1])
        one_outcome = (correct == 0) | (correct == observations)
        infinite = np.where(np.repeat(one_outcome, _WIDTH), ~is_slope, infinite) & ~at_zero
    known = parts.determined | ~free
    cases = [known & at_zero, known, infinite & (estimates[:size] > 0), infinite]
    status = np.select(cases, ["held at 0", "estimated", "+infinite", "-infinite"], "not unique")
    return status, hessian, parts


def model_values(fitted: Fitted) -> ModelValues:
    """A value that is infinite or not unique is NaN, and its status, one of `STATUSES`, says which."""
    data, estimates = fitted.design.data, np.nan_to_num(fitted.coefficients)
    size, observations = data.kcs * _WIDTH, _per_kc(fitted, data.row_sets)
    status, hessian, parts = _examine(fitted, LARGEST_CLUSTER)
    found = variances(hessian, parts)
    errors = np.full(len(estimates), np.nan) if found is None else np.sqrt(np.abs(found))
    errors[:size][status != "estimated"] = np.nan
    values = np.where(np.isin(status, ["estimated", "held at 0"]), estimates[:size], np.nan)
    limits = np.select([status == "+infinite", status == "-infinite"], [1.0, 0.0], expit(values))
    kcs: dict[str, Any] = {
        "kc": fitted.model.kcs,
        "steps": np.bincount(fitted.observed_pairs()[1], minlength=data.kcs),
        "observations": observations,
    }
    for place, name in enumerate(("intercept", "slope")):
        own = slice(place, size, _WIDTH)
        kcs |= {name: values[own], f"{name}_se": errors[own], f"{name}_status": status[own]}
    students = {
        "student": fitted.log.students.to_pandas(),
        "observations": np.diff(data.student_starts).astype(np.int64),
        "proficiency": estimates[size:],
        "proficiency_se": errors[size:],
    }
    kc_table, student_table = (
        pd.DataFrame(columns).loc[columns["observations"] > 0].reset_index(drop=True)
        for columns in (kcs | {"probability": limits[::_WIDTH]}, students)
    )
    return ModelValues(kc_table, student_table, _notes(parts.complete, found is not None))


def _per_kc(fitted: Fitted, sets: NDArray[Any]) -> NDArray[np.int64]:
    """How many of the listed sets hold each KC."""
    model = fitted.model
    uses = np.repeat(np.bincount(sets, minlength=len(model.set_starts) - 1), np.diff(model.set_starts))
    return np.bincount(model.set_kcs, uses, len(model.kcs)).astype(np.int64)


def _notes(complete: bool, has_errors: bool) -> tuple[str, ...]:
    if not complete:
        return (
            f"Shared steps tie over {LARGEST_CLUSTER // _WIDTH:,} KCs together. That is too many for "
            "standard errors, or to check for duplicates, so some of these values may not be unique.",
        )
    if not has_errors:
        return (f"Standard errors need at most {LARGEST_INVERSE:,} students, or half as many KCs.",)
    return ()
