import io
from dataclasses import asdict, replace

import numpy as np
import pytest

from studentmodels import InputError, read_log
from studentmodels.data import storage
from studentmodels.data.log import REQUIRED_COLUMNS
from studentmodels.simulation import write_demo_log


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.txt"
    write_demo_log(path)
    return read_log(path)


def stored(write, thing):
    file = io.BytesIO()
    write(thing, file)
    file.seek(0)
    return file


def files(log):
    return [stored(write, log) for write in (storage.write_rows, storage.write_steps, storage.write_students)]


def test_a_log_comes_back_exactly(log):
    loaded = storage.load_log(*files(log))
    assert loaded.rows.equals(log.rows)
    assert storage.load_texts(stored(storage.write_texts, log), loaded.steps).equals(log.steps)
    assert loaded.students.equals(log.students)
    assert loaded.report == log.report
    assert {column.num_chunks for column in loaded.rows.columns} == {1}


def test_only_the_columns_asked_for_are_loaded(log):
    assert storage.load_log(*files(log), columns=()).rows.column_names == list(REQUIRED_COLUMNS)
    assert storage.load_log(*files(log), columns=["hints", "absent"]).rows.column_names[5:] == ["hints"]


def test_kc_models_come_back_exactly(log):
    some = log.kc_models["Adding unit only"]
    by_row = replace(some, assigned=some.row_sets(log.column("step")), by_step=False)
    for model in (*log.kc_models.values(), by_row):
        loaded = storage.load_kc_model(stored(storage.write_kc_model, model), model.name)
        np.testing.assert_equal(asdict(loaded), asdict(model))


def test_another_version_or_kind_of_file_is_refused(log, monkeypatch):
    with pytest.raises(InputError, match="not a stored file of steps"):
        storage.load_steps(stored(storage.write_students, log))
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT_VERSION", 2)
        file = stored(storage.write_steps, log)
    with pytest.raises(InputError, match="format version 2"):
        storage.load_steps(file)
