"""The passes over the rows, each for eight fits at once.

Coefficients are held as KCs by columns, with a copy of the shared ones for each KC. A shared coefficient's
derivative is then the sum over its copies. A block is the lower triangle of one KC's columns, by rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.sparse.layout import Layout
from studentmodels.solver.lanes import (
    LaneArray,
    Lanes,
    absolute,
    add_to,
    load,
    log,
    maximum,
    spread,
    store,
    where,
)
from studentmodels.solver.logistic import error_and_weight, odds_of
from studentmodels.support.compiled import kernel, subroutine

AT_ONCE = 4
"""The entries that `_add_entries` takes."""

_ROWS_PER_LOGARITHM = 512  # A product of this many chances of at least ½ cannot underflow.


class Derivatives(NamedTuple):
    """Of the loss. Those by KC are what remains once the steps' intercepts are eliminated."""

    loss: LaneArray
    gradient: LaneArray
    exact_blocks: LaneArray
    """From the steps with one KC, whose whole curvature they hold."""
    rough_blocks: LaneArray
    """From the tangled steps, without the terms between two KCs."""
    step_changes: LaneArray
    """Newton's change in each step's intercept, if nothing else changed."""
    step_variances: LaneArray
    """One over the curvature."""
    by_row: LaneArray
    """Room for the rows of one step."""
    by_cell: LaneArray
    """Room for one block."""
    # Single precision does for choosing a direction.
    couplings: LaneArray
    """By cell and column: the curvature between the step's intercept and the coefficient."""
    weights: LaneArray
    staged: NDArray[np.float64]
    """Room for the values of `AT_ONCE` entries."""


@subroutine
def _add_logits(layout: Layout, step: int, coefficients: LaneArray, start: Lanes, logits: LaneArray) -> None:
    """Sets `logits` to `start` plus the entries' terms, for the rows of one step."""
    width, first = len(layout.columns), layout.row_starts[step]
    for row in range(layout.row_starts[step + 1] - first):
        store(logits, row, start)
    for cell in range(layout.cell_starts[step], layout.cell_starts[step + 1]):
        base = layout.cell_kcs[cell] * width
        for entry in range(layout.entry_starts[cell], layout.entry_starts[cell + 1]):
            term = load(coefficients, base)
            for f in range(1, width):
                term += load(coefficients, base + f) * layout.values[np.uint64(entry * width + f)]
            add_to(logits, layout.entry_rows[entry] - first, term)


@subroutine
def _step_response(layout: Layout, found: Derivatives, step: int, change: LaneArray) -> Lanes:
    """How a step's best intercept moves with a change in the coefficients."""
    width, total = len(layout.columns), spread(0.0)
    for cell in range(layout.cell_starts[step], layout.cell_starts[step + 1]):
        for f in range(width):
            total -= load(found.couplings, cell * width + f) * load(change, layout.cell_kcs[cell] * width + f)
    return total * load(found.step_variances, step)


@subroutine
def _stage(
    layout: Layout, found: Derivatives, entry: int, end: int, first: int, change: Lanes, place: int
) -> tuple[Lanes, Lanes]:
    """Copies an entry's values to `found.staged`. Returns its error and weight, which are 0 past the end."""
    width, chosen = len(layout.columns), min(entry + place, end - 1)
    for f in range(width):
        found.staged[place * width + f] = layout.values[np.uint64(chosen * width + f)]
    row, counts = layout.entry_rows[np.uint64(chosen)], 1.0 * (entry + place < end)
    weight = load(found.weights, row) * counts
    return load(found.by_row, row - first) * counts + weight * change, weight


@subroutine
def _add_entries(
    layout: Layout, found: Derivatives, entry: int, end: int, first: int, kc: int, change: Lanes
) -> None:
    """Adds four entries to the gradient and the cell's block, with one write to each value."""
    width, staged, place = len(layout.columns), found.staged, 0
    e0, w0 = _stage(layout, found, entry, end, first, change, 0)
    e1, w1 = _stage(layout, found, entry, end, first, change, 1)
    e2, w2 = _stage(layout, found, entry, end, first, change, 2)
    e3, w3 = _stage(layout, found, entry, end, first, change, 3)
    for f in range(width):
        x0, x1, x2, x3 = _staged_column(staged, width, f)
        add_to(found.gradient, kc * width + f, e0 * x0 + e1 * x1 + e2 * x2 + e3 * x3)
        a0, a1, a2, a3 = w0 * x0, w1 * x1, w2 * x2, w3 * x3
        for g in range(f + 1):
            x0, x1, x2, x3 = _staged_column(staged, width, g)
            store(found.by_cell, place, load(found.by_cell, place) + a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3)
            place += 1


@subroutine
def _staged_column(staged: NDArray[np.float64], width: int, column: int) -> tuple[float, float, float, float]:
    at = np.uint64(column)
    return (
        staged[at],
        staged[at + np.uint64(width)],
        staged[at + np.uint64(2 * width)],
        staged[at + np.uint64(3 * width)],
    )


@kernel
def differentiate(
    layout: Layout,
    training: NDArray[np.uint8],
    intercepts: LaneArray,
    coefficients: LaneArray,
    found: Derivatives,
) -> None:
    """Adds to the gradient and blocks, and sets the rest. Only the steps' penalty is included."""
    width = len(layout.columns)
    size, by_row, by_cell = width * (width + 1) // 2, found.by_row, found.by_cell
    loss, product = spread(0.0), spread(1.0)
    for step in range(len(intercepts)):
        intercept, first = load(intercepts, step), layout.row_starts[step]
        _add_logits(layout, step, coefficients, intercept, by_row)
        slope, curvature = intercept, spread(1.0)
        loss += intercept * intercept * 0.5
        for row in range(first, layout.row_starts[step + 1]):
            # The loss is that of the likelier outcome, plus the logit's size if the other one came.
            z, sign = load(by_row, row - first), 1.0 - 2.0 * layout.correct[row]
            against, in_favour = odds_of(0.0 - absolute(z))
            lesser, weight, likelier = error_and_weight(where(training[row], against, 0.0), in_favour)
            wrongness = where(training[row], z * sign, 0.0)
            error = where(wrongness > 0.0, likelier, lesser) * sign
            loss += maximum(wrongness, 0.0)
            product *= where(training[row], likelier, 1.0)
            if row % _ROWS_PER_LOGARITHM == 0:
                loss, product = loss - log(product), spread(1.0)
            slope, curvature = slope + error, curvature + weight
            store(by_row, row - first, error)
            store(found.weights, row, weight)
        variance = 1.0 / curvature
        change = 0.0 - slope * variance
        store(found.step_variances, step, variance)
        store(found.step_changes, step, change)

        is_tangled = layout.cell_starts[step + 1] - layout.cell_starts[step] > 1
        blocks = found.rough_blocks if is_tangled else found.exact_blocks
        for cell in range(layout.cell_starts[step], layout.cell_starts[step + 1]):
            kc = layout.cell_kcs[cell]
            end = int(np.int64(layout.entry_starts[cell + 1]))
            for entry in range(np.int64(layout.entry_starts[cell]), end, AT_ONCE):
                _add_entries(layout, found, entry, end, first, kc, change)
            # The first column is all ones, as the step's own would be, so it gives the couplings.
            for f in range(width - 1, -1, -1):
                coupling = load(by_cell, f * (f + 1) // 2)
                store(found.couplings, cell * width + f, coupling)
                for g in range(f, -1, -1):
                    place, absorbed = (
                        f * (f + 1) // 2 + g,
                        coupling * variance * load(by_cell, g * (g + 1) // 2),
                    )
                    add_to(blocks, kc * size + place, load(by_cell, place) - absorbed)
                    store(by_cell, place, 0.0)
    store(found.loss, 0, loss - log(product))


@kernel
def add_tangled_product(layout: Layout, found: Derivatives, vector: LaneArray, product: LaneArray) -> None:
    """Adds the tangled steps' curvature times `vector`. Row by row, it costs no term for each pair of KCs."""
    width = len(layout.columns)
    for step in layout.tangled:
        _add_logits(layout, step, vector, _step_response(layout, found, step, vector), found.by_row)
        first = layout.row_starts[step]
        for cell in range(layout.cell_starts[step], layout.cell_starts[step + 1]):
            base = layout.cell_kcs[cell] * width
            for entry in range(layout.entry_starts[cell], layout.entry_starts[cell + 1]):
                row = layout.entry_rows[entry]
                weighted = load(found.weights, row) * load(found.by_row, row - first)
                for f in range(width):
                    add_to(product, base + f, weighted * layout.values[np.uint64(entry * width + f)])


@kernel
def complete_step_changes(layout: Layout, found: Derivatives, change: LaneArray) -> None:
    for step in range(len(found.step_changes)):
        add_to(found.step_changes, step, _step_response(layout, found, step, change))
