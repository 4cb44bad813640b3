"""The boosted trees: what they may look at, how they are stored, and what they say matters."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit

from studentmodels import evaluate, read_log
from studentmodels.fitting.contract import Work
from studentmodels.fitting.design import build_design
from studentmodels.fitting.metrics import auc
from studentmodels.fitting.tables import for_reading
from studentmodels.models.boosted import predictor
from studentmodels.models.boosted.inputs import inputs_of
from studentmodels.models.boosted.model import BOOSTED
from studentmodels.models.boosted.trees import WARNING_FILTERS, classifier, export
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.support.threads import thread_pool


def with_columns(log, **columns):
    table = log.rows.drop_columns([name for name in columns if name in log.rows.column_names])
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values))
    return replace(log, rows=table)


def fit(design, training=None):
    return BOOSTED.fit_many(design, [np.ones(len(design), bool) if training is None else training], Work())[0]


def held_out_auc(design):
    training = design.student % 4 > 0
    rows = np.flatnonzero(~training)
    return auc(fit(design, training).predict(design, rows, True), design.correct[rows])


@pytest.fixture(scope="module")
def simulation():
    return simulate_log(students=100, steps=60, kcs=6, kcs_per_step=(1, 2), rows=8000, seed=2)


@pytest.fixture(scope="module")
def design(simulation):
    return build_design(simulation.log, simulation.log.kc_model(TRUE_MODEL))


@pytest.fixture(scope="module")
def flips(design):
    outcomes = np.random.default_rng(0).integers(2, size=len(design), dtype=np.int8)
    return build_design(with_columns(design.log, outcome=outcomes), design.model)


def test_exported_trees_predict_as_scikit_learn_does():
    random = np.random.default_rng(0)
    features = random.normal(size=(4, 3000)).round(1).astype(np.float32)
    correct = random.random(3000) < expit(features[0] * features[1] + features[2])
    trees = classifier(50_000).set_params(max_iter=8, min_samples_leaf=10).fit(features.T, correct)
    new = random.normal(size=(4, 700)).round(2).astype(np.float32)
    assert expit(export(trees).logits(new)) == pytest.approx(trees.predict_proba(new.T)[:, 1], abs=1e-12)


def test_a_training_rows_features_owe_nothing_to_its_outcome(design):
    row = np.flatnonzero(design.student == 7)[30]
    outcomes = design.log.column("outcome").copy()
    outcomes[design.rows[row]] = 1 - design.correct[row]

    def features(data):
        inputs = inputs_of(data)
        trained = predictor.train(inputs, np.ones(len(data), bool), lambda share: None).predictor
        ((_, found),) = trained.features(inputs, np.array([row, row + 1]))
        return found.values

    before = features(design)
    after = features(build_design(with_columns(design.log, outcome=outcomes), design.model))
    assert np.array_equal(before[:, 0], after[:, 0])
    assert not np.array_equal(before[:, 1], after[:, 1])


def test_a_rows_own_time_duration_and_hints_are_not_read(flips):
    wrong = flips.log.column("outcome") != 1
    ends = np.cumsum(5 + 60 * wrong)
    # A failed step that was taken up again starts before the previous row ends.
    starts = ends - (5 + 60 * wrong) - 3 * wrong
    log = with_columns(
        flips.log,
        time=ends.astype("datetime64[s]"),
        start_time=starts.astype("datetime64[s]"),
        duration=(ends - starts).astype(np.float32),
        hints=wrong.astype(np.int32),
        incorrects=wrong.astype(np.int32),
    )
    assert held_out_auc(build_design(log, flips.model)) < 0.54
    assert held_out_auc(build_design(replace(log, rows=log.rows.drop_columns("duration")), None)) < 0.54


def test_it_learns_from_the_duration_of_an_earlier_row(flips):
    duration = np.where(np.roll(flips.log.column("outcome"), -1) == 1, 5, 50).astype(np.float32)
    design = build_design(with_columns(flips.log, duration=duration), flips.model)
    fitted = BOOSTED.load(fit(design).tables())
    (exhibit,) = fitted.exhibits(design)
    table = for_reading(fitted, fitted.tables(), design)["importances"]
    assert table.set_index("features")["auc_lost"].idxmax() == "Durations"
    assert exhibit.bars[0].label == "Durations"
    assert exhibit.bars[0].low > 0.4
    assert "gain from “Durations”." in exhibit.text


def test_nothing_matters_on_coin_flips(flips):
    (exhibit,) = fit(flips).exhibits(flips)
    assert exhibit.text.startswith("No group of features matters")
    assert len(exhibit.bars) >= 5
    assert exhibit.students == exhibit.bars[0].students
    assert all(abs(bar.value) < 0.04 for bar in exhibit.bars)


def test_it_recovers_the_easiness_of_steps_with_a_cap_on_the_trees_rows(flips):
    random = np.random.default_rng(1)
    easiness, skill = random.normal(size=60), random.normal(size=100)
    chances = expit(easiness[flips.log.column("step")] + skill[flips.log.column("student")])
    outcomes = (random.random(len(chances)) < chances).astype(np.int8)
    design = build_design(with_columns(flips.log, outcome=outcomes), None)
    trained = predictor.train(
        inputs_of(design), np.ones(len(design), bool), lambda share: None, 3000
    ).predictor
    assert np.corrcoef(trained.norms[predictor.EVERYONE].steps[:-1, 0], easiness)[0, 1] > 0.95
    fitted = trained.chances(inputs_of(design), np.arange(len(design)))
    assert np.abs(fitted - chances[design.rows]).mean() < 0.1


def test_predictions_do_not_depend_on_how_rows_are_batched(design, monkeypatch):
    fitted, rows = fit(design, design.student > 50), np.arange(0, len(design), 3)
    expected = fitted.predict(design, np.arange(len(design)), False)[rows]
    monkeypatch.setattr(predictor, "_ROWS_AT_ONCE", 333)
    assert np.array_equal(fitted.predict(design, rows, False), expected)


def test_threads_leave_the_warning_filters_alone(design, monkeypatch):
    fit(design, design.student > 50)  # Importing scikit-learn adds filters of its own.
    before, swap = list(warnings.filters), warnings.catch_warnings.__enter__
    locked = []

    def watched_swap(self):
        locked.append(WARNING_FILTERS.locked())
        return swap(self)

    # Two threads rarely collide, so every swap is checked for the lock.
    with monkeypatch.context() as patch:
        patch.setattr(warnings.catch_warnings, "__enter__", watched_swap)
        fit(design, design.student > 50)
    assert set(locked) == {True}
    with thread_pool(3) as pool:
        BOOSTED.fit_many(design, [design.student % 6 == part for part in range(6)], Work(pool))
    assert warnings.filters == before


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("students", "steps", "success"), [(1, 150, 0.6), (4, 40, 1.0), (4, 40, 0.0), (30, 2, 0.5), (1, 1, 1.0)]
)
@pytest.mark.parametrize("kc_model", [None, "Unique-step"])
def test_odd_logs_get_their_figures(students, steps, success, kc_model):
    student, item = np.divmod(np.arange(students * steps), steps)
    correct = np.random.default_rng(0).random(len(item)) < success
    log = read_log(pd.DataFrame({"student": student, "item": item, "correct": correct.astype(int)}))
    result = evaluate(log, kc_model, statistical_model="boosted")
    assert result.predicted.mean() == pytest.approx(correct.mean(), abs=0.26)
    assert (result.scores["next_answer"] is None) == (students == 1)
    (exhibit,) = result.exhibits()
    assert (exhibit.bars, "too few" in exhibit.text) == ((), True)


def test_it_beats_best_lr_on_geometry(real_data):
    log = read_log(real_data / "geometry/student-steps.txt.gz")
    result = evaluate(log, "Original", statistical_model="boosted", schemes=["next_answer"])
    score = result.scores["next_answer"]
    assert score.rmse < 0.39941
    assert score.auc > 0.74991
    assert auc(result.predicted, result.design.correct) < score.auc + 0.03
