"""Each KC's distinct sequences of outcomes, which are all that its likelihood depends on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask
from studentmodels.fitting.design import Design
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import sort_order, sort_rows

_WORD_LENGTHS = np.arange(1, 7)
_TABLE_ENTRY_COST = 4  # Where a word in a sequence costs 1.


class Sequences(NamedTuple):
    """A word is a few outcomes in a row, as the bits after a leading 1: 0b110 is right, then wrong."""

    kc_starts: NDArray[np.int64]
    """Where each KC's sequences begin, and last where they end."""
    word_starts: NDArray[np.int64]
    """Likewise for each sequence's words."""
    words: NDArray[np.uint8]
    students: NDArray[np.int64]
    """How many have each sequence. A KC's sequences are in order of this."""
    word_lengths: NDArray[np.int64]
    """By KC. Only a sequence's last word may be shorter."""
    repeated: Mask
    """By KC: whether any student practised it twice."""


class _Practice(NamedTuple):
    """The rows of each KC in turn."""

    kc_starts: NDArray[np.int64]
    rows: NDArray[np.int32]
    students: NDArray[np.int32]
    correct: NDArray[np.uint8]


def training_sequences(data: Design, training: Mask) -> Sequences:
    practice, kcs = data.derived(_Practice, lambda: _by_kc(data)), data.data.kcs
    size = len(practice.rows)
    outcomes, found = np.empty(size, np.uint8), np.empty((size, 4), np.int32)
    tree = np.empty((int(np.diff(practice.kc_starts).max()) + 1, 3), np.int32)
    count = _find_distinct(practice, training.take(practice.rows), tree, outcomes, found)
    kc, _, lengths, students = found[:count].T
    # In order of length too, so that the processor foresees where each sequence ends.
    kc, firsts, lengths, students = found[:count][sort_order(kc, students, lengths)].T.astype(np.int64, "C")

    costs = (
        np.bincount(kc, lengths, kcs)[:, np.newaxis] / _WORD_LENGTHS + _TABLE_ENTRY_COST * 2**_WORD_LENGTHS
    )
    word_lengths = _WORD_LENGTHS[costs.argmin(axis=1)]
    word_starts = np.append(0, np.cumsum(-(-lengths // word_lengths[kc])))
    words = np.empty(word_starts[-1], np.uint8)
    _spell(outcomes, firsts, lengths, word_lengths[kc], words)
    kc_starts, repeated = np.searchsorted(kc, np.arange(kcs + 1)), np.bincount(kc[lengths > 1], None, kcs) > 0
    return Sequences(kc_starts, word_starts, words, students, word_lengths, repeated)


def _by_kc(data: Design) -> _Practice:
    assert data.model
    kcs = data.model.kcs_of(data.data.row_sets.view(np.int32))[1].astype(np.int32, copy=False)
    rows = np.repeat(np.arange(len(data), dtype=np.int32), np.diff(data.entry_starts))
    rows = rows.take(sort_rows(np.arange(len(kcs), dtype=np.int32), kcs))
    starts = np.append(0, np.cumsum(np.bincount(kcs, minlength=data.data.kcs)))
    return _Practice(starts, rows, data.student.take(rows), data.correct.take(rows))


@kernel
def _find_distinct(
    practice: _Practice,
    training: Mask,
    tree: NDArray[np.int32],
    outcomes: NDArray[np.uint8],
    found: NDArray[np.int32],
) -> int:
    """Gives how many there are. `found`: each one's KC, first place in `outcomes`, length and students.

    A node of `tree` holds the nodes after a wrong and a right answer, and the sequence that ends there.
    """
    kc_starts, _, students, correct = practice
    count = written = 0
    for kc in range(len(kc_starts) - 1):
        tree[0, 0] = tree[0, 1] = -1
        nodes, node, length, end = 1, 0, 0, kc_starts[kc + 1]
        for place in range(kc_starts[kc], end):
            if training[place]:
                outcome = outcomes[written + length] = correct[place]
                length += 1
                if tree[node, outcome] < 0:
                    tree[node, outcome] = nodes
                    tree[nodes, 0] = tree[nodes, 1] = tree[nodes, 2] = -1
                    nodes += 1
                node = tree[node, outcome]
            if length and (place + 1 == end or students[place + 1] != students[place]):
                if tree[node, 2] < 0:
                    tree[node, 2] = count
                    found[count, 0], found[count, 1], found[count, 2], found[count, 3] = (
                        kc,
                        written,
                        length,
                        0,
                    )
                    count, written = count + 1, written + length
                found[tree[node, 2], 3] += 1
                node = length = 0
    return count


@kernel
def _spell(
    outcomes: NDArray[np.uint8],
    firsts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    word_lengths: NDArray[np.int64],
    words: NDArray[np.uint8],
) -> None:
    written = 0
    for sequence in range(len(firsts)):
        word, end = 1, firsts[sequence] + lengths[sequence]
        for place in range(firsts[sequence], end):
            word = 2 * word + outcomes[place]
            if word >> word_lengths[sequence] or place + 1 == end:
                words[written] = word
                word, written = 1, written + 1
