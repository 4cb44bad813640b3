"""A model's file: JSON with a version and a checksum. Nothing in a file is trusted until it is checked."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.errors import InputError
from studentmodels.fitting.contract import Table
from studentmodels.takeaway.contents import STEP_SCHEMA, Contents, is_about_students

FORMAT, VERSION = "kcboard-model", 1
MOST_BYTES = 250_000_000

Place = str | os.PathLike[str] | IO[bytes]

_TYPES = {
    "bool",
    "float32",
    "float64",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
}
_HEAD_BYTES = 1024


def to_bytes(contents: Contents) -> bytes:
    model = _compact(
        {
            "statistical_model": contents.statistical_model,
            "kc_model": contents.kc_model,
            "columns": contents.columns,
            "kcs": contents.kcs,
            "steps": contents.steps.to_pydict() | {"kcs": contents.step_kcs},
            "tables": {
                name: {column: _written_column(values) for column, values in table.items()}
                for name, table in contents.tables.items()
            },
        }
    )
    head = _compact({"format": FORMAT, "version": VERSION, "sha256": hashlib.sha256(model).hexdigest()})
    written = b'%s,"model":%s}\n' % (head.removesuffix(b"}"), model)
    _check_size(len(written))
    return written


def read_contents(source: Place) -> Contents:
    text = _read_bytes(source)
    with reporting_damage():
        try:
            document = json.loads(text)
        except ValueError:
            raise ValueError("it is cut short, or is not valid JSON") from None
        _require(document["format"] == FORMAT, "it names another format")
        version = document["version"]
        _require(type(version) is int and version >= 1, "it has no version number")
        if version > VERSION:
            raise InputError("This model was saved by a newer KCBoard. Upgrade to load it.")
        checksum = hashlib.sha256(_compact(document["model"])).hexdigest()
        _require(checksum == document["sha256"], "it does not match its checksum")
        return _contents(document["model"])


@contextmanager
def reporting_damage() -> Iterator[None]:
    """Turns the errors that ill-formed contents cause into one that says so."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise damaged(f"it lacks {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError) as error:
        raise damaged(str(error)) from error


def damaged(cause: str) -> InputError:
    return InputError(f"The model's file is damaged: {cause[:200].rstrip('.')}. Save or download it again.")


def _read_bytes(source: Place) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).open("rb") as file:
                _check_size(os.fstat(file.fileno()).st_size)
                return _read_bytes(file)
        except OSError as error:
            raise InputError(
                f"The model's file {os.fspath(source)} cannot be read: {error.strerror}."
            ) from error
    head = source.read(_HEAD_BYTES) if hasattr(source, "read") else None
    if not isinstance(head, bytes):
        raise InputError("Give the path of a model's file, or a file that is open in binary mode.")
    # Only a JSON object is read on: if its keys were put in another order, the format's name may come late.
    text = head + source.read(MOST_BYTES) if head.lstrip().startswith(b"{") else head
    if f'"{FORMAT}"'.encode() not in text:
        raise InputError("This is not a KCBoard model's file. `model.save` and a run's download give one.")
    _check_size(len(text))
    return text


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"A model's file may have at most {MOST_BYTES / 1e6:g} MB, and this one has more.")


def _compact(value: Any) -> bytes:
    """With sorted keys, so that the checksum outlasts a program that puts them in another order."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False, sort_keys=True).encode()


def _written_column(values: NDArray[Any]) -> dict[str, Any]:
    """JSON has no NaN or infinity."""
    cells = values.astype(object)
    cells[np.isnan(values)], cells[values == np.inf], cells[values == -np.inf] = None, "inf", "-inf"
    return {"type": values.dtype.name, "values": cells.tolist()}


def _contents(model: dict[str, Any]) -> Contents:
    kc_model, kcs, columns = model["kc_model"], _texts(model["kcs"]), _texts(model["columns"])
    _texts([model["statistical_model"], "" if kc_model is None else kc_model])
    _require(len(set(kcs)) == len(kcs), "two KCs have one name")
    _require((kc_model is None) == (not kcs), "it has KCs without a KC model, or the reverse")
    steps = pa.table({name: model["steps"][name] for name in STEP_SCHEMA.names}, STEP_SCHEMA)
    _require(not any(column.null_count for column in steps.columns), "a step has no name")
    step_kcs = [tuple(each) for each in model["steps"]["kcs"]]
    _require(len(step_kcs) == len(steps) > 0, "its steps and their KCs differ in number")
    _require(
        all(type(kc) is int and 0 <= kc < len(kcs) for each in step_kcs for kc in each)
        and all(list(each) == sorted(set(each)) for each in set(step_kcs)),
        "a step's KCs are not ascending positions among the KCs",
    )
    sizes = {"kc": len(kcs), "step": len(steps)}
    tables = {name: _table(name, table, sizes) for name, table in model["tables"].items()}
    return Contents(model["statistical_model"], kc_model, columns, kcs, steps, step_kcs, tables)


def _table(name: str, written: dict[str, Any], sizes: dict[str, int]) -> Table:
    table = {column: _column(each["type"], each["values"]) for column, each in written.items()}
    lengths = {len(values) for values in table.values()}
    _require(len(lengths) == 1, f"the columns of “{name}” differ in length")
    _require(lengths == {0} or not is_about_students(name, table), f"“{name}” has students in it")
    for key, size in sizes.items():
        _require(name != f"{key}s" or lengths == {size}, f"“{name}” has the wrong number of rows")
        if key in table:
            in_range = table[key].dtype.kind in "iu" and np.all((table[key] >= 0) & (table[key] < size))
            _require(bool(in_range), f"“{name}” refers to a {key} that is not there")
    return table


def _column(kind: str, cells: list[Any]) -> NDArray[Any]:
    _require(kind in _TYPES, "a column is of an unknown type")
    with np.errstate(over="raise"):
        values = np.array(cells, kind)
    _require(values.ndim == 1, "a column is not a list of numbers")
    return values


def _texts(values: Any) -> tuple[str, ...]:
    _require(isinstance(values, list) and all(isinstance(each, str) for each in values), "a name is not text")
    return tuple(values)


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
