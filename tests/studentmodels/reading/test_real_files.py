import pandas as pd
import pytest

from studentmodels import add_kc_models, evaluate, read_log


@pytest.fixture(scope="module")
def geometry(real_data):
    return read_log(real_data / "geometry/transactions.txt.gz")


def test_geometry_rolls_up_to_its_student_steps(geometry, real_data, content):
    columns = ("student", "step", "view", "outcome", "file_order", "first_time", "correct_time", "end_time")
    rolled_up = read_log(real_data / "geometry/student-steps.txt.gz")
    assert content(geometry, columns) == content(rolled_up, columns)


def test_geometry_has_the_counts_of_datashop(geometry, real_data):
    expected = pd.read_csv(real_data / "geometry/datashop-engine.tsv", sep="\t")
    assert {
        name: (len(model.kcs), (model.row_sets(geometry.column("step")) >= 0).sum())
        for name, model in geometry.kc_models.items()
    } == {row.name: (row.kcs, row.observations) for row in expected.itertuples()}


def test_geometry_gains_four_models(geometry, real_data):
    log = geometry
    for path in real_data.glob("geometry/kc-model-*.txt"):
        log = add_kc_models(log, path)
    assert len(log.kc_models) == 59 + 4


@pytest.mark.parametrize(
    ("file", "model", "rows", "log_likelihood"),
    [
        ("chinese/student-steps.txt", "Default", 951, -507.033468),
        ("chinese/student-steps.txt", "Single-KC", 951, -547.798334),
        ("chinese/student-steps-resaved.txt", "Default", 951, -507.033468),
        ("chinese/transactions.txt", "Default", 951, -507.1176),
        ("chinese/transactions.csv", "Default", 951, -507.1176),
        ("statics.txt.gz", "Skills", 189_297, -94812.982501),
        ("assistments09.txt.gz", "Skills", 278_336, -153957.5694),
    ],
)
def test_published_log_likelihoods(real_data, file, model, rows, log_likelihood):
    log = read_log(real_data / file)
    assert len(log.rows) == rows
    assert evaluate(log, model).log_likelihood == pytest.approx(log_likelihood, abs=1e-4)
