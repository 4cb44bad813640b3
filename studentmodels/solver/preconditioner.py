"""A sparse LDLᵀ factorisation of the KC block C.

It is exact when that is cheap, which lets collinear and nested KCs converge as fast as any. Otherwise, or
where no KCs are alike, only those with few neighbours are eliminated, and the others keep just their own
block. Either way the factorised matrix is positive definite.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.lanes import LaneArray, Lanes, add_to, element, load, maximum, spread, store, where
from studentmodels.solver.structure import Indices, Pairs, Rows
from studentmodels.solver.workspace import Workspace
from studentmodels.support.compiled import kernel, subroutine

_FEW_NEIGHBOURS = 8
# About what an exact factor saves in conjugate-gradient steps: where KCs are alike, and where they are not.
_PRODUCTS_PER_FACTORISATION, _PRODUCTS_SAVED = 20, 1
_MOST_KCS_COMPARED, _LEAST_EIGENVALUE = 1000, 2
_FREE_WORK = 1_000_000
_LEAST_PIVOT = 1e-13  # As a share of the diagonal; below it, a pivot is rounding error.


class FactorPattern(NamedTuple):
    """The rows of L, by parameter, without the diagonal."""

    order: Indices
    starts: Indices
    ends: Indices
    columns: Indices
    sources: Indices
    """Where in `Workspace.blocks` each element starts out."""
    is_exact: bool


def plan_factor(grouped: Rows, pairs: Pairs) -> FactorPattern:
    kcs, width = len(grouped.value_starts) - 1, len(grouped.bounded)
    later, earlier = pairs.later, pairs.earlier
    neighbours = np.bincount(later, minlength=kcs) + np.bincount(earlier, minlength=kcs)
    kc_order = np.argsort(neighbours, kind="stable")
    position = np.argsort(kc_order)
    ends = position[later], position[earlier]
    pair_keys = np.maximum(*ends) * kcs + np.minimum(*ends)

    product_work = 2 * (len(later) * width**2 + int(grouped.value_starts[-1]))
    sorted_keys = np.sort(pair_keys)

    def fill(eliminated: int) -> tuple[NDArray[np.int64] | None, int]:
        budget = (_FREE_WORK + _PRODUCTS_PER_FACTORISATION * product_work) // width**3
        filled = np.empty(min(budget, kcs * kcs // 2, 4 * len(later) + _FREE_WORK), np.int64)
        found, work = _fill_in(sorted_keys, kcs, eliminated, budget, filled, *np.zeros((3, kcs), np.int64))
        return filled[:found] if found >= 0 else None, work * width**3

    eliminated = kcs
    filled, work = fill(eliminated)
    if filled is None or (work > _PRODUCTS_SAVED * product_work and _are_distinct(grouped, pairs)):
        eliminated = int(np.count_nonzero(neighbours <= _FEW_NEIGHBOURS))
        filled, _ = fill(eliminated)
    if filled is None:
        eliminated, filled = 0, np.empty(0, np.int64)

    # Spread the pattern of KCs over their coefficients.
    f, g = np.divmod(np.arange(width**2), width)
    zero = (kcs + len(later)) * width**2
    pair = np.argsort(pair_keys)[np.minimum(np.searchsorted(sorted_keys, filled), len(later) - 1)]
    within = np.where((ends[0] > ends[1])[pair, None], f * width + g, g * width + f)
    sources = np.where((pair_keys[pair] == filled)[:, None], (kcs + pair[:, None]) * width**2 + within, zero)
    own, below = np.arange(kcs)[:, None] * width, f > g
    rows = np.append(filled[:, None] // kcs * width + f, own + f[below])
    columns = np.append(filled[:, None] % kcs * width + g, own + g[below])
    sources = np.append(sources, kc_order[:, None] * width**2 + (f * width + g)[below])
    by_row = np.argsort(rows * kcs * width + columns)

    order = (kc_order[:, None] * width + np.arange(width)).ravel()
    lengths = np.bincount(rows, minlength=kcs * width)
    row_of = np.argsort(order)
    row_ends = np.cumsum(lengths)[row_of]
    pattern = (order, row_ends - lengths[row_of], row_ends, order[columns[by_row]], sources[by_row])
    return FactorPattern._make([*(each.astype(np.uint32) for each in pattern), eliminated == kcs])


def _are_distinct(grouped: Rows, pairs: Pairs) -> bool:
    """Whether no KC comes within a few steps of a mix of others, so that no fold makes them collinear."""
    kcs = len(grouped.value_starts) - 1
    if kcs > _MOST_KCS_COMPARED:
        return False
    is_used = np.repeat(np.diff(grouped.row_starts) > 0, np.diff(grouped.set_starts))
    shared_sets = np.diag(np.bincount(grouped.set_kcs, is_used, kcs) - _LEAST_EIGENVALUE)
    shared_sets[pairs.later, pairs.earlier] = np.bincount(pairs.of_sets)
    try:
        np.linalg.cholesky(shared_sets)  # It reads only the lower triangle.
    except np.linalg.LinAlgError:
        return False
    return True


@kernel
def _fill_in(
    keys: NDArray[np.int64],
    kcs: int,
    eliminated: int,
    budget: int,
    filled: NDArray[np.int64],
    parent: NDArray[np.int64],
    seen_from: NDArray[np.int64],
    row_lengths: NDArray[np.int64],
) -> tuple[int, int]:
    """Lists L's elements in its first `eliminated` columns. Returns their count (-1 if too costly) and cost.

    A row of L holds the paths up the elimination tree from that row's elements of C. Row 0 is empty,
    so 0 can stand for "none" in `parent` and `seen_from`.
    """
    found = work = 0
    for key in keys:
        row, column = key // kcs, key % kcs
        while column < min(row, eliminated) and seen_from[column] != row:
            work += row_lengths[column] + 1
            if work > budget or found == len(filled):
                return -1, work
            filled[found] = row * kcs + column
            found += 1
            row_lengths[row] += 1
            seen_from[column] = row
            if parent[column] == 0:
                parent[column] = row
            column = parent[column]
    return found, work


@subroutine
def factorise(pattern: FactorPattern, work: Workspace, width: int) -> None:
    """A coefficient at its bound gets an inverse pivot of 0, which takes it out of the system."""
    order, starts, ends, columns, sources, _ = pattern
    blocks, factor, row, inverse_pivots = work.blocks, work.factor, work.preconditioned, work.inverse_pivots
    at_bound = work.at_bound
    for i in order:
        store(row, i, 0.0)  # Only later rows look at it.
        diagonal = load(blocks, i * width + i % width)
        pivot = diagonal
        for place in range(starts[i], ends[i]):
            j = columns[place]
            value = load(blocks, sources[place])
            first, last, more = np.int64(starts[j]), np.int64(ends[j]) - 1, spread(0.0)
            while first < last:  # Two sums at a time keep the processor busier than one.
                value -= load(factor, first) * load(row, element(columns, first))
                more += load(factor, last) * load(row, element(columns, last))
                first, last = first + 1, last - 1
            if first == last:
                value -= load(factor, first) * load(row, element(columns, first))
            value -= more
            store(row, j, value)
            store(factor, place, value * load(inverse_pivots, j))
            pivot -= value * load(factor, place)
        for place in range(starts[i], ends[i]):
            store(row, columns[place], 0.0)
        store(inverse_pivots, i, where(at_bound[i], 0.0, 1.0 / maximum(pivot, diagonal * _LEAST_PIVOT)))


@subroutine
def precondition(
    pattern: FactorPattern, work: Workspace, right_side: LaneArray, solution: LaneArray
) -> Lanes:
    """Solves LDLᵀ · solution = right_side, and returns the dot product of the two."""
    order, starts, ends, columns, _, _ = pattern
    factor, inverse_pivots = work.factor, work.inverse_pivots
    for i in order:
        value = load(right_side, i)
        for place in range(starts[i], ends[i]):
            value -= load(factor, place) * load(solution, columns[place])
        store(solution, i, value)
    dot = spread(0.0)
    for i in range(len(order)):
        value = load(solution, i)
        store(solution, i, value * load(inverse_pivots, i))
        dot += value * load(solution, i)
    for later in range(len(order) - 1, -1, -1):
        i = order[later]
        value = 0.0 - load(solution, i)
        for place in range(starts[i], ends[i]):
            add_to(solution, columns[place], load(factor, place) * value)
    return dot
