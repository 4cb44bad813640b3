"""The curvature's determinant, inverse and linear systems, by eliminating its first term.

No row is in two groups of that term, so its groups can be eliminated one at a time. What remains is dense.
Its last columns are kept whole; of the others, the loose ones, only each group's own block is kept.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dpotrs

from studentmodels.models.mixed.regression import ONE, Floats, Indices, Regression, Sparse
from studentmodels.support.compiled import kernel
from studentmodels.support.lapack import lapack

_MOST_ITERATIONS = 500


class Layout:
    """Which of a regression's first `size` columns are loose, and where the remainder's cells are stored."""

    def __init__(self, regression: Regression, size: int, most_dense: int) -> None:
        first, *others = regression.spans.values()
        self.size, self.eliminated = size, first.stop
        self.dense_from = min([size, *(span.start for span in others if size - span.start <= most_dense)])
        self.is_exact = self.dense_from == self.eliminated
        self.loose, self.dense = self.dense_from - self.eliminated, size - self.dense_from
        self.intercepts = np.flatnonzero(regression.has_slope[self.eliminated : self.dense_from])
        """Those of the loose columns whose slope comes next."""
        column = np.arange(regression.size)
        is_loose = column < self.dense_from
        self.block_ends = np.where(is_loose, column + 1 + regression.has_slope, size).astype(np.uint32)
        dense_row = 2 * self.loose + (column - self.dense_from) * self.dense - self.dense_from
        self.offsets = np.where(is_loose, column - 2 * self.eliminated, dense_row)
        """The cell of a row and a column is at the row's offset plus the column."""


class Factor:
    """Of the curvature, or of its approximation if the layout has loose columns."""

    def __init__(self, curvature: Sparse, layout: Layout) -> None:
        self._curvature, self._layout = curvature, layout
        self._upper = curvature._replace(
            values=curvature.values[: curvature.starts[layout.eliminated]].copy()
        )
        remainder = np.zeros(2 * layout.loose + layout.dense**2)
        _eliminate(
            curvature, layout.eliminated, layout.block_ends, layout.offsets, self._upper.values, remainder
        )
        self._loose = remainder[: 2 * layout.loose].reshape(-1, 2)
        self._dense = remainder[2 * layout.loose :].reshape(layout.dense, layout.dense).T
        pivots = self._upper.values[curvature.starts[: layout.eliminated]]
        self.log_determinant = float(np.log(pivots).sum() + self._invert_loose())
        if layout.dense:
            if lapack("dpotrf", b"L", layout.dense, self._dense, layout.dense):
                raise np.linalg.LinAlgError("The curvature is singular to working precision.")
            self.log_determinant += 2 * float(np.log(self._dense.diagonal()).sum())

    def _invert_loose(self) -> float:
        """Each loose column holds its diagonal cell and the one beside it. Returns their log-determinant."""
        (diagonal, beside), intercepts = self._loose.T, self._layout.intercepts
        ratio = beside[intercepts] / diagonal[intercepts]
        diagonal[intercepts + 1] -= ratio * beside[intercepts]
        log_determinant = np.log(diagonal).sum()
        np.reciprocal(diagonal, out=diagonal)
        beside[intercepts] = -ratio * diagonal[intercepts + 1]
        diagonal[intercepts] -= ratio * beside[intercepts]
        return float(log_determinant)

    def solve(self, right: Floats) -> Floats:
        """For a layout of all the columns."""
        layout, solution = self._layout, right.copy()
        _forward(self._upper, layout.eliminated, self._loose, solution)
        if layout.dense:
            dense = solution[layout.dense_from :]
            dense[:] = dpotrs(self._dense, dense, lower=True)[0]
        _backward(self._upper, layout.eliminated, solution)
        return solution

    def inverse(self) -> Floats:
        """At the curvature's own cells, and 0 in the columns that the layout leaves out."""
        layout, inverse = self._layout, np.zeros(len(self._curvature.values))
        dense = _inverse_from_factor(self._dense) if layout.dense else self._dense
        remainder = np.append(self._loose, dense.T)
        _invert(self._upper, layout.eliminated, layout.block_ends, layout.offsets, remainder, inverse)
        return inverse

    def last_variances(self, count: int) -> Floats:
        """The end of the inverse's diagonal, which needs only the end of the factor."""
        if count > self._layout.dense:
            return self.inverse()[self._curvature.starts[:-1][-count:]]
        return _inverse_from_factor(self._dense[-count:, -count:]).diagonal()


def _inverse_from_factor(lower: Floats) -> Floats:
    """Only its lower triangle is filled in."""
    inverse = lower.copy(order="F")
    lapack("dpotri", b"L", len(inverse), inverse, len(inverse))
    return inverse


def solve(curvature: Sparse, guide: Factor, right: Floats, accuracy: float) -> Floats:
    """Conjugate gradients, until the residual has shrunk to this share. `guide` is the preconditioner."""
    solution, residual, direction = np.zeros(len(right)), right.copy(), guide.solve(right)
    size = residual @ direction
    enough = size * accuracy**2
    for _ in range(_MOST_ITERATIONS):
        if size <= enough:
            break
        product = np.zeros(len(right))
        _multiply(curvature, direction, product)
        length = size / (direction @ product)
        solution += length * direction
        residual -= length * product
        guided, before = guide.solve(residual), size
        size = residual @ guided
        direction = guided + size / before * direction
    return solution


@kernel
def _multiply(upper: Sparse, vector: Floats, product: Floats) -> None:
    starts, columns, values = upper
    for row in range(len(vector)):
        own = vector[row]
        total = values[starts[row]] * own
        for cell in range(starts[row] + ONE, starts[row + 1]):
            total += values[cell] * vector[columns[cell]]
            product[columns[cell]] += values[cell] * own
        product[row] += total


@kernel
def _eliminate(
    curvature: Sparse,
    eliminated: int,
    block_ends: Indices,
    offsets: NDArray[np.int64],
    upper: Floats,
    remainder: Floats,
) -> None:
    """Each eliminated row of `upper` becomes its pivot, and then its other cells divided by that."""
    starts, columns, values = curvature
    for row in range(eliminated, len(block_ends)):
        for cell in range(starts[row], starts[row + 1]):
            if columns[cell] < block_ends[row]:
                remainder[offsets[row] + columns[cell]] = values[cell]
    for row in range(eliminated):
        end, reciprocal = np.uint64(starts[row + 1]), 1 / upper[starts[row]]
        for cell in range(starts[row] + ONE, end):
            column, ratio = columns[cell], upper[cell] * reciprocal
            if column < eliminated:  # The group's slope, whose row has the same columns from here on.
                for other in range(cell, end):
                    upper[end + other - cell] -= ratio * upper[other]
            else:
                offset, block_end, other = offsets[column], block_ends[column], cell
                while other < end and columns[other] < block_end:
                    remainder[np.uint64(offset + columns[other])] -= ratio * upper[other]
                    other += ONE
            upper[cell] = ratio


@kernel
def _forward(upper: Sparse, eliminated: int, loose_inverse: Floats, vector: Floats) -> None:
    starts, columns, values = upper
    for row in range(eliminated):
        own = vector[row]
        for cell in range(starts[row] + ONE, starts[row + 1]):
            vector[columns[cell]] -= values[cell] * own
        vector[row] = own / values[starts[row]]
    from_intercept = 0.0
    for place in range(len(loose_inverse)):
        row, beside = eliminated + place, loose_inverse[place, 1]
        own = vector[row]
        vector[row] = loose_inverse[place, 0] * own + from_intercept
        if beside:
            vector[row] += beside * vector[row + 1]
        from_intercept = beside * own


@kernel
def _backward(upper: Sparse, eliminated: int, vector: Floats) -> None:
    starts, columns, values = upper
    for row in range(eliminated - 1, -1, -1):
        total = 0.0
        for cell in range(starts[row] + ONE, starts[row + 1]):
            total += values[cell] * vector[columns[cell]]
        vector[row] -= total


@kernel
def _invert(
    upper: Sparse,
    eliminated: int,
    block_ends: Indices,
    offsets: NDArray[np.int64],
    remainder: Floats,
    inverse: Floats,
) -> None:
    """Takahashi's recurrence, which carries the remainder's inverse back to the eliminated rows."""
    starts, columns, values = upper
    for row in range(eliminated, len(block_ends)):
        for cell in range(starts[row], starts[row + 1]):
            if columns[cell] < block_ends[row]:
                inverse[cell] = remainder[offsets[row] + columns[cell]]
    for row in range(eliminated - 1, -1, -1):
        end, variance = np.uint64(starts[row + 1]), 1 / values[starts[row]]
        for cell in range(starts[row] + ONE, end):
            column, ratio, total = columns[cell], values[cell], 0.0
            if column < eliminated:
                total = inverse[end] * ratio
                for other in range(cell + ONE, end):
                    total += inverse[end + other - cell] * values[other]
                    inverse[other] -= inverse[end + other - cell] * ratio
            elif column < block_ends[column]:
                offset, block_end, other = offsets[column], block_ends[column], cell + ONE
                total = remainder[offset + column] * ratio
                while other < end and columns[other] < block_end:
                    covariance = remainder[np.uint64(offset + columns[other])]
                    total += covariance * values[other]
                    inverse[other] -= covariance * ratio
                    other += ONE
            inverse[cell] -= total
            variance -= ratio * inverse[cell]
        inverse[starts[row]] = variance
