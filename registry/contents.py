"""Between a dataset's stored files and the `studentmodels` objects in them."""

from collections.abc import Iterable
from functools import partial
from typing import IO

import pyarrow as pa
from django.db.models.fields.files import FieldFile

import studentmodels
from jobs.files import Content
from registry.models import Dataset, KCModel
from studentmodels import Log, storage

_last_log: dict[str | None, Log] = {}


def log_contents(log: Log) -> list[Content]:
    """For `rows_file`, `steps_file` and `students_file`."""
    writers = (storage.write_rows, storage.write_steps, storage.write_students)
    return [partial(write, log) for write in writers]


def kc_model_contents(models: Iterable[studentmodels.KCModel]) -> list[Content]:
    return [partial(storage.write_kc_model, model) for model in models]


def log_for_fitting(dataset: Dataset) -> Log:
    """The last one stays in memory with its folds, since a dataset's models are fitted one after another."""
    log = _last_log.get(dataset.rows_file.name)
    if log is None:
        _last_log.clear()
        log = _last_log[dataset.rows_file.name] = _stored_log(dataset, columns=())
    return log


def load_log(dataset: Dataset, columns: Iterable[str] | None = None) -> Log:
    """A log with no KC models. Of the optional columns it has all, or those among `columns`."""
    return _stored_log(dataset, columns)


def load_steps(dataset: Dataset) -> pa.Table:
    with open_stored(dataset.steps_file) as file:
        return storage.load_steps(file)


def load_kc_model(model: KCModel) -> studentmodels.KCModel:
    with open_stored(model.file) as file:
        return storage.load_kc_model(file, model.name)


def open_stored(file: FieldFile) -> IO[bytes]:
    return file.storage.open(str(file.name), "rb")


def _stored_log(dataset: Dataset, columns: Iterable[str] | None) -> Log:
    with (
        open_stored(dataset.rows_file) as rows,
        open_stored(dataset.steps_file) as steps,
        open_stored(dataset.students_file) as students,
    ):
        return storage.load_log(rows, steps, students, columns=columns)
