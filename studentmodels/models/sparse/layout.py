"""The rows sorted by step, so that one pass can eliminate each step's intercept as it goes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.design import Design
from studentmodels.models.sparse.features import Entries
from studentmodels.support.grouping import run_starts, sort_rows

Indices = NDArray[np.uint32]


class Layout(NamedTuple):
    """A cell holds the entries of one step and one KC. Each `…_starts` ends with the total."""

    order: NDArray[np.int32]
    """Each row's position in the design."""
    correct: NDArray[np.uint8]
    row_starts: Indices
    cell_starts: Indices
    """Both by step."""
    cell_kcs: Indices
    entry_starts: Indices
    """Both by cell."""
    entry_rows: Indices
    values: NDArray[np.float32]
    """The entries' columns, end to end."""
    tangled: Indices
    """The steps with several KCs. Only they tie one KC's own coefficients to another's."""
    columns: tuple[int, ...]
    """As a tuple, it fixes the number of columns at compile time."""


def lay_out(data: Design, entries: Entries) -> Layout:
    positions, steps = (
        np.arange(len(data), dtype=np.int32),
        np.arange(len(data.log.steps) + 1, dtype=np.int32),
    )
    order, ranks = sort_rows(positions, data.step), np.empty(len(data), np.uint32)
    ranks[order] = positions
    entry_steps = data.step.take(entries.rows)
    entry_order = sort_rows(np.arange(len(entry_steps), dtype=np.int32), entry_steps, entries.kcs)
    entry_steps, kcs = entry_steps.take(entry_order), entries.kcs.take(entry_order)
    firsts = np.flatnonzero(run_starts(entry_steps, kcs))
    cell_starts = np.searchsorted(entry_steps[firsts], steps).astype(np.uint32)
    return Layout(
        order=order,
        correct=data.correct.take(order),
        row_starts=np.searchsorted(data.step.take(order), steps).astype(np.uint32),
        cell_starts=cell_starts,
        cell_kcs=kcs[firsts].astype(np.uint32),
        entry_starts=np.append(firsts, len(kcs)).astype(np.uint32),
        entry_rows=ranks.take(entries.rows.take(entry_order)),
        values=entries.values.take(entry_order, axis=0).ravel(),
        tangled=np.flatnonzero(np.diff(cell_starts) > 1).astype(np.uint32),
        columns=tuple(range(entries.values.shape[1])),
    )
