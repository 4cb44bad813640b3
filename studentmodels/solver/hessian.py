"""The Hessian after a sweep: its penalties, and its products with a vector.

Students are eliminated exactly, which leaves S = C − BᵀD⁻¹B over the KC coefficients.
"""

import numpy as np

from studentmodels.solver.lanes import (
    WIDTH,
    LaneArray,
    Lanes,
    absolute,
    add_to,
    element,
    in_precision_of,
    load,
    load_as_is,
    maximum,
    prefetch,
    spread,
    sqrt,
    store,
    where,
)
from studentmodels.solver.structure import Pairs, Rows
from studentmodels.solver.sweep import chunk_at, clear, kc_logits
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import subroutine

_LONGEST_STEP = 4.0  # In logits. Where predictions are saturated, the curvature would allow a wild step.
_AHEAD = 48  # How many values of B are fetched before they are needed.
_LEAST_CURVATURE = 1e-14
# A narrow valley may need coefficients near a million before its rows are predicted surely.
_LONGEST_DRIFT, _LEAST_DRIFT_CURVATURE = 1e6, 1e-18


@subroutine
def complete_students(work: Workspace, ridge: float) -> Lanes:
    """Adds their penalty and returns it. Inverts D, and leaves D⁻¹ · gradient in `work.by_student`."""
    sums, first, squares = work.student_sums, len(work.downhill), spread(0.0)
    for student in range(len(work.inverse_d)):
        theta = load_as_is(work.trial, first + student)
        slope, curvature = (
            load_as_is(sums, 2 * student) + theta * ridge,
            load_as_is(sums, 2 * student + 1) + ridge,
        )
        curvature = maximum(curvature, absolute(slope) * (1 / _LONGEST_STEP))
        inverse = 1.0 / curvature
        squares += theta * theta
        store(sums, 2 * student, slope)
        store(sums, 2 * student + 1, curvature)
        store(work.inverse_d, student, inverse)
        store(work.by_student, student, slope * inverse)
    return squares * (ridge / 2)


@subroutine
def complete_kcs(rows: Rows, work: Workspace, ridge: Lanes, damping: Lanes, drifting: int) -> Lanes:
    """Adds their penalty and returns it. Mirrors each own block, and makes its diagonal safe to step by."""
    blocks, gradient, width, squares = work.blocks, work.gradient, len(rows.bounded), spread(0.0)
    floor = where(drifting, _LEAST_DRIFT_CURVATURE, _LEAST_CURVATURE)
    restraint = where(drifting, 1 / _LONGEST_DRIFT, 1 / _LONGEST_STEP)
    for kc in range(len(work.trained)):
        total_weight = load(blocks, kc * width * width)
        work.trained[kc] = total_weight > 0.0
        for f in range(width):
            parameter = kc * width + f
            for g in range(f):
                store(blocks, (kc * width + g) * width + f, load(blocks, parameter * width + g))
            value, curvature = load(work.trial, parameter), load(blocks, parameter * width + f)
            slope = load(gradient, parameter) + value * ridge
            reach = sqrt(maximum(curvature / (total_weight + _LEAST_CURVATURE), 1.0)) if f else spread(1.0)
            least = absolute(slope) * reach * where(total_weight > 0.0, restraint, 0.0)
            safe = maximum(curvature + ridge, least) * (1.0 + damping) + floor
            squares += value * value
            store(gradient, parameter, slope)
            store(work.downhill, parameter, 0.0 - slope)
            store(work.reach, parameter, reach)
            store(blocks, parameter * width + f, safe)
            store(work.padding, parameter, safe - curvature)
        _add_from_students(rows, work, kc, work.downhill)
    return squares * ridge * 0.5


@subroutine
def _fetch_ahead(cells: LaneArray, at: int) -> None:
    prefetch(cells, (at + _AHEAD) * WIDTH)


@subroutine
def _cells_of(rows: Rows, kc: int) -> tuple[int, int, int, int]:
    """Where its wide cells begin, where its narrow ones begin and end, and where their values begin."""
    starts = rows.cell_starts
    wide, narrow, end = element(starts, 2 * kc), element(starts, 2 * kc + 1), element(starts, 2 * kc + 2)
    return (
        int(np.int64(wide)),
        int(np.int64(narrow)),
        int(np.int64(end)),
        int(np.int64(element(rows.value_starts, kc))),
    )


@subroutine
def _add_from_students(rows: Rows, work: Workspace, kc: int, total: LaneArray) -> None:
    """total += Bᵀ · work.by_student, for one KC."""
    cells, students, width = work.cells, rows.cell_students, len(rows.bounded)
    wide, narrow, end, at = _cells_of(rows, kc)
    for f in range(0, width, 2):  # Two sums at a time keep the processor busier than one.
        first = second = in_precision_of(work.by_student, 0.0)
        for cell in range(narrow - wide):
            value = load_as_is(work.by_student, element(students, wide + cell))
            _fetch_ahead(cells, at + cell * width)
            first += load_as_is(cells, at + cell * width + f) * value
            second += load_as_is(cells, at + cell * width + f + 1) * value
        add_to(total, kc * width + f, first)
        if f + 1 < width:
            add_to(total, kc * width + f + 1, second)
    first = second = in_precision_of(work.by_student, 0.0)
    at += (narrow - wide) * width
    for cell in range(end - narrow):
        _fetch_ahead(cells, at + cell)
        value = load_as_is(work.by_student, element(students, narrow + cell))
        first, second = second, first + load_as_is(cells, at + cell) * value
    add_to(total, kc * width, first + second)


@subroutine
def follow_with_students(rows: Rows, work: Workspace, vector: LaneArray) -> None:
    """work.by_student = −D⁻¹ · B · vector: how the best proficiencies move with the KC coefficients."""
    cells, by_student, width = work.cells, work.by_student, len(rows.bounded)
    clear(by_student)
    for kc in range(len(work.trained)):
        wide, narrow, end, at = _cells_of(rows, kc)
        intercept = load_as_is(vector, kc * width)
        for cell in range(wide, narrow):
            student = element(rows.cell_students, cell)
            _fetch_ahead(cells, at)
            total = load_as_is(by_student, student) - load_as_is(cells, at) * intercept
            for f in range(1, width):
                total -= load_as_is(cells, at + f) * load_as_is(vector, kc * width + f)
            store(by_student, student, total)
            at += width
        for cell in range(narrow, end):
            student = element(rows.cell_students, cell)
            _fetch_ahead(cells, at)
            store(by_student, student, load_as_is(by_student, student) - load_as_is(cells, at) * intercept)
            at += 1
    for student in range(len(by_student)):
        store(by_student, student, load_as_is(by_student, student) * load_as_is(work.inverse_d, student))


@subroutine
def _multiply_by_blocks(rows: Rows, pairs: Pairs, work: Workspace, vector: LaneArray) -> None:
    """work.product = C · vector"""
    blocks, product, kcs, width = work.blocks, work.product, len(work.trained), len(rows.bounded)
    for kc in range(kcs):
        for f in range(width):
            total, own = spread(0.0), load(vector, kc * width + f)
            for g in range(width):
                total += load(blocks, (kc * width + f) * width + g) * load(vector, kc * width + g)
            for pair in range(element(pairs.starts, kc), element(pairs.starts, kc + 1)):
                other, of_pair = element(pairs.earlier, pair) * width, spread(0.0)
                for g in range(width):
                    value = load(blocks, ((kcs + pair) * width + f) * width + g)
                    of_pair += value * load(vector, other + g)
                    add_to(product, other + g, value * own)
                total += of_pair
            store(product, kc * width + f, total)


@subroutine
def _multiply_by_rows(rows: Rows, work: Workspace, vector: LaneArray) -> None:
    product, changes, width = work.product, work.errors, len(rows.bounded)
    for parameter in range(len(product)):
        store(product, parameter, load(work.padding, parameter) * load(vector, parameter))
    row = entry = int(np.int64(0))
    for kc_set in range(len(rows.row_starts) - 1):
        while row < element(rows.row_starts, kc_set + 1):
            chunk, total = chunk_at(rows, kc_set, row, entry), in_precision_of(changes, 0.0)
            kc_logits(rows, chunk, vector, changes)
            for at in range(chunk.rows):
                change = load_as_is(changes, at) + load_as_is(
                    work.by_student, element(rows.students, row + at)
                )
                change *= load_as_is(work.row_weights, row + at)
                store(changes, at, change)
                total += change
            for a in range(chunk.kcs):
                intercept = element(rows.set_kcs, chunk.first_kc + a) * width
                add_to(product, intercept, total)
                for f in range(width - 1):
                    dot = in_precision_of(changes, 0.0)
                    for at in range(chunk.rows):
                        count = element(rows.counts, (entry + at * chunk.kcs + a) * (width - 1) + f)
                        dot += load_as_is(changes, at) * count
                    add_to(product, intercept + f + 1, dot)
            row, entry = row + chunk.rows, entry + chunk.rows * chunk.kcs


@subroutine
def students_curvature(work: Workspace) -> Lanes:
    """The sum of D."""
    total = spread(0.0)
    for student in range(len(work.inverse_d)):
        total += load(work.student_sums, 2 * student + 1)
    return total


@subroutine
def column_sum_of_b(work: Workspace, parameter: int, width: int) -> Lanes:
    """It is the first column of the KC's own block, before that was padded."""
    return load(work.blocks, parameter * width) - load(work.padding, parameter) * (parameter % width == 0)


@subroutine
def multiply(rows: Rows, pairs: Pairs, work: Workspace, vector: LaneArray, roughly: bool) -> None:
    """work.product = S · vector

    `roughly` has all proficiencies move as one, which spares reading B. It needs the pairs.
    """
    product, width = work.product, len(rows.bounded)
    if not roughly:
        follow_with_students(rows, work, vector)
    if pairs.are_left_out:
        _multiply_by_rows(rows, work, vector)
        return
    _multiply_by_blocks(rows, pairs, work, vector)
    if not roughly:
        for kc in range(len(work.trained)):
            _add_from_students(rows, work, kc, product)
        return
    pull = spread(0.0)
    for j in range(len(product)):
        pull -= column_sum_of_b(work, j, width) * load(vector, j)
    shift = pull / students_curvature(work)
    for j in range(len(product)):
        add_to(product, j, column_sum_of_b(work, j, width) * shift)
