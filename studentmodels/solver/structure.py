"""Where a model's Hessian is not zero. It is worked out once and shared by the fit and all its folds.

Each KC has `width` coefficients, the first its intercept. Coefficient `f` of KC `k` is parameter
`k * width + f`, and the students' proficiencies follow the last of them. The Hessian is

    | C  Bᵀ |    C: a width × width block for each KC, and for each pair of KCs that share a step
    | B  D  |    B: a cell for each student and coefficient that meet;  D: diagonal
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.errors import InputError
from studentmodels.support.compiled import kernel, subroutine

Indices = NDArray[np.uint32]  # Unsigned, which spares Numba's check for negative indices.

MOST_KC_PAIRS = 10_000_000


class Observations(NamedTuple):
    """Rows grouped by student. An entry is one KC of one row, and entries follow the rows' order."""

    student_starts: Indices
    row_sets: Indices
    set_starts: Indices
    set_kcs: Indices
    correct: NDArray[np.uint8]
    counts: NDArray[np.float32]
    """For each entry, what its `width - 1` slopes multiply."""
    kcs: int
    bounded: tuple[bool, ...]
    """Which of a KC's coefficients stay at or above 0. As a tuple, it fixes `width` at compile time."""


class Structure(NamedTuple):
    cell_starts: Indices
    cell_parameters: Indices
    set_pair_starts: Indices
    set_pairs: Indices
    """For each set, the pair number of its KCs (1, 0), (2, 0), (2, 1), (3, 0) and so on."""
    pair_later: Indices
    pair_earlier: Indices


@subroutine
def feature(counts: NDArray[np.float32], width: int, entry: int, coefficient: int) -> float:
    """What a coefficient multiplies in one entry."""
    return 1.0 if coefficient == 0 else float(counts[np.uint64(entry * (width - 1) + coefficient - 1)])


def find_structure(data: Observations) -> Structure:
    students, width = len(data.student_starts) - 1, len(data.bounded)
    cell_starts = np.zeros(students + 1, np.uint32)
    cells = np.empty(min(len(data.counts) // (width - 1), students * data.kcs) * width + 1, np.uint32)
    _list_cells(data, np.full(data.kcs * width, -1, np.int32), cell_starts, cells)

    sizes = np.diff(data.set_starts).astype(np.int64)
    set_pair_starts = np.concatenate(([0], np.cumsum(sizes * (sizes - 1) // 2)))
    if set_pair_starts[-1] > 10 * MOST_KC_PAIRS:
        raise _too_many_pairs()
    keys = np.empty(set_pair_starts[-1], np.int64)
    _list_pairs(data.set_starts, data.set_kcs, data.kcs, keys)
    pairs, set_pairs = np.unique(keys, return_inverse=True)
    if len(pairs) > MOST_KC_PAIRS:
        raise _too_many_pairs()
    indices = (set_pair_starts, set_pairs, *np.divmod(pairs, data.kcs))
    return Structure(cell_starts, cells[: cell_starts[-1]], *(each.astype(np.uint32) for each in indices))


def _too_many_pairs() -> InputError:
    return InputError(
        f"This KC model puts too many KCs together: the limit is {MOST_KC_PAIRS:,} different pairs of KCs "
        f"on a step, and {10 * MOST_KC_PAIRS:,} with repeats."
    )


@kernel
def _list_cells(data: Observations, met_by: NDArray[np.int32], starts: Indices, cells: Indices) -> None:
    student_starts, row_sets, set_starts, set_kcs, _, counts, _, bounded = data
    width = len(bounded)
    entry = found = 0
    for student in range(len(student_starts) - 1):
        for row in range(student_starts[student], student_starts[student + 1]):
            for place in range(set_starts[row_sets[row]], set_starts[row_sets[row] + 1]):
                for f in range(width):
                    # Written without a branch, which the processor could not predict.
                    parameter = set_kcs[place] * width + f
                    is_new = (met_by[parameter] != student) & (feature(counts, width, entry, f) != 0)
                    met_by[parameter] += is_new * (student - met_by[parameter])
                    cells[found] = parameter
                    found += is_new
                entry += 1
        starts[student + 1] = found


@kernel
def _list_pairs(set_starts: Indices, set_kcs: Indices, kcs: int, keys: NDArray[np.int64]) -> None:
    found = 0
    for kc_set in range(len(set_starts) - 1):
        for later in range(set_starts[kc_set], set_starts[kc_set + 1]):
            for earlier in range(set_starts[kc_set], later):
                keys[found] = set_kcs[later] * kcs + set_kcs[earlier]
                found += 1
