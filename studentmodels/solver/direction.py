"""The Newton step: minimise the quadratic model of the loss, within the bounds.

Conjugate gradients solve for the KC coefficients, and a primal-dual active set decides which slopes rest
at 0. The students' proficiencies then follow exactly.

Where the factor is not exact, most iterations go to telling KCs apart, which hardly involves the students.
A first round therefore multiplies roughly, without B, and exact rounds then mend what it has missed.
"""

from typing import NamedTuple

from studentmodels.solver.flat_direction import prepare_flat_direction
from studentmodels.solver.hessian import follow_with_students, multiply
from studentmodels.solver.lanes import (
    Lanes,
    absolute,
    add_to,
    in_precision_of,
    load,
    load_as_is,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from studentmodels.solver.preconditioner import FactorPattern, factorise, precondition
from studentmodels.solver.structure import Pairs, Rows
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import subroutine

_MOST_ACTIVE_SETS = 8
_MODEL_ERROR, _LEFT_AT_LAST, _MOST_ERROR = 0.1, 0.002, 0.03
_QUICK_SOLVE, _STAKE_WHEN_CUT_SHORT = 10, 0.3
_NEGLIGIBLE = 1e-18


class Demands(NamedTuple):
    """What each lane asks of its step."""

    tolerance: Lanes
    most_iterations: Lanes
    longest_solve: Lanes
    """The most iterations that an earlier step of this fit took."""


class _Progress(NamedTuple):
    gain: Lanes
    """Twice what the step so far lowers the quadratic model by."""
    share_to_miss: Lanes
    iterations: Lanes
    cut_short: int
    """The lanes that ran out of iterations."""


@subroutine
def _share_to_miss(largest: Lanes, tolerance: Lanes, iterations: Lanes) -> Lanes:
    """The part of the quadratic model's gain that a step may miss, if it moves this many logits.

    A long step is no better than the model, and a last one must leave far less than the tolerance. Where
    solving takes many iterations, the residual understates what is missed.
    """
    on_the_way = maximum(largest * _MODEL_ERROR, tolerance / largest * 0.1)
    error = minimum(where(largest > tolerance, on_the_way, tolerance / largest * _LEFT_AT_LAST), _MOST_ERROR)
    error = error / maximum(iterations * (1 / _QUICK_SOLVE), 1.0)
    return error * error


@subroutine
def _conjugate_gradients(
    rows: Rows,
    pairs: Pairs,
    pattern: FactorPattern,
    work: Workspace,
    live: int,
    demands: Demands,
    flat_weight: Lanes,
    progress: _Progress,
    roughly: bool,
) -> _Progress:
    """Improves `work.step` until the residual is a small share of the gain."""
    step, residual, search, product = work.step, work.residual, work.search, work.product
    gain, share, iterations, cut_short = progress
    previous, continuing = spread(1.0), 0
    while True:
        size, along = precondition(pattern, work, residual, work.preconditioned), spread(0.0)
        for j in range(len(search)):
            along += load(work.flat, j) * load(residual, j)
        flat = along * flat_weight
        size += along * flat
        live &= size > gain * share + _NEGLIGIBLE
        spent = live & (demands.most_iterations <= iterations)
        live, cut_short = live & ~spent, cut_short | spent
        if not live:
            return _Progress(gain, share, iterations, cut_short)
        carried = where(live & continuing, size / previous, 0.0)
        previous, continuing, iterations = size, live, iterations + where(live, 1.0, 0.0)
        for j in range(len(search)):
            heading = load(work.preconditioned, j) + flat * load(work.flat, j) + carried * load(search, j)
            store(
                search, j, where(live, heading, 0.0)
            )  # An idle lane's overflow must not reach its next fit.
        multiply(rows, pairs, work, search, roughly)
        curvature = spread(0.0)
        for j in range(len(search)):
            curvature += load(search, j) * load(product, j)
        live &= curvature > 0.0
        length, largest = where(live, size / curvature, 0.0), in_precision_of(step, 0.0)
        gain += length * size
        for j in range(len(search)):
            add_to(step, j, length * load(search, j))
            store(residual, j, load(residual, j) - length * load(product, j))
            largest = maximum(largest, absolute(load_as_is(step, j)) * load_as_is(work.reach, j))
        longest = maximum(iterations, demands.longest_solve)
        share = where(
            live, _share_to_miss(in_precision_of(product, largest), demands.tolerance, longest), share
        )


@subroutine
def _update_active_set(rows: Rows, work: Workspace, live: int, cut_short: int) -> Lanes:
    """Holds slopes that crossed 0, frees those that pull away from it, and returns what was at stake."""
    trial, step, residual, blocks, at_bound = work.trial, work.step, work.residual, work.blocks, work.at_bound
    width = len(rows.bounded)
    stake = spread(0.0)
    for kc in range(len(work.trained)):
        for f in range(1, width):
            j = kc * width + f
            room = load_as_is(trial, j) + load_as_is(step, j)
            crossed = live & (room < 0.0)
            freed = live & ~cut_short & at_bound[j] & (load_as_is(residual, j) > 0.0)
            if rows.bounded[f] and crossed | freed:
                curvature, overshoot = load(blocks, j * width + f), where(crossed, room, 0.0)
                pull = where(freed, load(residual, j), 0.0)
                stake += curvature * overshoot * overshoot + pull * pull / curvature
                at_bound[j] = (at_bound[j] & ~freed) | crossed
                store(step, j, where(crossed, 0.0 - load_as_is(trial, j), load_as_is(step, j)))
    return stake


@subroutine
def begins_roughly(pairs: Pairs, pattern: FactorPattern, work: Workspace) -> bool:
    """It pays if there will be many products, and B is most of their cost."""
    return not (pattern.is_exact or pairs.are_left_out) and len(work.cells) > 2 * len(work.blocks)


@subroutine
def find_step(
    rows: Rows,
    pairs: Pairs,
    pattern: FactorPattern,
    work: Workspace,
    live: int,
    drifting: int,
    demands: Demands,
) -> tuple[int, int, Lanes]:
    """Fills `work.step` in the live lanes.

    Returns those whose active set did not settle, those that ran out of iterations, and the iterations of
    each.
    """
    trial, step, downhill, residual = work.trial, work.step, work.downhill, work.residual
    coefficients, width = len(residual), len(rows.bounded)
    for kc in range(len(work.trained)):
        for f in range(width):
            j = kc * width + f
            store(step, j, 0.0)
            store(residual, j, load_as_is(downhill, j))
            held = (load_as_is(trial, j) <= 0.0) & (load_as_is(downhill, j) <= 0.0)
            work.at_bound[j] = held if rows.bounded[f] else 0
    progress, longest = _Progress(spread(0.0), spread(0.0), spread(0.0), 0), spread(0.0)
    rough_lanes = live & ~drifting if begins_roughly(pairs, pattern, work) else 0
    for round_ in range(-1 if rough_lanes else 0, _MOST_ACTIVE_SETS if live else 0):
        roughly = round_ < 0
        solving = rough_lanes if roughly else live
        factorise(pattern, work, width)
        flat_weight = prepare_flat_direction(rows, pairs, pattern, work, drifting & solving)
        progress = _conjugate_gradients(
            rows, pairs, pattern, work, solving, demands, flat_weight, progress, roughly
        )
        gain, share, iterations, cut_short = progress
        longest = maximum(longest, iterations)
        stake = _update_active_set(rows, work, solving, cut_short)
        if not roughly:
            live &= stake > gain * where(cut_short, _STAKE_WHEN_CUT_SHORT, share) + _NEGLIGIBLE
        if not live:
            break
        # A step that was cut short gets half as many again, to mend what holding its slopes has spoilt.
        progress = _Progress(
            gain, share, where(cut_short, demands.most_iterations * 0.5, iterations), cut_short
        )
        multiply(rows, pairs, work, step, False)
        for j in range(coefficients):
            store(residual, j, load(downhill, j) - load(work.product, j))

    follow_with_students(rows, work, step)
    for student in range(len(work.by_student)):
        alone = load_as_is(work.student_sums, 2 * student) * load_as_is(work.inverse_d, student)
        store(step, coefficients + student, load_as_is(work.by_student, student) - alone)
    return live, progress.cut_short, longest
