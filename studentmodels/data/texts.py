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

TEXT, EMBEDDING = TEXT_COLUMNS = ("text", "embedding")
EMBEDDING_TYPE = pa.list_(pa.field("element", pa.float32()))


def step_texts(log: Log) -> list[str]:
    """Each step's text, or else its problem and step names. A name that both have is given once."""
    problem, name = log.steps["problem"], log.steps["name"]
    names = pc.if_else(pc.equal(problem, name), name, pc.binary_join_element_wise(problem, name, " "))
    return pc.coalesce(given_texts(log.steps), pc.utf8_trim_whitespace(names)).to_pylist()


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


def has_texts(steps: pa.Table) -> bool:
    """Or embeddings."""
    return any(name in steps.column_names for name in TEXT_COLUMNS)


def without_texts(steps: pa.Table) -> pa.Table:
    return steps.select([name for name in steps.column_names if name not in TEXT_COLUMNS])


def _embedding_column(embeddings: Any) -> pa.Array:
    if isinstance(embeddings, np.ndarray):
        embeddings = list(embeddings.astype(np.float32))
    column = pa.array(embeddings, EMBEDDING_TYPE)
    if len(pc.unique(pc.list_value_length(column).drop_null())) > 1:
        raise InputError("Every embedding must have the same number of values.")
    if not np.isfinite(column.flatten().to_numpy(zero_copy_only=False)).all():
        raise InputError("An embedding must hold only finite numbers.")
    return column
