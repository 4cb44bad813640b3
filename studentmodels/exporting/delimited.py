"""Writes Arrow columns as delimited text, a chunk at a time."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike, fspath
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.support.spreadsheet import guard

Batch: TypeAlias = Sequence[pa.Array | pa.ChunkedArray] | pa.RecordBatch | pa.Table
_CELLS_PER_CHUNK = 2**20


def delimited(
    headings: Sequence[str], batches: Iterable[Batch], separator: str, *, keep_spelling: bool = False
) -> Iterator[bytes]:
    """UTF-8 lines. Text is guarded against formulas, a null or NaN is blank, and a boolean is 1 or 0.

    `keep_spelling` also guards text that a spreadsheet would save as a number or date, such as `007`.
    """
    titles = _cells(pa.array(headings, pa.string()), separator, keep_spelling)
    yield (separator.join(titles.to_pylist()) + "\n").encode()
    size = max(_CELLS_PER_CHUNK // len(headings), 1)
    for batch in batches:
        columns = batch.columns if isinstance(batch, pa.RecordBatch | pa.Table) else batch
        for start in range(0, len(columns[0]), size):
            cells = [_cells(column.slice(start, size), separator, keep_spelling) for column in columns]
            yield _lines(cells, separator)


def save(chunks: Iterable[bytes], path: str | PathLike[str]) -> None:
    """Compressed if the name ends in `.gz`."""
    with pa.output_stream(fspath(path)) as file:
        file.writelines(chunks)


def _cells(column: pa.Array | pa.ChunkedArray, separator: str, keep_spelling: bool) -> pa.Array:
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_dictionary(column.type):
        if len(column.dictionary) > len(column):
            return _cells(column.dictionary_decode(), separator, keep_spelling)
        return _cells(column.dictionary, separator, keep_spelling).take(column.indices).fill_null("")
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        texts = guard(column.fill_null(""), keep_spelling=keep_spelling)
        return _quoted(texts, separator).cast(pa.large_string())
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    elif pa.types.is_timestamp(column.type):
        whole_seconds = column.cast(pa.timestamp("s"), safe=False)
        column = whole_seconds if whole_seconds.cast(column.type).equals(column) else column
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
    return column.cast(pa.large_string()).fill_null("")


def _quoted(texts: pa.Array, separator: str) -> pa.Array:
    needs_quotes = pc.match_substring_regex(texts, f'["\r\n{separator}]')
    if not pc.any(needs_quotes).as_py():
        return texts
    quote, nothing = pa.scalar('"', texts.type), pa.scalar("", texts.type)
    doubled = pc.replace_substring(texts, '"', '""')
    return pc.if_else(needs_quotes, pc.binary_join_element_wise(quote, doubled, quote, nothing), texts)


def _lines(cells: Sequence[pa.Array], separator: str) -> bytes:
    rows = pc.binary_join_element_wise(*cells, pa.scalar(separator, pa.large_string()))
    whole = pa.LargeListArray.from_arrays([0, len(rows)], rows)
    return bytes(pc.binary_join(whole, pa.scalar("\n", pa.large_string()))[0].as_buffer()) + b"\n"
