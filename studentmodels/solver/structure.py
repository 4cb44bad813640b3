"""A model's rows in the order that the solver reads them, and where its Hessian is not zero.

Both are worked out once, and shared by the fit and all its folds. Each KC has `width` coefficients, the
first its intercept. Coefficient `f` of KC `k` is parameter `k * width + f`, and the students' proficiencies
follow the last of them. The Hessian is

    | C  Bᵀ |    C: a width × width block for each KC, and for each pair of KCs that share a step
    | B  D  |    B: a cell for each student and KC that meet;  D: diagonal

A cell is wide, with a value for each coefficient. But if its counts are all 0, as when a student meets the
KC only once, it is narrow and has only the intercept's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.errors import InputError
from studentmodels.solver.lanes import element, prefetch
from studentmodels.support.compiled import kernel, subroutine
from studentmodels.support.grouping import group_rows, look_up

Indices = NDArray[np.uint32]  # Unsigned, which spares Numba's check for negative indices.

MOST_KC_PAIRS = 10_000_000
ROWS_AT_ONCE = 64
"""Of one set. Their values stay in the fastest cache from one loop of a sweep to the next."""
COLUMNS_AT_ONCE = 4
"""How many of a row's counts the sweep reads together. It may read past the last, and ignores those."""

_ENTRIES_PER_CELL = 32  # Cells are summed in single precision, so a longer run of practice takes several.
_ROWS_PER_PAIR_WRITE = 10  # Writing a pair's block costs about as much as this many rows of summing it.
_PRIOR_ROWS = 5  # The students' penalty weighs about as much.
_PAIRS_PER_ENTRY, _FREE_PAIRS = 12, 20_000
_CACHED_SETS, _AHEAD = 20_000, 8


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


class Rows(NamedTuple):
    """The observations again, grouped by their set of KCs, so that each set's sums stay in registers."""

    set_starts: Indices
    set_kcs: Indices
    row_starts: Indices
    """By set."""
    sources: Indices
    """Each row's position in `Observations`."""
    students: Indices
    correct: NDArray[np.uint8]
    counts: NDArray[np.float32]
    entry_cells: Indices
    """Where each entry's cell begins among B's values."""
    cell_starts: Indices
    """Of each KC's wide cells, and then of its narrow ones."""
    value_starts: Indices
    """By KC."""
    cell_students: Indices
    """With one to spare at the end."""
    success_rates: NDArray[np.float32]
    """By student, drawn toward everyone's as their proficiency is."""
    bounded: tuple[bool, ...]


class Pairs(NamedTuple):
    """The pairs of KCs whose blocks are stored: all that share a step, or none."""

    of_sets: Indices
    """Set after set, the pair number of its KCs (1, 0), (2, 0), (2, 1), (3, 0) and so on."""
    starts: Indices
    """Pairs are in order of their later KC, and this is where each KC's begin."""
    later: Indices
    earlier: Indices
    are_left_out: bool
    """If so, products with C go through the rows, at a cost that is linear in the KCs of a step."""


def group_by_set(data: Observations) -> Rows:
    sets, rows, entries = len(data.set_starts) - 1, len(data.correct), len(data.counts)
    entries //= len(data.bounded) - 1
    row_starts, is_wide = np.zeros(sets + 1, np.uint32), np.zeros(entries, np.uint8)
    cell_starts, value_starts = np.zeros(2 * data.kcs + 1, np.uint32), np.zeros(data.kcs + 1, np.uint32)
    successes = np.zeros(len(data.student_starts) - 1, np.uint32)
    _count(
        data, row_starts, cell_starts, value_starts, is_wide, successes, np.zeros((data.kcs, 3), np.uint32)
    )
    prior = _PRIOR_ROWS * successes.sum() / max(rows, 1)
    grouped = Rows(
        data.set_starts,
        data.set_kcs,
        row_starts,
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint32),
        np.empty(rows, np.uint8),
        np.zeros(len(data.counts) + COLUMNS_AT_ONCE, np.float32),
        np.empty(entries, np.uint32),
        cell_starts,
        value_starts,
        np.empty(cell_starts[-1] + 1, np.uint32),
        ((successes + prior) / (np.diff(data.student_starts) + _PRIOR_ROWS)).astype(np.float32),
        data.bounded,
    )
    cursors = (np.zeros(shape, np.uint32) for shape in ((sets, 2), (2 * data.kcs, 2), (data.kcs, 3)))
    _scatter(data, grouped, is_wide, *cursors)
    return grouped


def find_pairs(rows: Rows, always: bool) -> Pairs:
    """Unless `always`, they are left out where summing them would cost more than it saves."""
    kcs, set_rows = len(rows.value_starts) - 1, np.diff(rows.row_starts)
    sizes = np.diff(rows.set_starts).astype(np.int64) * (set_rows > 0)
    by_set = sizes * (sizes - 1) // 2
    listed, none = int(by_set.sum()), np.empty(0, np.uint32)
    if listed > 10 * MOST_KC_PAIRS:
        raise _too_many_pairs()
    work = int(by_set @ (set_rows + _ROWS_PER_PAIR_WRITE))
    left_out = not always and work > _PAIRS_PER_ENTRY * len(rows.entry_cells) + _FREE_PAIRS
    no_pairs = Pairs(none, np.zeros(kcs + 1, np.uint32), none, none, left_out)
    if not listed or (left_out and min(listed, kcs * (kcs - 1) // 2) <= MOST_KC_PAIRS):
        return no_pairs
    keys = np.empty(listed, np.int64)
    _list_pairs(rows.set_starts, rows.set_kcs, rows.row_starts, kcs, keys)
    pairs = group_rows(keys)
    if pairs.count > MOST_KC_PAIRS:
        raise _too_many_pairs()
    if left_out:
        return no_pairs
    distinct, numbers = np.unique(keys[pairs.first_rows()], return_inverse=True)
    later, earlier = np.divmod(distinct, kcs)
    columns = look_up(numbers, pairs.of_row), np.searchsorted(later, np.arange(kcs + 1)), later, earlier
    return Pairs._make([*(each.astype(np.uint32) for each in columns), False])


def _too_many_pairs() -> InputError:
    return InputError(
        f"This KC model puts too many KCs together: the limit is {MOST_KC_PAIRS:,} different pairs of KCs "
        f"on a step, and {10 * MOST_KC_PAIRS:,} with repeats."
    )


@subroutine
def _opens_cell(latest: NDArray[np.uint32], kc: int, student: int) -> bool:
    """`latest` holds each KC's last student and the room left in their cell."""
    # Written without a branch, which the processor could not predict.
    is_new = (latest[kc, 0] != student) | (latest[kc, 1] == 0)
    latest[kc, 0] = student
    latest[kc, 1] += is_new * (_ENTRIES_PER_CELL - latest[kc, 1]) - 1
    return bool(is_new)


@subroutine
def _rows_to_fetch_ahead(data: Observations) -> int:
    """With many sets, each row would otherwise wait for memory that is in no cache."""
    return len(data.row_sets) - 3 * _AHEAD if len(data.set_starts) > _CACHED_SETS else 0


@subroutine
def _fetch_ahead(data: Observations, row: int, row_starts: Indices, latest: Indices) -> None:
    """Each of three look-ups waits for the one before it, so they are begun at three distances."""
    farthest = data.row_sets[row + 3 * _AHEAD]
    prefetch(row_starts, farthest)
    prefetch(data.set_starts, farthest)
    prefetch(data.set_kcs, data.set_starts[data.row_sets[row + 2 * _AHEAD]])
    prefetch(latest, 3 * data.set_kcs[data.set_starts[data.row_sets[row + _AHEAD]]])


@kernel
def _count(
    data: Observations,
    row_starts: Indices,
    cell_starts: Indices,
    value_starts: Indices,
    is_wide: NDArray[np.uint8],
    successes: Indices,
    latest: Indices,
) -> None:
    """`is_wide` marks the first entry of each wide cell.

    The last column of `latest` is the first entry of a KC's latest cell.
    """
    student_starts, row_sets, set_starts, set_kcs, correct, counts, kcs, bounded = data
    slopes, entry = len(bounded) - 1, np.uint32(0)
    fetching = _rows_to_fetch_ahead(data)
    for student in range(len(student_starts) - 1):
        right = 0
        for row in range(student_starts[student], student_starts[student + 1]):
            if row < fetching:
                _fetch_ahead(data, row, row_starts, latest)
                prefetch(cell_starts, 2 * set_kcs[set_starts[row_sets[row + _AHEAD]]] + 1)
            kc_set = row_sets[row]
            row_starts[kc_set + 1] += 1
            right += correct[row]
            for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
                kc, has_count = set_kcs[place], False
                is_new = _opens_cell(latest, kc, student)
                first = np.uint32(latest[kc, 2] + is_new * (entry - latest[kc, 2]))
                for f in range(slopes):
                    has_count |= element(counts, entry * slopes + f) != 0
                widens = has_count > is_wide[first]
                cell_starts[np.uint32(2 * kc + 1)] += widens
                cell_starts[np.uint32(2 * kc + 2)] += is_new - widens
                is_wide[first] += widens
                latest[kc, 2], entry = first, np.uint32(entry + 1)
        successes[student] = right
    for kc_set in range(len(row_starts) - 1):
        row_starts[kc_set + 1] += row_starts[kc_set]
    for kc in range(kcs):
        values = cell_starts[2 * kc + 1] * len(bounded) + cell_starts[2 * kc + 2]
        value_starts[kc + 1] = value_starts[kc] + values + values % 2  # Two values fill a cache line.
        cell_starts[2 * kc + 1] += cell_starts[2 * kc]
        cell_starts[2 * kc + 2] += cell_starts[2 * kc + 1]


@subroutine
def _next_of_set(rows: Rows, of_sets: Indices, kc_set: int) -> tuple[np.uint32, np.uint32]:
    """Where its next row goes, and that row's first entry.

    Neighbouring rows often add to one sum and would wait for each other, so a chunk's halves alternate.
    """
    first_row, size = rows.row_starts[kc_set], rows.set_starts[kc_set + 1] - rows.set_starts[kc_set]
    earlier, in_set = np.int64(of_sets[kc_set, 0]), np.int64(rows.row_starts[kc_set + 1] - first_row)
    within = earlier % ROWS_AT_ONCE
    half = (min(int(in_set - (earlier - within)), ROWS_AT_ONCE) + 1) // 2
    at = earlier + within - (within >= half) * (2 * half - 1)
    return np.uint32(first_row + at), np.uint32(of_sets[kc_set, 1] + np.uint32(at) * size)


@subroutine
def _fetch_destinations(
    data: Observations, source: int, rows: Rows, of_sets: Indices, of_cells: Indices
) -> None:
    prefetch(of_sets, 2 * data.row_sets[source + 3 * _AHEAD])
    kc_set = data.row_sets[source + _AHEAD]
    row, entry = _next_of_set(rows, of_sets, kc_set)
    prefetch(of_cells, 4 * data.set_kcs[data.set_starts[kc_set]])
    prefetch(rows.sources, row)
    prefetch(rows.students, row)
    prefetch(rows.correct, row)
    prefetch(rows.entry_cells, entry)
    prefetch(rows.counts, entry * (len(data.bounded) - 1))


@kernel
def _scatter(
    data: Observations,
    rows: Rows,
    is_wide: NDArray[np.uint8],
    of_sets: Indices,
    of_cells: Indices,
    latest: Indices,
) -> None:
    """`of_sets` holds a set's rows so far and its first entry.

    `of_cells` holds the next cell and value of each KC's wide cells, and then of its narrow ones.
    The last column of `latest` is where the values of a KC's latest cell begin.
    """
    student_starts, row_sets, set_starts, set_kcs, correct, counts, kcs, bounded = data
    slopes, entries, read = len(bounded) - 1, 0, np.uint32(0)
    for kc_set in range(len(of_sets)):
        of_sets[kc_set, 1] = entries
        size = np.int64(set_starts[kc_set + 1] - set_starts[kc_set])
        entries += int(size * np.int64(rows.row_starts[kc_set + 1] - rows.row_starts[kc_set]))
    for kc in range(kcs):
        wide, narrow, value = rows.cell_starts[2 * kc], rows.cell_starts[2 * kc + 1], rows.value_starts[kc]
        of_cells[2 * kc, 0], of_cells[2 * kc, 1] = wide, value
        of_cells[2 * kc + 1, 0], of_cells[2 * kc + 1, 1] = narrow, value + (narrow - wide) * len(bounded)
    spare = len(rows.cell_students) - 1
    fetching = _rows_to_fetch_ahead(data)
    for student in range(len(student_starts) - 1):
        for source in range(student_starts[student], student_starts[student + 1]):
            if source < fetching:
                _fetch_ahead(data, source, rows.row_starts, latest)
                _fetch_destinations(data, source, rows, of_sets, of_cells)
            kc_set = row_sets[source]
            row, entry = _next_of_set(rows, of_sets, kc_set)
            of_sets[kc_set, 0] += 1
            rows.sources[row], rows.students[row], rows.correct[row] = source, student, correct[source]
            for place in range(set_starts[kc_set], set_starts[kc_set + 1]):
                kc = set_kcs[place]
                is_new, kind = _opens_cell(latest, kc, student), np.uint32(2 * kc + 1 - is_wide[read])
                cell, value = of_cells[kind, 0], of_cells[kind, 1]
                rows.cell_students[np.uint32(spare + is_new * (cell - spare))] = student
                of_cells[kind, 0], of_cells[kind, 1] = cell + is_new, value + is_new + is_wide[read] * slopes
                latest[kc, 2] += is_new * (value - latest[kc, 2])
                rows.entry_cells[entry] = latest[kc, 2]
                for f in range(slopes):
                    rows.counts[np.uint64(entry * slopes + f)] = element(counts, read * slopes + f)
                entry, read = np.uint32(entry + 1), np.uint32(read + 1)


@kernel
def _list_pairs(
    set_starts: Indices, set_kcs: Indices, row_starts: Indices, kcs: int, keys: NDArray[np.int64]
) -> None:
    found = 0
    for kc_set in range(len(set_starts) - 1):
        if row_starts[kc_set + 1] > row_starts[kc_set]:
            for later in range(set_starts[kc_set], set_starts[kc_set + 1]):
                for earlier in range(set_starts[kc_set], later):
                    keys[found] = set_kcs[later] * kcs + set_kcs[earlier]
                    found += 1
