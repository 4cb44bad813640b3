"""Joins vectors into ever larger groups by Ward's linkage, so that one tree gives every granularity."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from studentmodels.support.grouping import Integers
from studentmodels.text.pools import pools_of
from studentmodels.text.vectors import Vectors, distinct_rows

_MOST_JOINED = 5_000
"""Ward's linkage takes time by the square, so more vectors than this are first pooled into this many."""


def cut_into(vectors: Vectors, counts: Sequence[int]) -> list[Integers]:
    """For each count, each vector's group. Equal vectors share a group, so there may be fewer groups."""
    distinct, of_row = distinct_rows(vectors)
    pools = pools_of(distinct, max([_MOST_JOINED, *counts]))
    of_distinct = np.empty(len(distinct), np.int64)
    of_distinct[np.concatenate(pools)] = np.repeat(np.arange(len(pools)), list(map(len, pools)))
    if all(count >= len(pools) for count in counts):
        return [of_distinct[of_row] for _ in counts]
    copies = np.bincount(of_row)
    sizes = np.bincount(of_distinct, copies)
    members = sparse.csr_array((copies.astype(np.float64), (of_distinct, np.arange(len(distinct)))))
    joins = ward_joins(members @ distinct / sizes[:, None], sizes)
    return [
        _groups_after(joins[: max(len(pools) - count, 0)], len(pools))[of_distinct[of_row]]
        for count in counts
    ]


def ward_joins(points: NDArray[np.floating], weights: NDArray[np.number]) -> Integers:
    """The joins, cheapest first, each as a point of either side. SciPy's linkage takes no weights.

    It follows a chain of nearest neighbours until two groups are each other's nearest, and joins those.
    """
    centres, sizes = points.astype(np.float64), weights.astype(np.float64)
    squares, point_at = np.square(centres).sum(axis=1), np.arange(len(points))
    joins, costs, chain = [], [], [0]
    for left in range(len(points), 1, -1):
        while True:
            here = chain[-1]
            distances = squares[:left] + squares[here] - 2 * (centres[:left] @ centres[here])
            cost = distances * sizes[:left] / (sizes[:left] + sizes[here]) * sizes[here]
            cost[chain[:-2]] = cost[here] = np.inf  # Or rounding could lead the chain in a circle.
            nearest = int(cost.argmin())
            if len(chain) > 1 and cost[chain[-2]] <= cost[nearest]:
                break
            chain.append(nearest)
        costs.append(cost[chain[-2]])
        kept, gone = sorted(chain[-2:])
        joins.append((point_at[kept], point_at[gone]))
        centres[kept] += (centres[gone] - centres[kept]) * sizes[gone] / (sizes[kept] + sizes[gone])
        sizes[kept] += sizes[gone]
        squares[kept] = centres[kept] @ centres[kept]
        for each in (centres, sizes, squares, point_at):  # The last group fills the gap.
            each[gone] = each[left - 1]
        chain = [gone if group == left - 1 else group for group in chain[:-2]] or [0]
    return np.array(joins, np.int64).reshape(-1, 2)[np.argsort(costs, kind="stable")]


def _groups_after(joins: Integers, points: int) -> Integers:
    links = sparse.coo_matrix((np.ones(len(joins)), tuple(joins.T)), (points, points))
    return connected_components(links, directed=False)[1].astype(np.int64)
