import numpy as np
import pytest

from studentmodels import evaluate, read_log
from studentmodels.simulation import (
    DEMO_DESCRIPTIONS,
    DEMO_TRUE_MODEL,
    random_log,
    simulate_log,
    write_demo_log,
    write_student_steps,
    write_transactions,
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.txt"
    write_demo_log(path)
    return read_log(path)


def test_the_demos_true_model_wins(demo):
    results = [evaluate(demo, name) for name in demo.kc_models if name != "Adding unit only"]
    for metric in ("aic", "bic", "rmse_student"):
        assert min(results, key=lambda result: getattr(result, metric)).name == DEMO_TRUE_MODEL
    assert set(DEMO_DESCRIPTIONS) == set(demo.kc_models)


def test_the_hidden_difficulty_puts_a_bump_in_a_learning_curve(demo):
    model = demo.kc_models["Hidden difficulty"]
    hiding = model.set_names().index(("Subtract fraction parts",))
    rows = demo.rows.to_pandas()[model.row_sets(demo.column("step")) == hiding]
    errors = (rows.outcome != 1).groupby(rows.groupby("student").cumcount()).mean()
    assert errors[7:10].mean() > errors[3:6].mean() + 0.2


def test_demo_skips_come_in_runs_and_skill_brings_speed(demo):
    skipped, correct = demo.column("skipped"), demo.column("outcome") == 1
    assert skipped[1:][skipped[:-1]].mean() > 10 * skipped.mean() > 0
    seconds = demo.column("first_duration")
    assert seconds[correct].mean() < 0.9 * seconds[~correct & ~skipped].mean()


def test_a_simulated_log_has_the_shape_asked_for(monkeypatch):
    monkeypatch.setattr(random_log, "_BATCH_ROWS", 700)
    log, truth = simulate_log(students=30, steps=90, kcs=12, kcs_per_step=(2, 4), skew=1.5, always_correct=2)
    model = log.kc_models["True"]
    assert [len(np.unique(log.column(name))) for name in ("student", "step")] == [30, 90]
    assert log.column("file_order").tolist() == list(range(5000))
    assert set(np.diff(model.set_starts)) == {2, 3, 4}
    certain = np.logical_or.reduceat(np.isinf(truth.beta)[model.set_kcs], model.set_starts[:-1])
    assert set(log.column("outcome")[certain[model.row_sets(log.column("step"))]]) == {1}


def test_the_seed_decides_the_log():
    first, again, other = (simulate_log(rows=200, seed=seed).log.rows for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize("times", [True, False])
@pytest.mark.parametrize("write", [write_student_steps, write_transactions])
def test_a_written_log_reads_back(tmp_path, write, times):
    log = simulate_log(kcs_per_step=(1, 3), rows=1000, times=times).log
    write(log, tmp_path / "log.txt.gz")
    back = read_log(tmp_path / "log.txt.gz")
    columns = [name for name in log.rows.column_names if name != "start_time"]
    assert back.rows.select(columns).equals(log.rows.select(columns))
    assert back.steps.equals(log.steps)
    assert back.kc_models["True"].set_names() == log.kc_models["True"].set_names()
    assert back.kc_models["True"].assigned.tolist() == log.kc_models["True"].assigned.tolist()
