"""One damped Newton iteration with a backtracking line search, in every lane."""

import numpy as np

from studentmodels.solver.direction import Demands, find_step
from studentmodels.solver.flat_direction import note_drift
from studentmodels.solver.hessian import complete_kcs, complete_students
from studentmodels.solver.lanes import (
    LaneArray,
    Lanes,
    absolute,
    in_precision_of,
    is_single,
    load,
    load_as_is,
    log,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from studentmodels.solver.preconditioner import FactorPattern
from studentmodels.solver.stretching import correct_student_steps, stretch_steps
from studentmodels.solver.structure import Pairs, Rows
from studentmodels.solver.sweep import sweep
from studentmodels.solver.workspace import SEARCH_STATES, Workspace
from studentmodels.support.compiled import kernel, subroutine

# The rows of `Workspace.search_state`.
LOSS, SLOPE, _LENGTH, _LONGEST_SOLVE, _DRIFTING, _ALLOWANCE, _DAMPING, _STRETCH, _RIDGE, _TOLERANCE = range(
    SEARCH_STATES
)

_FIRST_DAMPING, _LEAST_DAMPING, _LEAST_DRIFT_DAMPING = 1e-7, 1e-12, 1e-15
_NEGLIGIBLE_GAIN = 1e-8  # Ends the fits whose parameters run off to infinity.
_LOSS_ROUNDING, _SINGLE_LOSS_ROUNDING = 1e-11, 1e-7
_SHORT_STEP, _SHORTENING = 0.01, 0.3
_FEW_ITERATIONS, _MOST_ITERATIONS = 20.0, 1000.0
_FIRST_STRETCH = 8.0


def begin_search(work: Workspace, lane: int, kc_ridge: float, tolerance: float) -> None:
    if work.search_state.item(_DRIFTING, lane):
        work.drift[:, lane] = 0
    work.search_state[:, lane] = np.inf, 0, 0, 0, 0, 0, _FIRST_DAMPING, _FIRST_STRETCH, kc_ridge, tolerance


@subroutine
def _demands(state: LaneArray) -> Demands:
    least = where(load(state, _RIDGE) > 0.0, _MOST_ITERATIONS, _FEW_ITERATIONS)
    return Demands(
        load(state, _TOLERANCE), maximum(load(state, _ALLOWANCE), least), load(state, _LONGEST_SOLVE)
    )


@subroutine
def _note_effort(
    state: LaneArray, demands: Demands, improved: int, cut_short: int, iterations: Lanes
) -> None:
    """Without a penalty, a step that is hard to find means that the fit is drifting off to infinity.

    Rough steps then do better than exact ones, so it is allowed more iterations only while they succeed.
    """
    allowance = demands.most_iterations * where(improved, where(cut_short, 1.1, 1.0), 0.6)
    store(state, _ALLOWANCE, minimum(allowance, _MOST_ITERATIONS))
    store(
        state,
        _LONGEST_SOLVE,
        where(load(state, _RIDGE) > 0.0, maximum(demands.longest_solve, iterations), 0.0),
    )
    store(state, _DRIFTING, where(cut_short, 1.0, load(state, _DRIFTING)))


@subroutine
def _measure_step(work: Workspace, step: LaneArray) -> tuple[Lanes, Lanes]:
    """The slope of the loss along the step, and its largest change in logits."""
    coefficients = len(work.gradient)
    slope, largest = spread(0.0), in_precision_of(step, 0.0)
    for j in range(coefficients):
        slope += load(work.gradient, j) * load(step, j)
        largest = maximum(largest, absolute(load_as_is(step, j)) * load_as_is(work.reach, j))
    for student in range(len(step) - coefficients):
        change = load_as_is(step, coefficients + student)
        slope += load_as_is(work.student_sums, 2 * student) * change
        largest = maximum(largest, absolute(change))
    return slope, largest


@subroutine
def _retreat_to_wall(work: Workspace, loss: Lanes) -> Lanes:
    """The length to try next, after a drifting fit's step has made the loss rise.

    The cause is a row that was predicted so surely that it had no curvature, and is now predicted wrongly.
    A length just short of that makes the next step heed the row. A much shorter one would meet it again.
    """
    state = work.search_state
    length, first_slope = load(state, _LENGTH), load(state, SLOPE)
    excess, rise = (
        loss - load(state, LOSS) - first_slope * length,
        _measure_step(work, work.direction)[0] - first_slope,
    )
    logits_to_spare = log(maximum(rise / (0.0 - first_slope), 1.0))
    wall = length - (excess + minimum(excess, 1.0) * logits_to_spare) / rise
    return where(wall < length, maximum(wall, length * 0.1), length * _SHORTENING)


@kernel
def newton_step(
    rows: Rows,
    pairs: Pairs,
    pattern: FactorPattern,
    work: Workspace,
    student_ridge: float,
    running: int,
    may_stretch: int,
) -> int:
    """Judges `work.trial`, puts the next point to try in its place, and returns the lanes still running."""
    accepted, trial, direction, step = work.accepted, work.trial, work.direction, work.step
    state = work.search_state
    before, length, damping = load(state, LOSS), load(state, _LENGTH), load(state, _DAMPING)
    tolerance, drifting = load(state, _TOLERANCE), load(state, _DRIFTING) > 0.0
    loss = sweep(rows, pairs, work)
    loss += complete_students(work, student_ridge)
    loss += complete_kcs(rows, work, load(state, _RIDGE), damping, drifting)
    rounding = _SINGLE_LOSS_ROUNDING if is_single(trial) else _LOSS_ROUNDING
    allowed = before + load(state, SLOPE) * length * 1e-4 + (before + 1.0) * rounding
    improved = running & (loss <= allowed)

    had_moved = length > 0.0
    note_drift(work, drifting & improved, length)
    demands = _demands(state)
    unsettled, cut_short, iterations = find_step(rows, pairs, pattern, work, improved, drifting, demands)
    _note_effort(state, demands, improved, cut_short, iterations)
    slope, largest = _measure_step(work, work.step)
    small = ((largest < tolerance) & ~cut_short) | (absolute(slope) < _NEGLIGIBLE_GAIN)
    finished = improved & ~unsettled & small & (damping <= _FIRST_DAMPING)

    # More damping makes the system more nearly diagonal, and there the active set cannot go wrong.
    descends = slope < 0.0
    troubled = improved & (unsettled | ~(descends | small))
    eased = where(
        improved, maximum(damping * 0.03, where(drifting, _LEAST_DRIFT_DAMPING, _LEAST_DAMPING)), damping
    )
    store(state, _DAMPING, where(troubled, minimum(maximum(damping * 100.0, 1e-4), 1e4), eased))
    # A last step goes unchecked, so it is taken only if it is short.
    worth_taking = descends & (~finished | (largest < tolerance + _SHORT_STEP))
    shorter, blocked = length * _SHORTENING, running & drifting & ~improved
    if blocked:
        shorter = where(blocked, _retreat_to_wall(work, loss), shorter)
    length = where(improved, where(worth_taking, 1.0, 0.0), where(running, shorter, length))
    store(state, _LENGTH, length)
    store(state, LOSS, where(improved, loss, before))
    store(state, SLOPE, where(improved, slope * length, load(state, SLOPE)))
    stretch = maximum(load(state, _STRETCH) * where(improved, 1.0, 0.6), 1.0)
    store(state, _STRETCH, stretch)
    # A trial that fails lowers the stretch, and ends the hastening.
    may_lengthen = improved & ~(finished | drifting | cut_short)
    hastened = may_lengthen & had_moved & (load(state, _RIDGE) > 0.0) & (stretch > _FIRST_STRETCH - 1.0)
    stretch_steps(rows, work, hastened, may_stretch & may_lengthen, stretch, largest)
    correct_student_steps(rows, work, student_ridge)
    stride = in_precision_of(step, length)
    for j in range(len(step)):
        point = where(improved, load_as_is(trial, j), load_as_is(accepted, j))
        heading = where(improved, load_as_is(step, j), load_as_is(direction, j))
        store(accepted, j, point)
        store(direction, j, heading)
        store(trial, j, point + stride * heading)
    return running & ~finished
