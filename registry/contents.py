"""Between a version's stored files and the `studentmodels` objects in them.

Wherever a function takes a dataset in place of a version, it reads the current one.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import IO

import pyarrow as pa
from django.db.models.fields.files import FieldFile
from pyarrow import parquet

import studentmodels
from jobs.files import Content
from registry.memory import remembered
from registry.models import Dataset, KCModel, StepIds, Version
from studentmodels import InputError, Log
from studentmodels.data import storage
from studentmodels.data.hierarchy import with_step_ids
from studentmodels.data.kc_model import NO_KC
from studentmodels.data.kc_sets import steps_without_kc
from studentmodels.data.small_groups import StepStudents, without_rare_names
from studentmodels.data.texts import EMBEDDING, TEXT, has_texts, without_texts


def version_of(source: Dataset | Version) -> Version:
    """The version itself, or the one that the dataset shows. Raises `InputError` if there is none yet."""
    if isinstance(source, Version):
        return source
    if source.version is None:
        raise InputError("This dataset's log has not been imported.")
    return source.version


def log_contents(log: Log) -> list[Content]:
    """Writers of a version's `rows_file`, `steps_file`, `students_file` and, with texts, `texts_file`."""
    writers = [storage.write_rows, storage.write_steps, storage.write_students]
    writers += [storage.write_texts] * has_texts(log.steps)
    return [partial(write, log) for write in writers]


def kc_model_contents(models: Iterable[studentmodels.KCModel]) -> list[Content]:
    return [partial(storage.write_kc_model, model) for model in models]


def shared_log(source: Dataset | Version, columns: Iterable[str] | None = ()) -> Log:
    """A log with no KC models, kept in memory with its folds. It has the optional columns named, or all.

    Its steps have their texts, which the public may not see. `embedding` counts as an optional column.
    """
    version = version_of(source)
    wanted = None if columns is None else frozenset(columns)

    def load() -> Log:
        with (
            open_stored(version.rows_file) as rows,
            open_stored(version.steps_file) as steps,
            open_stored(version.students_file) as students,
        ):
            log = storage.load_log(rows, steps, students, columns=wanted)
        of_texts = (TEXT, EMBEDDING) if wanted is None or EMBEDDING in wanted else (TEXT,)
        return replace(log, steps=_with_texts(version, log.steps, of_texts))

    return remembered((log_key(version), wanted), load, lambda log: log.rows.nbytes + log.steps.nbytes)


def log_key(source: Dataset | Version) -> tuple[str | None, ...]:
    """A cache key for anything that is computed from this log and its texts."""
    version = version_of(source)
    return version.rows_file.name, version.texts_file.name


def row_columns(source: Dataset | Version) -> list[str]:
    """The names of the log's columns, without reading its rows."""
    file = version_of(source).rows_file

    def read() -> list[str]:
        with open_stored(file) as opened:
            return parquet.read_schema(opened).names

    return remembered((file.name, "columns"), read, lambda _: 0)


def load_log(source: Dataset | Version, columns: Iterable[str] | None = None) -> Log:
    """Like `shared_log`, but with the Step IDs that KC model files have supplied."""
    log = shared_log(source, columns)
    return replace(log, steps=_with_retained_ids(version_of(source), log.steps))


def load_steps(source: Dataset | Version) -> pa.Table:
    version = version_of(source)
    with open_stored(version.steps_file) as file:
        return _with_retained_ids(version, _with_texts(version, storage.load_steps(file), (TEXT,)))


def load_kc_model(model: KCModel) -> studentmodels.KCModel:
    with open_stored(model.file) as file:
        return replace(storage.load_kc_model(file, model.name), found_by_search=model.found_by_search)


def load_as_shown(dataset: Dataset, models: Iterable[KCModel]) -> tuple[Log, list[studentmodels.KCModel]]:
    """For listing steps with their KCs. Below editor, without the steps and KCs that few students met."""
    log, loaded = load_log(dataset, columns=()), list(map(load_kc_model, models))
    if not dataset.can_view:
        log = replace(log, steps=without_texts(log.steps))
    return (log, loaded) if dataset.can_edit else without_rare_names(log, loaded, dataset.fewest_students)


def load_steps_without_kc(model: KCModel) -> pa.Table:
    stored = load_kc_model(model)
    if not model.dataset.can_edit:
        log = load_log(model.version, columns=())
        bare = steps_without_kc(stored, log)
        return log.steps.take(bare[StepStudents(log).by_step[bare] >= model.dataset.fewest_students])
    if stored.by_step:  # Then the rows, which may be many millions, are not needed.
        return load_steps(model.version).filter(stored.assigned == NO_KC)
    log = load_log(model.version, columns=())
    return log.steps.take(steps_without_kc(stored, log))


def open_stored(file: FieldFile) -> IO[bytes]:
    return file.storage.open(str(file.name), "rb")


def _with_texts(version: Version, steps: pa.Table, columns: Iterable[str]) -> pa.Table:
    if not version.texts_file:
        return steps
    with open_stored(version.texts_file) as file:
        return storage.load_texts(file, steps, columns)


def _with_retained_ids(version: Version, steps: pa.Table) -> pa.Table:
    retained = StepIds.objects.filter(version=version).first()
    return with_step_ids(steps, retained.ids) if retained else steps
