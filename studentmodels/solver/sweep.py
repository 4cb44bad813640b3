"""One pass over the rows: the loss, its gradient and the Hessian, in every lane.

It takes a few dozen rows of one set of KCs at a time. Their counts form a small table, with a column for
each slope of each KC, and each short loop goes down one or a few of its columns.
"""

import math
from typing import NamedTuple

import numpy as np

from studentmodels.solver.lanes import (
    LaneArray,
    Lanes,
    add_to,
    element,
    in_precision_of,
    load,
    load_as_is,
    log,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from studentmodels.solver.logistic import SATURATED, error_and_weight, exp_as_ratio
from studentmodels.solver.structure import COLUMNS_AT_ONCE, ROWS_AT_ONCE, Pairs, Rows
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import subroutine

# The likelihood is kept near the largest double, which leaves room for a chunk of very unlikely rows.
_LIKELIHOOD_SCALE, _RESCALE, _LEAST_LIKELIHOOD = 2.0**1000, 2.0**100, 2.0**-1000


class Chunk(NamedTuple):
    """The rows at hand."""

    first_kc: int
    """In `Rows.set_kcs`."""
    kcs: int
    first_row: int
    rows: int
    first_entry: int


@subroutine
def clear(array: LaneArray) -> None:
    for index in range(len(array)):
        store(array, index, 0.0)


@subroutine
def chunk_at(rows: Rows, kc_set: int, row: int, entry: int) -> Chunk:
    first = int(np.int64(element(rows.set_starts, kc_set)))
    size = int(np.int64(element(rows.set_starts, kc_set + 1))) - first
    left = int(np.int64(element(rows.row_starts, kc_set + 1))) - row
    return Chunk(first, size, row, min(left, ROWS_AT_ONCE), entry)


@subroutine
def kc_logits(rows: Rows, chunk: Chunk, coefficients: LaneArray, logits: LaneArray) -> None:
    """What the KCs add to the logit of each row."""
    width = len(rows.bounded)
    slopes, intercepts = width - 1, in_precision_of(logits, 0.0)
    for a in range(chunk.kcs):
        intercepts += load_as_is(coefficients, element(rows.set_kcs, chunk.first_kc + a) * width)
    for a in range(chunk.kcs):
        for f in range(slopes):
            slope = load_as_is(coefficients, element(rows.set_kcs, chunk.first_kc + a) * width + f + 1)
            first, stride = (chunk.first_entry + a) * slopes + f, chunk.kcs * slopes
            if a + f:
                for row in range(chunk.rows):
                    add_to(logits, row, slope * element(rows.counts, first + row * stride))
            else:
                for row in range(chunk.rows):
                    store(logits, row, intercepts + slope * element(rows.counts, first + row * stride))


@subroutine
def _find_odds(rows: Rows, chunk: Chunk, work: Workspace) -> Lanes:
    """From the KCs' logits in `work.errors`, the odds against each outcome: `errors` over `weighted`.

    The errors have the sign of their effect on the logit. Two short loops run faster than a long one.
    Returns the loss beyond saturation.
    """
    first_student, excess = len(work.downhill), in_precision_of(work.errors, 0.0)
    for row in range(chunk.rows):
        at = chunk.first_row + row
        bits = element(work.training, element(rows.sources, at))
        sign = load_as_is(work.signs, 2 * bits + element(rows.correct, at))
        theta = load_as_is(work.trial, first_student + element(rows.students, at))
        wrongness = (load_as_is(work.errors, row) + theta) * sign
        capped = minimum(wrongness, SATURATED)
        excess += wrongness - capped
        store(work.errors, row, maximum(capped, -SATURATED))
        store(work.weights, row, sign)
    for row in range(chunk.rows):
        against, in_favour = exp_as_ratio(load_as_is(work.errors, row))
        store(work.errors, row, against * load_as_is(work.weights, row))
        store(work.weighted, row, in_favour)
    return excess


@subroutine
def _add_to_students(
    rows: Rows, chunk: Chunk, work: Workspace, likelihood: Lanes
) -> tuple[Lanes, Lanes, Lanes]:
    """Turns the odds into errors and weights. Returns the sum of each, and the likelihood so far."""
    errors = weights = in_precision_of(work.errors, 0.0)
    for row in range(chunk.rows):
        error, weight, chance = error_and_weight(load_as_is(work.errors, row), load_as_is(work.weighted, row))
        student = element(rows.students, chunk.first_row + row)
        store(work.errors, row, error)
        store(work.weights, row, weight)
        add_to(work.student_sums, 2 * student, error)
        add_to(work.student_sums, 2 * student + 1, weight)
        errors += error
        weights += weight
        likelihood *= chance
    return errors, weights, likelihood


@subroutine
def _sum_column(rows: Rows, chunk: Chunk, work: Workspace, a: int, f: int) -> None:
    """For slope `f` of the set's KC `a`: its gradient, its cells, and its curvature alone."""
    width = len(rows.bounded)
    slopes = width - 1
    gradient = total = square = in_precision_of(work.errors, 0.0)
    for row in range(chunk.rows):
        entry = chunk.first_entry + row * chunk.kcs + a
        count, cell = element(rows.counts, entry * slopes + f), element(rows.entry_cells, entry)
        weight = load_as_is(work.weights, row)
        rough, weighted = in_precision_of(work.cells, weight), weight * count
        gradient += load_as_is(work.errors, row) * count
        total += weighted
        square += weighted * count
        if f == 0:
            add_to(work.cells, cell, rough)
        add_to(work.cells, cell + f + 1, rough * count)  # Past a narrow cell, this adds 0.
        if a + f:
            store(work.weighted, row, weighted)
    parameter = element(rows.set_kcs, chunk.first_kc + a) * width + f + 1
    store(work.column_sums, a * slopes + f, total)
    add_to(work.gradient, parameter, gradient)
    add_to(work.blocks, parameter * width, total)
    add_to(work.blocks, parameter * width + f + 1, square)


@subroutine
def _multiply_columns(rows: Rows, chunk: Chunk, work: Workspace, start: int, end: int) -> None:
    """The dot products of `work.weighted` with these columns."""
    counts, slopes = rows.counts, len(rows.bounded) - 1
    for column in range(start, end, COLUMNS_AT_ONCE):
        first = second = third = fourth = in_precision_of(work.errors, 0.0)
        for row in range(chunk.rows):
            weighted, at = (
                load_as_is(work.weighted, row),
                (chunk.first_entry + row * chunk.kcs) * slopes + column,
            )
            first += weighted * element(counts, at)
            second += weighted * element(counts, at + 1)
            third += weighted * element(counts, at + 2)
            fourth += weighted * element(counts, at + 3)
        store(work.column_products, column, first)
        store(work.column_products, column + 1, second)
        store(work.column_products, column + 2, third)
        store(work.column_products, column + 3, fourth)


@subroutine
def _add_to_kcs(
    rows: Rows, pairs: Pairs, chunk: Chunk, work: Workspace, first_pair: int, errors: Lanes, weights: Lanes
) -> None:
    blocks, sums, products, width = work.blocks, work.column_sums, work.column_products, len(rows.bounded)
    slopes, kcs = width - 1, len(work.trained)
    for a in range(chunk.kcs):
        intercept = element(rows.set_kcs, chunk.first_kc + a) * width
        add_to(work.gradient, intercept, errors)
        add_to(blocks, intercept * width, weights)
        partners = 0 if pairs.are_left_out else a
        for f in range(slopes):
            column = a * slopes + f
            _sum_column(rows, chunk, work, a, f)
            _multiply_columns(rows, chunk, work, (a - partners) * slopes, column)
            for g in range(f):
                add_to(blocks, (intercept + f + 1) * width + g + 1, load(products, a * slopes + g))
            for b in range(partners):
                block = (kcs + element(pairs.of_sets, first_pair + a * (a - 1) // 2 + b)) * width * width
                if f == 0:
                    add_to(blocks, block, weights)
                add_to(blocks, block + f + 1, load(sums, b * slopes + f))
                add_to(blocks, block + (f + 1) * width, load(sums, column))
                for g in range(slopes):
                    add_to(blocks, block + (f + 1) * width + g + 1, load(products, b * slopes + g))


@subroutine
def sweep(rows: Rows, pairs: Pairs, work: Workspace) -> Lanes:
    """Returns minus the log-likelihood at `work.trial`."""
    clear(work.gradient)
    clear(work.blocks)
    clear(work.cells)
    clear(work.student_sums)
    # A logarithm for each row would be slow, so chances are multiplied, and rescaled as they dwindle.
    likelihood, rescalings, excess = spread(_LIKELIHOOD_SCALE), spread(0.0), spread(0.0)
    row = entry = pair = int(np.int64(0))  # A literal 0 would have each subroutine compiled twice.
    for kc_set in range(len(rows.row_starts) - 1):
        kcs = 0
        while row < element(rows.row_starts, kc_set + 1):
            chunk = chunk_at(rows, kc_set, row, entry)
            kc_logits(rows, chunk, work.trial, work.errors)
            excess += _find_odds(rows, chunk, work)
            errors, weights, likelihood = _add_to_students(rows, chunk, work, likelihood)
            for at in range(chunk.rows if pairs.are_left_out else 0):
                store(work.row_weights, row + at, load_as_is(work.weights, at))
            _add_to_kcs(rows, pairs, chunk, work, pair, errors, weights)
            likelihood = maximum(likelihood, _LEAST_LIKELIHOOD)
            while likelihood < _LIKELIHOOD_SCALE / _RESCALE:
                small = likelihood < _LIKELIHOOD_SCALE / _RESCALE
                likelihood *= where(small, _RESCALE, 1.0)
                rescalings += where(small, 1.0, 0.0)
            row, entry, kcs = row + chunk.rows, entry + chunk.rows * chunk.kcs, chunk.kcs
        pair += kcs * (kcs - 1) // 2
    return excess + rescalings * math.log(_RESCALE) - log(likelihood * (1 / _LIKELIHOOD_SCALE))
