"""Logs, KC models and tables of results as Parquet, on binary file objects."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from studentmodels.data.kc_model import KCModel, NestedPredictions
from studentmodels.data.log import REQUIRED_COLUMNS, Log
from studentmodels.data.report import ImportReport
from studentmodels.data.texts import TEXT_COLUMNS, without_texts
from studentmodels.errors import InputError

FORMAT_VERSION = 1
_ROWS_IN_A_PART = 10_000
_METADATA_KEY = b"kcboard"
_MODEL_ARRAYS = ("set_starts", "set_kcs", "assigned")


def write_rows(log: Log, file: IO[bytes]) -> None:
    """The rows, with the import report."""
    _write(log.rows, file, "rows", report=asdict(log.report))


def write_steps(log: Log, file: IO[bytes]) -> None:
    _write(without_texts(log.steps), file, "steps")


def write_texts(log: Log, file: IO[bytes]) -> None:
    """Apart from the steps, since they may come later."""
    _write(log.steps.select([name for name in TEXT_COLUMNS if name in log.steps.column_names]), file, "texts")


def write_students(log: Log, file: IO[bytes]) -> None:
    _write(pa.table({"id": log.students}), file, "students")


def write_kc_model(model: KCModel, file: IO[bytes]) -> None:
    """All but the model's name and `found_by_search`, which may change while the file may not."""
    arrays = {"kcs": pa.array(model.kcs, pa.string())}
    arrays |= {name: pa.array(getattr(model, name), pa.int32()) for name in _MODEL_ARRAYS}
    details: dict[str, Any] = {"by_step": model.by_step}
    if model.nested:
        details["nested"] = dict(vars(model.nested))
        arrays["nested"] = pa.array(details["nested"].pop("predicted"))
    one_row = {name: pa.ListArray.from_arrays([0, len(array)], array) for name, array in arrays.items()}
    _write(pa.table(one_row), file, "KC model", **details)


def write_table(table: pa.Table, kind: str, file: IO[bytes]) -> None:
    _write(table, file, kind)


def load_table(file: IO[bytes], kind: str, columns: set[str] | None = None) -> pa.Table:
    return _load(file, kind, columns)[0]


def load_in_parts(file: IO[bytes], kind: str) -> Iterator[pa.RecordBatch]:
    return _open(file, kind)[0].iter_batches(_ROWS_IN_A_PART)


def load_steps(file: IO[bytes]) -> pa.Table:
    return _load(file, "steps")[0]


def load_texts(file: IO[bytes], steps: pa.Table, columns: Iterable[str] = TEXT_COLUMNS) -> pa.Table:
    """`steps` with those of `columns` that the file has."""
    texts = _load(file, "texts", set(columns))[0]
    for name in texts.column_names:
        steps = steps.append_column(name, texts[name])
    return steps


def load_kc_model(file: IO[bytes], name: str) -> KCModel:
    table, details = _load(file, "KC model")
    arrays: dict[str, Any] = {array: np.array(table[array][0].values, np.int32) for array in _MODEL_ARRAYS}
    nested = None
    if "nested" in details:
        nested = NestedPredictions(table["nested"][0].values.to_numpy(), **details["nested"])
    kcs = tuple(table["kcs"][0].values.to_pylist())
    return KCModel(name, kcs, by_step=details["by_step"], nested=nested, **arrays)


def load_log(
    rows_file: IO[bytes],
    steps_file: IO[bytes],
    students_file: IO[bytes],
    *,
    columns: Iterable[str] | None = None,
) -> Log:
    """A log with no KC models. Of the optional columns it loads all, or those of `columns` that it has."""
    rows, details = _load(rows_file, "rows", None if columns is None else {*REQUIRED_COLUMNS, *columns})
    report = ImportReport(**details["report"] | {"notes": tuple(details["report"]["notes"])})
    students = _load(students_file, "students")[0]["id"].combine_chunks()
    return Log(rows, students, load_steps(steps_file), {}, report)


def _write(table: pa.Table, file: IO[bytes], kind: str, **details: Any) -> None:
    metadata = json.dumps({"kind": kind, "version": FORMAT_VERSION, **details})
    rising = [field.name for field in table.schema if pa.types.is_timestamp(field.type)]
    rising += [name for name in table.column_names if name == "file_order"]
    pq.write_table(
        table.replace_schema_metadata({_METADATA_KEY: metadata}),
        file,
        use_dictionary=[name for name in table.column_names if name not in rising],
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED"),
        write_statistics=False,
    )


def _load(file: IO[bytes], kind: str, columns: set[str] | None = None) -> tuple[pa.Table, dict[str, Any]]:
    parquet, details = _open(file, kind)
    wanted = None if columns is None else [name for name in parquet.schema_arrow.names if name in columns]
    return parquet.read(wanted).replace_schema_metadata().combine_chunks(), details


def _open(file: IO[bytes], kind: str) -> tuple[pq.ParquetFile, dict[str, Any]]:
    parquet = pq.ParquetFile(file)
    details = json.loads((parquet.schema_arrow.metadata or {}).get(_METADATA_KEY, "{}"))
    if details.get("kind") != kind:
        raise InputError(f"This is not a stored file of {kind}.")
    if details["version"] != FORMAT_VERSION:
        raise InputError(
            f"The stored file of {kind} has format version {details['version']}, and this release reads "
            f"version {FORMAT_VERSION}. Upgrade KCBoard."
        )
    return parquet, details
