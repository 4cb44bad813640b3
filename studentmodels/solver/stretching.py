"""Corrections to Newton's step, for the curvature that changes on the way.

That of a KC whose answers are nearly all right, or nearly all wrong, fades as it moves, so Newton's method
takes it at most one logit further at each step. A student's changes more gently.
"""

from studentmodels.solver.lanes import (
    ALL_LANES,
    Lanes,
    absolute,
    add_to,
    element,
    in_precision_of,
    load_as_is,
    maximum,
    minimum,
    store,
    where,
)
from studentmodels.solver.structure import Rows
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import subroutine

_FAR_OUT, _RUNNING, _MOVING = 5.0, 0.5, 0.1  # In logits.
_MIXED_STEPS = 0.8  # Over steps of unlike difficulty, the curvature changes more slowly than at one.
_MOST_CORRECTION = 0.25


@subroutine
def _rest_of_the_way(logits: Lanes) -> Lanes:
    """In steps of this length. For a loss that falls exponentially it is near −ln(1 − logits) / logits."""
    capped = minimum(logits, 1.0)
    return 1.0 + capped * (0.4 + 0.8 * capped * capped)


@subroutine
def stretch_steps(
    rows: Rows, work: Workspace, hastened: int, unbounded: int, runaway_stretch: Lanes, largest: Lanes
) -> None:
    """In the `hastened` lanes, a KC that keeps moving outwards goes the rest of the way at once.

    In the `unbounded` ones, a KC that is already far out has no finite optimum, and its step grows by
    `runaway_stretch`. `largest` is each lane's largest change.
    """
    trial, step, width = work.trial, work.step, len(rows.bounded)
    for kc in range(len(work.trained) if (hastened | unbounded) & (largest > _MOVING) else 0):
        runaway, outwards = 0, in_precision_of(step, 0.0)
        for j in range(kc * width, (kc + 1) * width):
            reach = load_as_is(work.reach, j)
            value, change = load_as_is(trial, j) * reach, load_as_is(step, j) * reach
            away = value * change > 0.0
            runaway |= unbounded & away & (absolute(value) > _FAR_OUT) & (absolute(change) > _RUNNING)
            persists = away & (change * load_as_is(work.direction, j) > 0.0)
            outwards = maximum(outwards, where(persists, absolute(change), 0.0))
        moving = hastened & (outwards > _MOVING)
        if runaway | moving:
            stretch = where(runaway, runaway_stretch, where(moving, _rest_of_the_way(outwards), 1.0))
            feasible = ALL_LANES
            for f in range(width):
                if rows.bounded[f]:
                    j = kc * width + f
                    feasible &= ~(load_as_is(trial, j) + load_as_is(step, j) * stretch < 0.0)
            for j in range(kc * width, (kc + 1) * width):
                store(step, j, load_as_is(step, j) * where(feasible, stretch, 1.0))


@subroutine
def correct_student_steps(rows: Rows, work: Workspace, ridge: float) -> None:
    """Chebyshev's second-order term, which often spares a fold its third step.

    At a success rate p, the rows' curvature grows by the share 1 − 2p with each logit. What counts is how
    far the student's logits move, and not the part of the step that the KCs undo.
    """
    for student in range(len(work.inverse_d)):
        inverse = load_as_is(work.inverse_d, student)
        fall = load_as_is(work.student_sums, 2 * student) * inverse
        growth = (1.0 - inverse * ridge) * (_MIXED_STEPS * (0.5 - element(rows.success_rates, student)))
        share = maximum(minimum(fall * growth, _MOST_CORRECTION), -_MOST_CORRECTION)
        add_to(work.step, len(work.downhill) + student, 0.0 - fall * share)
