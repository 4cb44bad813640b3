"""The Newton step: minimise the quadratic model of the loss, within the bounds.

Students are eliminated exactly, leaving S = C − BᵀD⁻¹B over the KC coefficients. Conjugate gradients
solve that, and a primal-dual active set decides which slopes rest at 0.
"""

from studentmodels.solver.lanes import (
    ALL_LANES,
    LaneArray,
    Lanes,
    add_to,
    load,
    maximum,
    spread,
    store,
    where,
)
from studentmodels.solver.preconditioner import FactorPattern, factorise, precondition
from studentmodels.solver.structure import Indices, Observations, Structure
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import subroutine

_MOST_ITERATIONS = 500
_MOST_ACTIVE_SETS = 8
_RESIDUAL_SHARE = 1e-5
_BOUND_SHARE = 1e-4
_NEGLIGIBLE = 1e-18


@subroutine
def _student_dot(cells: LaneArray, parameters: Indices, start: int, end: int, vector: LaneArray) -> Lanes:
    dot = spread(0.0)
    for cell in range(start, end):
        dot += load(cells, cell) * load(vector, parameters[cell])
    return dot


@subroutine
def _multiply(data: Observations, structure: Structure, work: Workspace, vector: LaneArray) -> None:
    """work.product = S · vector"""
    cell_starts, cell_parameters, _, _, pair_later, pair_earlier = structure
    blocks, cells, product = work.blocks, work.cells, work.product
    kcs, width = data.kcs, len(data.bounded)
    for kc in range(kcs):
        for f in range(width):
            total = spread(0.0)
            for g in range(width):
                total += load(blocks, (kc * width + f) * width + g) * load(vector, kc * width + g)
            store(product, kc * width + f, total)
    for pair in range(len(pair_later)):
        block, a, b = (kcs + pair) * width * width, pair_later[pair] * width, pair_earlier[pair] * width
        for f in range(width):
            into_a, into_b = spread(0.0), spread(0.0)
            for g in range(width):
                into_a += load(blocks, block + f * width + g) * load(vector, b + g)
                into_b += load(blocks, block + g * width + f) * load(vector, a + g)
            add_to(product, a + f, into_a)
            add_to(product, b + f, into_b)
    for student in range(len(cell_starts) - 1):
        start, end = cell_starts[student], cell_starts[student + 1]
        pull = 0.0 - _student_dot(cells, cell_parameters, start, end, vector)
        for cell in range(start, end):
            add_to(product, cell_parameters[cell], load(cells, cell) * pull)


@subroutine
def _conjugate_gradients(
    data: Observations, structure: Structure, pattern: FactorPattern, work: Workspace, live: int, gain: Lanes
) -> Lanes:
    """Improves `work.step` until the residual is small beside the gain, and returns the gain so far."""
    step, residual, search, product = work.step, work.residual, work.search, work.product
    preconditioned = work.preconditioned
    previous = spread(1.0)
    for iteration in range(_MOST_ITERATIONS):
        size = precondition(pattern, work, residual, preconditioned)
        live &= size > gain * _RESIDUAL_SHARE + _NEGLIGIBLE
        if not live:
            break
        carried = where(live if iteration else 0, size / previous, 0.0)
        previous = size
        for j in range(len(search)):
            store(search, j, load(preconditioned, j) + carried * load(search, j))
        _multiply(data, structure, work, search)
        curvature = spread(0.0)
        for j in range(len(search)):
            curvature += load(search, j) * load(product, j)
        live &= curvature > 0.0
        length = where(live, size / curvature, 0.0)
        gain += length * size
        for j in range(len(search)):
            add_to(step, j, length * load(search, j))
            add_to(residual, j, (0.0 - length) * load(product, j))
    return gain


@subroutine
def _update_active_set(data: Observations, work: Workspace) -> Lanes:
    """Holds slopes that crossed 0, frees those that pull away from it, and returns what was at stake."""
    trial, step, residual, blocks, at_bound = work.trial, work.step, work.residual, work.blocks, work.at_bound
    width = len(data.bounded)
    stake = spread(0.0)
    for j in range(len(at_bound)):
        if data.bounded[j % width]:
            curvature = load(blocks, j * width + j % width)
            overshoot = maximum(0.0 - load(trial, j) - load(step, j), 0.0)
            pull = where(at_bound[j], maximum(load(residual, j), 0.0), 0.0)
            stake += curvature * overshoot * overshoot + pull * pull / curvature
            at_bound[j] = (at_bound[j] & ~(pull > 0.0)) | (overshoot > 0.0)
            store(step, j, where(overshoot > 0.0, 0.0 - load(trial, j), load(step, j)))
    return stake


@subroutine
def find_step(
    data: Observations, structure: Structure, pattern: FactorPattern, work: Workspace, live: int
) -> int:
    """Fills `work.step` in the live lanes, and returns those in which the active set settled."""
    trial, step, downhill, residual = work.trial, work.step, work.downhill, work.residual
    at_bound, product = work.at_bound, work.product
    coefficients, width = len(residual), len(data.bounded)
    for j in range(coefficients):
        store(step, j, 0.0)
        store(residual, j, load(downhill, j))
        held = (load(trial, j) <= 0.0) & (load(downhill, j) <= 0.0)
        at_bound[j] = held if data.bounded[j % width] else 0
    gain = spread(0.0)
    for _ in range(_MOST_ACTIVE_SETS):
        factorise(pattern, work, width)
        gain = _conjugate_gradients(data, structure, pattern, work, live, gain)
        live &= _update_active_set(data, work) > gain * _BOUND_SHARE + _NEGLIGIBLE
        if not live:
            break
        _multiply(data, structure, work, step)
        for j in range(coefficients):
            store(residual, j, load(downhill, j) - load(product, j))

    cell_starts, cell_parameters = structure.cell_starts, structure.cell_parameters
    cells, gradient, inverse_root_d = work.cells, work.gradient, work.inverse_root_d
    for student in range(len(cell_starts) - 1):
        scale = load(inverse_root_d, student)
        dot = _student_dot(cells, cell_parameters, cell_starts[student], cell_starts[student + 1], step)
        store(
            step,
            coefficients + student,
            (0.0 - scale) * (load(gradient, coefficients + student) * scale + dot),
        )
    return ALL_LANES & ~live
