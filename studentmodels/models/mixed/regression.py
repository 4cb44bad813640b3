"""A logistic regression whose columns come in terms, and the passes over its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from studentmodels.fitting.contract import Mask
from studentmodels.support.compiled import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.uint32]

ONE = cast(int, np.uint32(1))
"""Sums with it stay unsigned, which spares Numba its check for negative indices."""


@dataclass(frozen=True, eq=False)
class Term:
    """An intercept, and perhaps a slope, for each of some groups, such as students."""

    name: str
    columns: csr_array
    """A group's columns are neighbours, and a row has all of them or none."""
    width: int
    """1, or 2 with slopes."""
    ridge: Floats | None = None
    """The penalty on a fixed intercept and slope. Without it, the effects are random."""


class Sparse(NamedTuple):
    """A matrix by rows. Each row's columns ascend."""

    starts: Indices
    columns: Indices
    values: Floats


class Survey(NamedTuple):
    """The log-likelihood at some effects, and its derivatives."""

    value: float
    gradient: Floats
    curvature: Sparse
    """The upper triangle of minus the Hessian."""
    chances: Floats


class Regression:
    """Random terms come before fixed ones, and each row is in one group of the first."""

    def __init__(self, terms: Sequence[Term], correct: NDArray[np.uint8]) -> None:
        self.terms, self.correct = terms, correct
        self.random = [term for term in terms if term.ridge is None]
        ends = np.cumsum([term.columns.shape[1] for term in terms]).tolist()
        self.spans = {
            term.name: slice(end - term.columns.shape[1], end) for term, end in zip(terms, ends, strict=True)
        }
        self.size, self.random_size = ends[-1], ends[len(self.random) - 1]
        self.has_slope = np.concatenate(
            [np.arange(t.columns.shape[1]) % t.width < t.width - 1 for t in terms]
        )
        """Which columns are intercepts whose slope comes next."""
        design = hstack([term.columns for term in terms], format="csr")
        self._rows = Sparse(design.indptr.astype(np.uint32), design.indices.astype(np.uint32), design.data)
        self._starts, self._columns, self._cells = _pattern(design, self._rows, self.has_slope)
        self.block_cells = [self._block_cells(term) for term in terms]
        """For each term, where the curvature keeps each group's own block: groups by `width` by `width`."""

    def by_group(self, term: Term, values: Floats) -> Floats:
        """A view of the term's part of `values`, with a row for each group."""
        return values[self.spans[term.name]].reshape(-1, term.width)

    def _block_cells(self, term: Term) -> NDArray[np.int64]:
        row, column = np.indices((term.width, term.width))
        diagonal = self._starts[self.spans[term.name]].reshape(-1, term.width)
        return diagonal[:, np.minimum(row, column)] + np.abs(row - column)

    def survey(self, effects: Floats, training: Mask) -> Survey:
        gradient, curvature, chances = (
            np.zeros(self.size),
            np.zeros(len(self._columns)),
            np.zeros(len(training)),
        )
        value = _survey(
            self._rows, self._cells, self.correct, training, effects, gradient, curvature, chances
        )
        return Survey(value, gradient, Sparse(self._starts, self._columns, curvature), chances)

    def determinant_gradient(self, chances: Floats, inverse: Floats) -> Floats:
        """Of half the curvature's log-determinant, by the effects. `inverse` has the curvature's cells."""
        gradient, halved = np.zeros(self.size), inverse.copy()
        halved[self._starts[:-1]] /= 2
        _determinant_gradient(self._rows, self._cells, chances, halved, gradient)
        return gradient


def _pattern(design: csr_array, rows: Sparse, has_slope: Mask) -> tuple[Indices, Indices, Indices]:
    """The cells of the curvature's upper triangle, and the cell of each pair of each row's entries."""
    size, lengths = design.shape[1], np.diff(design.indptr).astype(np.int64)
    pair_starts = np.append(0, np.cumsum(lengths * (lengths + 1) // 2))
    by_column = design.tocsc()
    users = by_column.indptr.astype(np.uint32), by_column.indices.astype(np.uint32)
    starts, found = np.zeros(size + 1, np.uint32), np.empty(pair_starts[-1] + 2 * size, np.uint32)
    _find_cells(rows, *users, has_slope, np.full(size, -1), starts, found)
    pattern = csr_array((np.ones(starts[-1], np.bool_), found[: starts[-1]], starts), (size, size))
    columns, cells = pattern.sorted_indices().indices.astype(np.uint32), found[: pair_starts[-1]]
    _place_pairs(rows, *users, starts, columns, pair_starts, np.empty(size, np.uint32), cells)
    return starts, columns, cells


@kernel
def _find_cells(
    rows: Sparse,
    user_starts: Indices,
    users: Indices,
    has_slope: Mask,
    last_met: NDArray[np.int64],
    starts: Indices,
    found: Indices,
) -> None:
    """`users` lists the rows that have each column. A group with no rows still gets its own block."""
    row_starts, columns, _ = rows
    count = 0
    for column in range(len(has_slope)):
        for own in range(column, column + 1 + has_slope[column]):
            last_met[own], found[count] = column, own
            count += 1
        for user in range(user_starts[column], user_starts[column + 1]):
            for entry in range(row_starts[users[user]], row_starts[users[user] + ONE]):
                other = columns[entry]
                if other > column and last_met[other] != column:
                    last_met[other], found[count] = column, other
                    count += 1
        starts[column + 1] = count


@kernel
def _place_pairs(
    rows: Sparse,
    user_starts: Indices,
    users: Indices,
    starts: Indices,
    cell_columns: Indices,
    next_pair: NDArray[np.int64],
    cell_of: Indices,
    cells: Indices,
) -> None:
    row_starts, columns, _ = rows
    for column in range(len(cell_of)):
        for cell in range(starts[column], starts[column + 1]):
            cell_of[cell_columns[cell]] = cell
        for user in range(user_starts[column], user_starts[column + 1]):
            row = users[user]
            for entry in range(row_starts[row], row_starts[row + ONE]):
                if columns[entry] >= column:
                    cells[next_pair[row]] = cell_of[columns[entry]]
                    next_pair[row] += 1


@kernel
def _survey(
    rows: Sparse,
    cells: Indices,
    correct: NDArray[np.uint8],
    training: Mask,
    effects: Floats,
    gradient: Floats,
    curvature: Floats,
    chances: Floats,
) -> float:
    starts, columns, values = rows
    total, product, pair = 0.0, 1.0, np.uint64(0)
    for row in range(len(correct)):
        first, end = starts[row], starts[row + 1]
        if not training[row]:
            pair += np.uint64((end - first) * (end - first + ONE) >> ONE)
            continue
        logit = 0.0
        for entry in range(first, end):
            logit += values[entry] * effects[columns[entry]]
        lesser_odds = np.exp(-abs(logit))
        likelier = 1 / (1 + lesser_odds)
        chance = chances[row] = likelier if logit > 0 else lesser_odds * likelier
        total += correct[row] * logit - max(logit, 0.0)
        product *= likelier  # One logarithm serves hundreds of rows.
        if product < 1e-200:
            total, product = total + np.log(product), 1.0
        residual, weight = correct[row] - chance, lesser_odds * likelier * likelier
        for entry in range(first, end):
            gradient[columns[entry]] += residual * values[entry]
            weighted = weight * values[entry]
            for other in range(entry, end):
                curvature[cells[pair]] += weighted * values[other]
                pair += ONE
    return total + np.log(product)


@kernel
def _determinant_gradient(
    rows: Sparse, cells: Indices, chances: Floats, inverse: Floats, gradient: Floats
) -> None:
    """The diagonal of `inverse` is halved. A row that is held out has a chance of 0, and so adds nothing."""
    starts, columns, values = rows
    pair = np.uint64(0)
    for row in range(len(chances)):
        first, end, half_variance = starts[row], starts[row + 1], 0.0
        for entry in range(first, end):
            inner = 0.0
            for other in range(entry, end):
                inner += inverse[cells[pair]] * values[other]
                pair += ONE
            half_variance += inner * values[entry]
        chance = chances[row]
        change = half_variance * chance * (1 - chance) * (1 - 2 * chance)
        for entry in range(first, end):
            gradient[columns[entry]] += change * values[entry]
