"""Embeddings in a file of texts: a column for each dimension, or one column of lists."""

import re

import numpy as np
from numpy.typing import NDArray

from studentmodels.reading.kc_models.columns import KCTable
from studentmodels.reading.tables.headings import heading_key
from studentmodels.reading.tables.spellings import is_missing, scores_by_row
from studentmodels.support.wording import counted, quoted

MOST_DIMENSIONS = 4096
_DIMENSION = re.compile(r"(e|emb|embed|embeddings?|dim|dimension|vec|vector)\d+")
_MAY_BE_A_DIMENSION = re.compile(r"[dvx]?\d+")
_FEWEST_UNLABELLED = 10
"""Fewer such columns are more likely distractors (`D1`), choices (`1`) or a question's numbers (`x1`)."""
_LIST = re.compile(r"(?!has)\w*embeddings?|vector")
_BETWEEN_NUMBERS = re.compile(r"[\s,;~()\[\]{}]+")


def embedding_columns(table: KCTable) -> list[int]:
    keys = [heading_key(heading.replace(".", "_")) for heading in table.headings]
    lists = [at for at, key in enumerate(keys) if _LIST.fullmatch(key)]
    dimensions = [at for at in table.having("") if _DIMENSION.fullmatch(keys[at])]
    unlabelled = [at for at in table.having("") if _MAY_BE_A_DIMENSION.fullmatch(keys[at])]
    if not dimensions and len(unlabelled) >= _FEWEST_UNLABELLED:
        dimensions = unlabelled
    dimensions.sort(key=lambda at: (len(keys[at]), keys[at]))  # So that a later file's numbers line up.
    return lists[:1] or (dimensions if len(dimensions) > 1 else [])


def read_embeddings(table: KCTable, columns: list[int]) -> NDArray[np.float32]:
    """A row for each of the file's, which is NaN throughout if that has no embedding."""
    _check_size(table, len(columns))
    blank = np.logical_and.reduce(
        [is_missing(table.columns[at].values)[table.columns[at].codes] for at in columns]
    )
    with np.errstate(over="ignore"):
        if len(columns) == 1:
            values = _from_lists(table, columns[0], blank)
        else:
            values = np.column_stack([scores_by_row(table.columns[at]).astype(np.float32) for at in columns])
    if (faults := ~np.isfinite(values) & ~blank[:, None]).any():
        row, place = np.unravel_index(faults.argmax(), faults.shape)
        raise _error(table, "is not a usable number.", int(row), columns[min(int(place), len(columns) - 1)])
    return values


def _from_lists(table: KCTable, at: int, blank: NDArray[np.bool_]) -> NDArray[np.float32]:
    values = np.full((len(table), 1), np.nan, np.float32)
    for count, row in enumerate(np.flatnonzero(~blank).tolist()):
        try:
            numbers = np.array(_BETWEEN_NUMBERS.sub(" ", table.cell(row, at)).split(), np.float32)
        except ValueError:
            raise _error(table, "is not a list of numbers.", row, at) from None
        if not count:
            _check_size(table, len(numbers))
            values = np.full((len(table), max(len(numbers), 1)), np.nan, np.float32)
        if len(numbers) != values.shape[1]:
            cause = f"has {counted(len(numbers), 'number')}, but every embedding needs {values.shape[1]:,}."
            raise _error(table, cause, row, at)
        values[row] = numbers
    return values


def _check_size(table: KCTable, size: int) -> None:
    if size > MOST_DIMENSIONS:
        raise table.source.error(f"An embedding has {size:,} numbers. The limit is {MOST_DIMENSIONS:,}.")


def _error(table: KCTable, cause: str, row: int, at: int) -> Exception:
    cause = f"{quoted(table.cell(row, at))} {cause}"
    return table.source.error(cause, table.lines([row])[0], quoted(table.headings[at]))
