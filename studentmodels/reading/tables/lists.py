"""Splits cells that hold lists, without making a text of each of millions of short entries."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.reading.tables.text_bytes import Bytes, Offsets, bytes_of, texts_of
from studentmodels.support.coded import Uncoded
from studentmodels.support.compiled import kernel

_COMMA = ord(",")
_CACHED_BYTES = 2**17
_KEY_BYTES = 8
_SLOT_BITS = 17
_SCATTER = np.uint64(0x9E3779B97F4A7C15)
"""The multiplier of Fibonacci hashing."""


def count_commas(lists: pa.Array) -> int:
    written, offsets = bytes_of(lists)
    slices = (written[at : at + _CACHED_BYTES] for at in range(offsets[0], offsets[-1], _CACHED_BYTES))
    return sum(int(np.count_nonzero(each == _COMMA)) for each in slices)


def split_lists(lists: pa.Array) -> tuple[Uncoded, Offsets]:
    """The entries between commas, end to end, and where each list starts. The last value is a spare blank."""
    written, offsets = bytes_of(lists)
    entries = len(lists) + count_commas(lists)
    codes, starts = np.empty(entries, np.int32), np.zeros(len(offsets), np.int32)
    values, value_offsets = np.empty_like(written), np.empty(entries + 2, np.int32)
    value_offsets[0] = 0
    keys, slots = np.zeros(2**_SLOT_BITS, np.uint64), np.full(2**_SLOT_BITS, -1, np.int32)
    count = _split(written, offsets, keys, slots, codes, starts, values, value_offsets)
    value_offsets[count + 1] = value_offsets[count]
    return Uncoded(codes, texts_of(values, value_offsets[: count + 2])), starts


@kernel
def _split(
    written: Bytes,
    offsets: Offsets,
    keys: NDArray[np.uint64],
    slots: NDArray[np.int32],
    codes: NDArray[np.int32],
    starts: Offsets,
    values: Bytes,
    value_offsets: Offsets,
) -> int:
    """Gives the number of values. An entry gets a new one unless its slot remembers the same entry.

    A short entry's bytes are its key, since no file has a zero byte. Unsigned indices spare Numba a check.
    """
    entry, count, filled = 0, 0, np.int64(0)
    for cell in range(len(offsets) - 1):
        at, end = np.int64(offsets[cell]), offsets[cell + 1]
        while at <= end:
            start, key = at, np.uint64(0)
            while at < end and written[np.uint64(at)] != _COMMA:
                byte = written[np.uint64(at)]
                values[np.uint64(filled + at - start)] = byte  # Overwritten unless the entry is new.
                key = key << np.uint64(8) | np.uint64(byte)
                at += 1
            slot = key * _SCATTER >> np.uint64(64 - _SLOT_BITS)
            if at - start <= _KEY_BYTES and keys[slot] == key and slots[slot] >= 0:
                code = slots[slot]
            else:
                code, count, filled = count, count + 1, filled + at - start
                value_offsets[count] = filled
                if at - start <= _KEY_BYTES:
                    keys[slot], slots[slot] = key, code
            codes[np.uint64(entry)] = code
            entry, at = entry + 1, at + 1
        starts[cell + 1] = entry
    return count
