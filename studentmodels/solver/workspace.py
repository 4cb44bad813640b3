"""What a batch of fits works in, and how large it is."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.solver.lanes import WIDTH, LaneArray, lane_arrays
from studentmodels.solver.structure import COLUMNS_AT_ONCE, ROWS_AT_ONCE

SEARCH_STATES = 10
Precision = type[np.float32] | type[np.float64]

_IS_TRAINED = np.arange(2**WIDTH)[:, None] >> np.arange(WIDTH) & 1
_SIGNS = np.stack([_IS_TRAINED, -_IS_TRAINED], axis=1).reshape(-1, WIDTH).astype(np.float32)


class Workspace(NamedTuple):
    """The memory of one batch of fits. Kernels allocate nothing."""

    # In the batch's own precision. A value for each parameter:
    accepted: LaneArray
    trial: LaneArray
    direction: LaneArray
    step: LaneArray
    # For each KC coefficient:
    downhill: LaneArray
    """Minus the gradient, once the students are eliminated."""
    residual: LaneArray
    search: LaneArray
    reach: LaneArray
    """The typical size of what a coefficient multiplies, which turns its change into logits."""
    padding: LaneArray
    """What the penalty and the damping add to the diagonal."""
    flat: LaneArray
    drift: LaneArray
    """This and `flat` belong to `flat_direction`."""
    # For each student:
    student_sums: LaneArray
    """The gradient and then D, side by side so that a row fetches them together."""
    inverse_d: LaneArray
    by_student: LaneArray
    # For each of the rows at hand:
    errors: LaneArray
    weights: LaneArray
    weighted: LaneArray
    signs: LaneArray
    """By twice a row's training bits plus its outcome: 1 if wrong, −1 if right, and 0 where held out."""

    # Always doubles, since collinear KCs are told apart by small differences between large sums.
    gradient: LaneArray
    """Of the KC coefficients."""
    preconditioned: LaneArray
    product: LaneArray
    inverse_pivots: LaneArray
    blocks: LaneArray
    """C: the KCs' own blocks, then the pairs', then one zero."""
    factor: LaneArray
    column_sums: LaneArray
    column_products: LaneArray
    search_state: LaneArray

    # Always singles, which do for choosing a direction.
    cells: LaneArray
    """B, which is the largest array."""
    row_weights: LaneArray
    """Only where the pairs are left out."""

    # A bit for each lane.
    at_bound: NDArray[np.uint8]
    trained: NDArray[np.uint8]
    training: NDArray[np.uint8]
    """By row of `Observations`."""


class WorkspaceSize(NamedTuple):
    students: int
    kcs: int
    width: int
    rows: int
    largest_set: int
    cell_values: int
    pairs: int
    pairs_are_left_out: bool
    factor: int

    def nbytes(self, precision: Precision) -> int:
        groups = self._groups(precision)
        return sum(sum(lengths) * np.dtype(dtype).itemsize * WIDTH for lengths, dtype in groups)

    def allocate(self, precision: Precision) -> Workspace:
        lanes = (
            each for lengths, dtype in self._groups(precision) for each in lane_arrays(*lengths, dtype=dtype)
        )
        masks = (np.zeros(each, np.uint8) for each in (self.kcs * self.width, self.kcs, self.rows))
        work = Workspace._make((*lanes, *masks))
        work.signs[:] = _SIGNS
        return work

    def _groups(self, precision: Precision) -> list[tuple[list[int], Precision]]:
        coefficients = self.kcs * self.width
        own = [
            *[coefficients + self.students] * 4,
            *[coefficients] * 7,
            2 * self.students,
            *[self.students] * 2,
            *[ROWS_AT_ONCE] * 3,
            len(_SIGNS),
        ]
        doubles = [
            *[coefficients] * 4,
            (self.kcs + self.pairs) * self.width**2 + 1,
            self.factor,
            *[self.largest_set * (self.width - 1) + COLUMNS_AT_ONCE] * 2,
            SEARCH_STATES,
        ]
        singles = [self.cell_values + self.width, self.rows * self.pairs_are_left_out]
        return [(own, precision), (doubles, np.float64), (singles, np.float32)]
