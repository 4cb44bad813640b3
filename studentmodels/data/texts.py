"""What each step asks, in the optional columns `text` and `embedding` of a log's steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.log import Log
from studentmodels.errors import InputError
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, group_rows

TEXT, EMBEDDING = TEXT_COLUMNS = ("text", "embedding")
EMBEDDING_TYPE = pa.list_(pa.field("element", pa.float32()))


def step_texts(log: Log) -> list[str]:
    """Each step's text, or else its problem and step names. A name that both have is given once.

    Where steps of one problem share a text, only their names tell them apart, so those follow it.
    """
    problem, name = log.steps["problem"], log.steps["name"]
    names = pc.if_else(pc.equal(problem, name), name, pc.binary_join_element_wise(problem, name, " "))
    texts = given_texts(log.steps)
    if len(pc.unique(texts)) > 1:
        parts = (log.steps["hierarchy"].combine_chunks(), problem.combine_chunks(), texts.fill_null(""))
        alike = group_rows(*(Coded.of(part).codes for part in parts)).of_row
        texts = pc.if_else(
            np.bincount(alike)[alike] > 1, pc.binary_join_element_wise(texts, name, " "), texts
        )
    return pc.coalesce(texts, pc.utf8_trim_whitespace(names)).to_pylist()


def given_texts(steps: pa.Table) -> pa.Array:
    """Each step's text, or null."""
    return steps[TEXT].combine_chunks() if TEXT in steps.column_names else pa.nulls(len(steps), pa.string())


def with_texts(
    log: Log,
    texts: Sequence[str | None] | pa.Array,
    embeddings: Sequence[Sequence[float] | None] | NDArray[Any] | pa.Array | None = None,
) -> Log:
    """The log with these plain texts and embeddings in place of any it had: one or None for each step."""
    columns = {TEXT: pa.array(texts, pa.string())}
    columns[TEXT] = pc.if_else(pc.equal(pc.utf8_trim_whitespace(columns[TEXT]), ""), None, columns[TEXT])
    if embeddings is not None:
        columns[EMBEDDING] = _embedding_column(embeddings)
    steps = without_texts(log.steps)
    for name, column in columns.items():
        if len(column) != len(steps):
            raise InputError(f"This log has {len(steps):,} steps, but there are {len(column):,} {name}s.")
        if column.null_count < len(column):
            steps = steps.append_column(name, column)
    return replace(log, steps=steps)


def with_newer_texts(log: Log, texts: pa.Array, embeddings: pa.Array | None) -> Log:
    """A step for which these are null keeps what it had, but not the embedding of a text that changed."""
    old_texts, old = texts_at(log.steps, np.arange(len(log.steps)))
    if old is not None:
        old = pc.if_else(pc.not_equal(texts, old_texts).fill_null(False), None, old)
        if embeddings is None:
            embeddings = old
        elif len(_sizes(pa.concat_arrays([old, embeddings]))) == 1:  # Else they are of different spaces.
            embeddings = pc.coalesce(embeddings, old)
    return with_texts(log, pc.coalesce(texts, old_texts), embeddings)


def texts_at(steps: pa.Table, places: Integers) -> tuple[pa.Array, pa.Array | None]:
    """The texts of these steps, and their embeddings if any has one. Null where a place is negative."""
    chosen = pa.array(places, mask=places < 0)
    embeddings = steps[EMBEDDING].combine_chunks().take(chosen) if EMBEDDING in steps.column_names else None
    return given_texts(steps).take(chosen), embeddings


def has_texts(steps: pa.Table) -> bool:
    """Or embeddings."""
    return any(name in steps.column_names for name in TEXT_COLUMNS)


def without_texts(steps: pa.Table) -> pa.Table:
    return steps.select([name for name in steps.column_names if name not in TEXT_COLUMNS])


def _embedding_column(embeddings: Any) -> pa.Array:
    if isinstance(embeddings, np.ndarray):
        embeddings = list(embeddings.astype(np.float32))
    column = pa.array(embeddings, EMBEDDING_TYPE)
    if len(_sizes(column)) > 1:
        raise InputError("Every embedding must have the same number of values.")
    if not np.isfinite(column.flatten().to_numpy(zero_copy_only=False)).all():
        raise InputError("An embedding must hold only finite numbers.")
    return column


def _sizes(embeddings: pa.Array) -> pa.Array:
    return pc.unique(pc.list_value_length(embeddings).drop_null())
