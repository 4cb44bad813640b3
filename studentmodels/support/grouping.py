"""Grouping and sorting by columns of whole numbers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.support.compiled import kernel

Integers = NDArray[np.integer[Any]]
Selection = Integers | NDArray[np.bool_] | slice
ALL = slice(None)
_LARGEST_KEY = 2**62
_SLICE_ROWS = 2**16


@dataclass(frozen=True, eq=False)
class Groups:
    of_row: NDArray[np.int32]
    count: int

    def first_rows(self) -> NDArray[np.int32]:
        first = np.full(self.count, len(self.of_row), np.int32)
        for rows, groups in _slices(self.of_row, self.count):
            np.minimum.at(first, groups, np.arange(rows.start, rows.stop, dtype=np.int32))
            if first.max() < len(self.of_row):
                break
        return first


def _slices(codes: Integers, least_rows: int = 0) -> Iterator[tuple[slice, NDArray[np.intp]]]:
    """NumPy widens codes to 64 bits to index with them, which is quicker in slices that fit the cache."""
    length = max(_SLICE_ROWS, least_rows)
    for start in range(0, len(codes), length):
        rows = slice(start, min(start + length, len(codes)))
        yield rows, codes[rows].astype(np.intp, copy=False)


def look_up(table: NDArray[Any], codes: Integers) -> NDArray[Any]:
    """`table[codes]` for many codes, all of which are positions in it."""
    found = np.empty(len(codes), table.dtype)
    for rows, positions in _slices(codes):
        table.take(positions, out=found[rows], mode="clip")
    return found


def last_of_each(values: NDArray[Any], codes: Integers, size: int) -> NDArray[Any]:
    """For each number below `size`, the value beside its last code, or 0."""
    last = np.zeros(size, values.dtype)
    for rows, positions in _slices(codes):
        last[positions] = values[rows]
    return last


def in_use(codes: Integers, size: int) -> NDArray[np.bool_]:
    """Which of the numbers below `size` are among the codes."""
    used = np.zeros(size, np.bool_)
    for _, positions in _slices(codes, size // 16):
        used[positions] = True
        if used.all():
            break
    return used


def group_rows(*keys: Integers) -> Groups:
    """Numbers the distinct combinations of the keys, in no particular order."""
    packed, size = _from_zero(keys[0])
    for key in keys[1:]:
        key, span = _from_zero(key)
        if span == 1:
            continue
        # The earlier keys are often sorted, so they are the cheaper to make small.
        if size * span > _LARGEST_KEY:
            left = _number(packed, size)
            packed, size = left.of_row, left.count
        if size * span > _LARGEST_KEY:
            right = _number(key, span)
            key, span = right.of_row, right.count
        packed, size = key if size == 1 else _packed(packed, key, span), size * span
    return _number(packed, size)


def rank_rows(*keys: Integers) -> Groups:
    """Numbers them in sorted order. It is quicker than `group_rows` where most rows are distinct."""
    order, ranks = sort_order(*keys), np.empty(len(keys[0]), np.int32)
    starts = run_starts(*(key[order] for key in keys))
    ranks[order] = np.cumsum(starts, dtype=np.int32) - 1
    return Groups(ranks, int(np.count_nonzero(starts)))


def _packed(high: Integers, low: Integers, span: int) -> Integers:
    packed = np.multiply(high, span, dtype=np.int64)
    packed += low
    return packed


def _from_zero(key: Integers) -> tuple[Integers, int]:
    low, high = (int(key.min()), int(key.max())) if len(key) else (0, 0)
    return (np.subtract(key, low, dtype=np.int64) if low else key), high - low + 1


def _number(key: Integers, size: int) -> Groups:
    if size > 4 * len(key):
        return _number_sparse(key)
    present = in_use(key, size)
    count = int(np.count_nonzero(present))
    if count == size:
        return Groups(key.astype(np.int32, copy=False), count)
    return Groups(look_up(np.cumsum(present, dtype=np.int32) - 1, key), count)


def _number_sparse(key: Integers) -> Groups:
    """In order of first appearance. Hashing is slow, and sorted keys need none."""
    if _is_sorted(key):
        starts = run_starts(key)
        return Groups(np.cumsum(starts, dtype=np.int32) - 1, int(np.count_nonzero(starts)))
    encoded = pa.array(key).dictionary_encode()
    return Groups(encoded.indices.to_numpy(), len(encoded.dictionary))


def sort_order(*keys: Integers) -> Integers | slice:
    """The stable order of the keys, the first foremost, or `ALL` if the rows have it already."""
    while len(keys) > 1 and _is_sorted(keys[-1]):  # A stable sort keeps that order among ties.
        keys = keys[:-1]
    packed, size = _from_zero(keys[0])
    for key in keys[1:]:
        key, span = _from_zero(key)
        size *= span
        if size > _LARGEST_KEY:
            return np.lexsort(keys[::-1])
        packed = _packed(packed, key, span)
    if _is_sorted(packed):
        return ALL
    row_bits = len(packed).bit_length()
    if size << row_bits > _LARGEST_KEY:
        return np.argsort(packed, kind="stable")
    # With its row in the low bits, each key is distinct, and NumPy's much quicker unstable sort will do.
    tagged = packed.astype(np.int64, copy=False) << row_bits
    tagged |= np.arange(len(packed))
    tagged.sort()
    tagged &= (1 << row_bits) - 1
    return tagged


def _is_sorted(key: Integers) -> bool:
    return bool((key[1:] >= key[:-1]).all())


def sort_rows(rows: NDArray[np.int32], *keys: NDArray[np.int32]) -> NDArray[np.int32]:
    """`rows` in stable order of some columns of small codes, the first key foremost, in linear time."""
    while keys and _is_sorted(keys[-1]) and _is_sorted(rows):
        keys = keys[:-1]
    for key in reversed(keys):
        ordered = np.empty_like(rows)
        # One signature for the kernel, whether or not the column came from Arrow.
        key = key.view()
        key.flags.writeable = False
        _counting_sort(rows, key, np.zeros(int(key.max(initial=0)) + 2, np.int32), ordered)
        rows = ordered
    return rows


@kernel
def _counting_sort(
    rows: NDArray[np.int32], key: NDArray[np.int32], starts: NDArray[np.int32], ordered: NDArray[np.int32]
) -> None:
    # Unsigned indices spare Numba's check for negative ones.
    for row in rows:
        starts[np.uint32(key[np.uint32(row)] + 1)] += 1
    for code in range(1, len(starts)):
        starts[code] += starts[code - 1]
    for row in rows:
        own = np.uint32(key[np.uint32(row)])
        place = starts[own]
        ordered[np.uint32(place)], starts[own] = row, place + 1


def run_starts(*keys: NDArray[Any]) -> NDArray[np.bool_]:
    """Marks each row that differs from the one before it."""
    starts = np.zeros(len(keys[0]), np.bool_)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def count_distinct(codes: Integers) -> int:
    """Of small codes, none negative."""
    return int(np.count_nonzero(np.bincount(codes)))


def count_earlier(*keys: Integers) -> NDArray[np.int32]:
    """For each row, the number of earlier rows with the same keys."""
    order = sort_order(*keys)
    places = np.arange(len(keys[0]), dtype=np.int32)
    earlier = np.empty_like(places)
    earlier[order] = places - np.maximum.accumulate(places * run_starts(*(key[order] for key in keys)))
    return earlier


def expand_ranges(starts: Integers, lengths: Integers) -> Integers:
    """The ranges `start, … start + length - 1`, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
