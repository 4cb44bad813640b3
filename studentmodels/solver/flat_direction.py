"""One direction in which the loss is far flatter than the factorisation of C suggests.

Conjugate gradients would take long to find it, so the preconditioner's inverse gains a multiple of its
outer product. There are two kinds:

- Adding one number to every proficiency is nearly undone by the KCs.
- Where many KCs together separate the right answers from the wrong, the fit drifts off to infinity along a
  narrow valley, and its last few steps show which way.
"""

from studentmodels.solver.hessian import column_sum_of_b, multiply, students_curvature
from studentmodels.solver.lanes import Lanes, absolute, load, maximum, minimum, spread, store, where
from studentmodels.solver.preconditioner import FactorPattern, precondition
from studentmodels.solver.structure import Pairs, Rows
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import subroutine

_LEAST_SHARE = 1e-6  # Of the students' curvature. Less may be rounding.
_MOST_FADING, _FADING_BY_LENGTH = 0.5, 4.0


@subroutine
def note_drift(work: Workspace, lanes: int, length: Lanes) -> None:
    """Adds the step that these lanes have just taken to a fading sum of their earlier ones.

    A short step hardly fades it, so that the way is not forgotten while the fit is held up.
    """
    coefficients, moved, drifted = len(work.drift) if lanes else 0, spread(0.0), spread(0.0)
    for j in range(coefficients):
        moved += absolute(load(work.direction, j)) * length
        drifted += absolute(load(work.drift, j))
    kept = 1.0 - minimum(moved / (drifted + 1.0) * _FADING_BY_LENGTH, _MOST_FADING)
    for j in range(coefficients):
        drift = load(work.drift, j)
        store(work.drift, j, where(lanes, drift * kept + load(work.direction, j) * length, drift))


@subroutine
def prepare_flat_direction(
    rows: Rows, pairs: Pairs, pattern: FactorPattern, work: Workspace, drifting: int
) -> Lanes:
    """Puts it in `work.flat`, and returns one over its curvature, or 0 where that is not known."""
    flat, students = work.flat, students_curvature(work)
    for j in range(len(flat)):
        store(work.product, j, column_sum_of_b(work, j, len(rows.bounded)))
    curvature = students - precondition(pattern, work, work.product, work.preconditioned)
    curvature = where(curvature > 0.0, maximum(curvature, students * _LEAST_SHARE), 0.0)
    for j in range(len(flat)):
        store(flat, j, load(work.preconditioned, j))
    if drifting:
        for j in range(len(flat)):
            store(flat, j, where(drifting, where(work.at_bound[j], 0.0, load(work.drift, j)), load(flat, j)))
        multiply(rows, pairs, work, flat, False)
        along = spread(0.0)
        for j in range(len(flat)):
            along += load(flat, j) * load(work.product, j)
        curvature = where(drifting, along, curvature)
    return where(curvature > 0.0, 1.0 / curvature, 0.0)
