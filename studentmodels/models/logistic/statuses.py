"""A logistic fit's standard errors, and labels for the parameters that are no ordinary estimate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from studentmodels.fitting.contract import Table, Tables
from studentmodels.fitting.design import rows_by_kc
from studentmodels.models.logistic.curvature import (
    LARGEST_CLUSTER,
    LARGEST_INVERSE,
    Decomposition,
    Hessian,
    decompose,
    variances,
)
from studentmodels.solver import Solver

_SEPARATED = 1e-6  # A residual this small belongs to a row that the fit is predicting ever more surely.
_PRESSING = 1e-5
_LARGEST_QUICK_CLUSTER = 1000


def examine(
    solver: Solver,
    kcs: Table,
    proficiencies: NDArray[np.float64] | None,
    predicted: NDArray[np.float64],
    thorough: bool,
) -> tuple[Tables, tuple[str, ...]]:
    """A value that is infinite or not unique becomes NaN, and its status says which.

    Unless `thorough`, it gives no standard errors, and looks for duplicates among fewer KCs.
    """
    width, students = len(kcs), np.zeros(solver.size.students) if proficiencies is None else proficiencies
    coefficients = np.nan_to_num(np.column_stack(list(kcs.values()))).ravel()
    largest = LARGEST_CLUSTER if thorough else _LARGEST_QUICK_CLUSTER
    status, hessian, parts = _statuses(solver, coefficients, students, predicted, largest)
    found, size = variances(hessian, parts) if thorough else None, len(coefficients)
    errors = np.full(size + len(students), np.nan) if found is None else np.sqrt(np.abs(found))
    errors[:size][status != "estimated"] = np.nan
    values = np.where(np.isin(status, ["estimated", "held at 0"]), coefficients, np.nan)
    limits = np.select([status == "+infinite", status == "-infinite"], [1.0, 0.0], expit(values))
    examined: dict[str, Any] = {}
    for place, name in enumerate(kcs):
        own = slice(place, size, width)
        examined |= {name: values[own], f"{name}_se": errors[own], f"{name}_status": status[own]}
    tables = {"kcs": examined | {"probability": limits[::width]}}
    if proficiencies is not None:
        tables["students"] = {"proficiency": proficiencies, "proficiency_se": errors[size:]}
    return tables, _notes(width, parts.complete, found is not None)


def _statuses(
    solver: Solver,
    coefficients: NDArray[np.float64],
    proficiencies: NDArray[np.float64],
    predicted: NDArray[np.float64],
    largest_cluster: int,
) -> tuple[NDArray[np.str_], Hessian, Decomposition]:
    """The status of each KC coefficient, and the Hessian that shows it."""
    data, estimates = solver.data, np.append(coefficients, proficiencies)
    width, size = len(data.bounded), len(coefficients)
    at_zero = np.tile(data.bounded, data.kcs) & (coefficients <= 0)
    informative = np.abs(data.correct - predicted) > _SEPARATED
    work = solver.survey([estimates, np.zeros(len(estimates))], [informative, np.ones_like(informative)])
    free = ~(at_zero & (work.gradient[:size, 0] > _PRESSING))
    hessian = Hessian.of_lane(solver, work, 0)
    parts = decompose(hessian.kcs, free, width, largest_cluster)
    infinite = np.zeros(size, np.bool_)
    if not informative.all():
        # What all the rows would determine, but the informative ones do not, has run off to infinity.
        infinite = decompose(Hessian.of_lane(solver, work, 1).kcs, free, width, largest_cluster).determined
        correct = rows_by_kc(data, data.correct == 1)
        one_outcome = (correct == 0) | (correct == rows_by_kc(data))
        infinite = np.where(np.repeat(one_outcome, width), np.arange(size) % width == 0, infinite) & ~at_zero
    known = parts.determined | ~free
    cases = [known & at_zero, known, infinite & (coefficients > 0), infinite]
    return (
        np.select(cases, ["held at 0", "estimated", "+infinite", "-infinite"], "not unique"),
        hessian,
        parts,
    )


def _notes(width: int, complete: bool, has_errors: bool) -> tuple[str, ...]:
    if not complete:
        return (
            f"Shared steps tie over {LARGEST_CLUSTER // width:,} KCs together. That is too many for "
            "standard errors, or to check for duplicates, so some of these values may not be unique.",
        )
    if not has_errors:
        return (
            f"Standard errors need at most {LARGEST_INVERSE:,} students, "
            f"or {LARGEST_INVERSE // width:,} KCs.",
        )
    return ()
