"""Durations, counts, attempt ids and labels, each worked out once for each distinct text."""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.mapping import SECONDS_IN
from studentmodels.reading.tables.column_parser import Column, as_text
from studentmodels.reading.tables.spellings import BLANK_LABELS, is_digits, is_missing, matches, positions_of
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import group_rows, rank_rows

_GROUPED = r"^-?[1-9]\d{{0,2}}([{marks}]\d{{3}})+([{point}]\d*)?$"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"
_LARGEST_COUNT = 2**31 - 1
_LARGEST_DURATION = 1e20


def parse_order(cells: Cells, at: int) -> NDArray[np.int64]:
    if not isinstance(column := cells.columns[at], Coded):
        return rank_rows(column.view(np.int64)).of_row.astype(np.int64)
    cause = "is not an attempt id. Fill it in, or read the file without this column."
    cells.refuse(at, is_missing(column.values), cause)
    return rank_ids(attempt_ids(column))


def attempt_ids(column: Column) -> pa.Array:
    """As numbers if they are all numbers or times of day that a float can tell apart, and else as text."""
    numbers = positions_by_row(column)
    return pa.array(numbers) if (np.abs(numbers) < 2**53).all() else as_text(column).texts()


def positions_by_row(column: Column) -> NDArray[np.float64]:
    """Numbers to sort by, and NaN for any other text."""
    return (
        positions_of(column.values).take(column.codes)
        if isinstance(column, Coded)
        else column.astype(np.float64)
    )


def rank_ids(ids: pa.Array) -> NDArray[np.int64]:
    """Ids that are not all numbers rank as the file first has them."""
    if pa.types.is_floating(ids.type):
        return np.unique(ids.to_numpy(), return_inverse=True)[1]
    column = Coded.of(ids)
    if np.isnan(positions_of(column.values)).any():
        groups = group_rows(column.codes)
        return groups.first_rows().take(groups.of_row).astype(np.int64)
    numbers = np.array([Decimal(text.replace(",", ".")) for text in column.values.to_pylist()])
    return np.unique(numbers, return_inverse=True)[1].take(column.codes)


def parse_seconds(cells: Cells, at: int) -> NDArray[np.float32]:
    """NaN where missing."""
    seconds = _parse_numbers(cells, at, whole=False) * SECONDS_IN[cells.fields.settings.duration_unit or "s"]
    if cells.fields.layout.single_attempts:
        seconds[seconds < 0] = np.nan  # Browsers' clocks jump.
    return seconds.astype(np.float32).take(cells.text(at).codes)


def parse_counts(cells: Cells, at: int) -> NDArray[np.int32]:
    """-1 where missing."""
    numbers = _parse_numbers(cells, at, whole=True)
    cells.refuse(at, (numbers < 0) | (numbers % 1 > 0), "is not a whole number of 0 or more.")
    return np.nan_to_num(numbers, nan=-1).astype(np.int32).take(cells.text(at).codes)


def _parse_numbers(cells: Cells, at: int, *, whole: bool) -> NDArray[np.float64]:
    texts = cells.text(at).values
    valid = is_digits(texts)  # Most are, and that is far quicker to tell than any pattern.
    others = np.flatnonzero(~valid)
    valid[others] = matches(texts.take(others), _NUMBER) if len(others) else []
    in_milliseconds = not whole and cells.fields.settings.duration_unit == "ms"
    if in_milliseconds and matches(texts.take(others), r"\d[.,]").any() and _in_thousands(texts):
        texts = pc.replace_substring_regex(texts, r"(\d)[.,]", r"\1")
    if not valid.all():
        if matches(texts.filter(~valid), r"[,\pZ']").any():
            texts = _with_decimal_points(cells, at, whole=whole)
        valid[others] = matches(texts.take(others), _NUMBER)
        cells.refuse(at, ~(valid | is_missing(texts)), "is not a number.")
        texts = pc.if_else(valid, texts, "nan")
    numbers = texts.cast(pa.float64()).to_numpy()
    too_large = np.abs(numbers) > (_LARGEST_COUNT if whole else _LARGEST_DURATION)
    cells.refuse(at, too_large, "is too large.")
    return np.where(too_large, np.nan, numbers)


def _in_thousands(texts: pa.Array) -> bool:
    """Milliseconds are logged whole, so where every value is like 1.500 or 900, the mark groups digits."""
    grouped = matches(texts, r"^-?(0|[1-9]\d{0,2}((\.\d{3})*|(,\d{3})*))$")
    return bool(np.all(grouped | is_missing(texts)))


def _with_decimal_points(cells: Cells, at: int, *, whole: bool) -> pa.Array:
    """A comma is a decimal mark if some value in the column can be read in no other way."""
    texts = cells.text(at).values
    with_comma = matches(texts, r"^[^a-zA-Z]*,")
    by_commas = matches(texts, _GROUPED.format(marks=r",\pZ'", point="."))
    semicolons = cells.table.header.separator == ";"
    if (with_comma & ~by_commas).any() or (semicolons and not whole and not matches(texts, r"\.\d").any()):
        by_points = matches(texts, _GROUPED.format(marks=r".\pZ'", point=","))
        texts = pc.if_else(by_points, pc.replace_substring_regex(texts, r"[.\pZ']", ""), texts)
        return pc.replace_substring(texts, ",", ".")
    if not whole and not matches(texts, r"\.\d|,.*,").any():
        cause = "could have a decimal comma or a thousands separator. Save the file with decimal points."
        cells.refuse(at, with_comma, cause)
    return pc.if_else(by_commas, pc.replace_substring_regex(texts, r"[,\pZ']", ""), texts)


def parse_labels(columns: Sequence[Coded]) -> pa.Array | None:
    """One dictionary column from a heading and its repeats, or None if all is blank."""
    column = columns[0]
    if len(columns) > 1:
        groups = group_rows(*(each.codes for each in columns))
        first = groups.first_rows()
        combinations = zip(*(each[first].texts().to_pylist() for each in columns), strict=True)
        joined = [", ".join(text for text in texts if text not in BLANK_LABELS) for texts in combinations]
        column = Coded.of(pa.array(joined, pa.string()))[groups.of_row]
    column = column.sorted()
    kept = ~pc.is_in(column.values, pa.array(BLANK_LABELS)).to_numpy(zero_copy_only=False)
    if kept.all():
        return pa.DictionaryArray.from_arrays(column.codes, column.values)
    if not kept.any():
        return None
    codes = (np.cumsum(kept, dtype=np.int32) - 1).clip(0).take(column.codes)
    return pa.DictionaryArray.from_arrays(codes, column.values.filter(kept), mask=~kept.take(column.codes))
