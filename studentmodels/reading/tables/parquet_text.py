"""A Parquet file as CSV. A small one can stand for any amount of text, so it is filled out in slices."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from studentmodels.reading.tables.archive import ContainerError
from studentmodels.reading.tables.limits import Limits, size_in_words, too_large
from studentmodels.reading.tables.typed_text import CELLS_PER_BATCH, csv_lines, heading_line
from studentmodels.support.wording import quoted

PARQUET_MARK = b"PAR1\x15"
"""With the byte that starts a page or the footer, since a heading too may start with `PAR1`."""
_SLICE_BYTES = 2**24
_NUMBER_BYTES = 32
_MOST_LIST_VALUES = 50_000_000
"""In a row group, where a single row might hold them all."""
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def parquet_lines(path: Path, limits: Limits) -> Iterator[bytes]:
    try:
        metadata = pq.read_metadata(path)
        _check_size(metadata, limits)
        leaves = range(metadata.num_columns)
        with pq.ParquetFile(path, metadata=metadata, read_dictionary=leaves, buffer_size=2**16) as file:
            headings, order = _headings(file.schema_arrow)
            yield heading_line(headings)
            for batch in file.iter_batches(max(CELLS_PER_BATCH // len(leaves), 1)):
                yield from _lines(batch.select(order), limits)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as problem:
        raise ContainerError(f"The Parquet file is cut short or damaged ({quoted(str(problem))}).") from None


def _check_size(metadata: pq.FileMetaData, limits: Limits) -> None:
    if not metadata.num_columns:
        raise ContainerError("The file is empty.")
    if metadata.num_rows > limits.rows:
        raise ContainerError(f"There are more rows than the limit of {limits.rows:,}.")
    if metadata.num_columns > limits.columns:
        raise ContainerError(f"There are more columns than the limit of {limits.columns:,}.")
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    if sum(group.total_byte_size for group in groups) > limits.file_bytes:
        raise ContainerError(too_large(limits))
    lists = [at for at in range(metadata.num_columns) if metadata.schema.column(at).max_repetition_level]
    if any(sum(group.column(at).num_values for at in lists) > _MOST_LIST_VALUES for group in groups):
        raise ContainerError(f"A row group's lists have more values than the limit of {_MOST_LIST_VALUES:,}.")


def _headings(schema: pa.Schema) -> tuple[list[str], list[int]]:
    """With the position of each. Pandas stores its index last, but row names are looked for first."""
    names, pandas = schema.names, schema.pandas_metadata
    index = pandas.get("index_columns") if isinstance(pandas, dict) else None
    order = sorted(range(len(names)), key=lambda at: not (isinstance(index, list) and names[at] in index))
    return ["" if _UNNAMED_INDEX.fullmatch(names[at]) else names[at] for at in order], order


def _lines(batch: pa.RecordBatch, limits: Limits) -> Iterator[bytes]:
    widest = sum(map(_most_bytes, batch.columns)) + 1
    if len(batch) == 1 and widest > max(limits.line_bytes, _SLICE_BYTES) * 16:
        raise ContainerError(f"A row is longer than the limit of {size_in_words(limits.line_bytes)}.")
    if len(batch) == 1 or widest * len(batch) <= _SLICE_BYTES:
        yield csv_lines(batch.columns)
    else:
        yield from _lines(batch[: len(batch) // 2], limits)
        yield from _lines(batch[len(batch) // 2 :], limits)


def _most_bytes(column: pa.Array) -> int:
    """The longest that a cell of this column can be as text."""
    if isinstance(column, pa.ExtensionArray):
        return _most_bytes(column.storage)
    if isinstance(column, pa.DictionaryArray):
        return int(pc.max(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    if isinstance(column, pa.StructArray):
        return sum(map(_most_bytes, column.flatten()))
    if isinstance(column, pa.MapArray):
        return _most_bytes(pa.ListArray.from_arrays(column.offsets, column.values))
    if pa.types.is_nested(column.type):
        return int(pc.max(pc.list_value_length(column)).as_py() or 0) * (_most_bytes(column.flatten()) + 2)
    return column.type.byte_width if pa.types.is_fixed_size_binary(column.type) else _NUMBER_BYTES
