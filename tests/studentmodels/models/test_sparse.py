"""Best-LR and DAS3H, against scikit-learn on features that plain loops count."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, log_expit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from studentmodels import evaluate, model_values, read_log
from studentmodels.fitting.contract import Work
from studentmodels.fitting.design import build_design
from studentmodels.models.sparse import newton
from studentmodels.models.sparse.family import BEST_LR, DAS3H
from studentmodels.simulation import TRUE_MODEL, simulate_log

pytestmark = pytest.mark.filterwarnings("error")
both_models = pytest.mark.parametrize("kind", [BEST_LR, DAS3H], ids=lambda kind: kind.name)

HOUR = 3_600_000
WINDOWS = {"hour_": HOUR, "day_": 24 * HOUR, "week_": 168 * HOUR, "month_": 720 * HOUR, "": np.inf}


def with_column(log, name, values):
    column = pa.array(values, log.rows[name].type)
    return replace(log, rows=log.rows.set_column(log.rows.column_names.index(name), name, column))


@pytest.fixture(scope="module")
def log():
    """Its gaps fall on the windows' edges, and a tenth of its times are missing."""
    log = simulate_log(students=20, steps=30, kcs=5, kcs_per_step=(1, 3), rows=1200, seed=3).log
    random = np.random.default_rng(0)
    gaps = random.choice([0, 0.25, 1, 24, 168], 1200, p=[0.1, 0.4, 0.2, 0.2, 0.1]) * HOUR
    times = np.datetime64("2020-01-01", "ms") + gaps.cumsum().astype("timedelta64[ms]")
    times[(random.random(1200) < 0.1) | (np.arange(1200) < 5)] = np.datetime64("NaT", "ms")
    return with_column(log, "time", times)


def plain_features(design, kind):
    log, latest, now, earlier = design.log, defaultdict(int), [], defaultdict(list)
    for student, time in zip(log.column("student"), log.rows["time"].cast("int64").to_pylist(), strict=True):
        latest[student] = latest[student] if time is None else time
        now.append(latest[student])
    all_kcs = np.split(design.kcs.indices, design.kcs.indptr[1:-1])
    for row, student, step, kcs, correct in zip(
        design.rows, design.student, design.step, all_kcs, design.correct.tolist(), strict=True
    ):
        features = {f"steps intercept {step}": 1} | {f"kcs intercept {kc}": 1 for kc in kcs}
        counted = [("kcs", kc, kc, WINDOWS if kind is DAS3H else {"": np.inf}) for kc in kcs]
        if kind is BEST_LR:
            counted += [("overall", 0, ("step", step), {"same_step_": np.inf})]
            counted += [("overall", 0, "all", {"all_steps_": np.inf})]
        for table, place, key, windows in counted:
            for prefix, window in windows.items():
                outcomes = [each for then, each in earlier[student, key] if now[row] - then < window]
                features[f"{table} {prefix}attempt_slope {place}"] = np.log1p(len(outcomes))
                features[f"{table} {prefix}success_slope {place}"] = np.log1p(sum(outcomes))
            earlier[student, key].append((now[row], correct))
        yield features


def check_against_scikit_learn(result, kind):
    design, columns = result.design, DictVectorizer()
    matrix = columns.fit_transform(plain_features(design, kind))
    theirs = LogisticRegression(solver="newton-cg", tol=1e-9).fit(matrix, design.correct)
    tables, names = result.fitted.tables(), map(str.split, columns.feature_names_)
    ours = [tables[table][column][int(place)] for table, column, place in names]
    np.testing.assert_allclose(ours, theirs.coef_[0], atol=1e-4)
    assert tables["overall"]["intercept"] == pytest.approx(theirs.intercept_, abs=1e-4)
    plain = log_expit(theirs.decision_function(matrix) * (2.0 * design.correct - 1)).sum()
    assert result.fitted.likelihood.value == pytest.approx(plain - (theirs.coef_**2).sum() / 2, abs=1e-4)
    assert result.fitted.likelihood.plain == pytest.approx(plain, abs=0.01)
    for scheme, fold in [("next_answer", 0), ("next_answer", 9), ("future", 0)]:
        held = result.predictions[f"fold_{scheme}"].to_numpy() == fold
        order = np.argsort(design.rows)  # The predictions follow the log.
        expected = theirs.fit(matrix[order[~held]], design.correct[order[~held]]).predict_proba(matrix)
        predicted = result.predictions[f"held_out_{scheme}"][held]
        np.testing.assert_allclose(predicted, expected[order[held], 1], atol=2e-4)


@both_models
@pytest.mark.parametrize("model", [TRUE_MODEL, "Single-KC", "Unique-step"])
def test_the_fit_and_its_folds_match_scikit_learn(log, kind, model):
    check_against_scikit_learn(evaluate(log, model, statistical_model=kind.name), kind)


def test_das3h_matches_scikit_learn_where_kcs_vary_within_a_step(real_data):
    log = read_log(real_data / "kddcup-sample.txt.gz")
    check_against_scikit_learn(evaluate(log, "Default", statistical_model="das3h"), DAS3H)


def test_best_lr_matches_its_reference_on_geometry(real_data):
    log = read_log(real_data / "geometry/student-steps.txt.gz")
    result = evaluate(log, "Original", statistical_model="best_lr")
    assert result.fitted.likelihood.value == pytest.approx(-2362.8678, abs=0.001)
    assert result.rmse_next_answer == pytest.approx(0.39941, abs=1e-5)


def test_simulated_slopes_are_recovered():
    log = simulate_log(students=1500, steps=40, kcs=4, rows=60_000, times=False).log
    design, random = build_design(log, log.kc_model(TRUE_MODEL)), np.random.default_rng(0)
    slopes, intercepts = random.uniform(-0.6, 0.6, (4, 2)), random.normal(0, 1, 40)
    counts, outcomes = np.zeros((1500, 4, 2)), np.zeros(len(design), np.int8)
    for row, student, step, kc in zip(
        design.rows, design.student, design.step, design.kcs.indices, strict=True
    ):
        outcomes[row] = random.random() < expit(intercepts[step] + slopes[kc] @ np.log1p(counts[student, kc]))
        counts[student, kc] += 1, outcomes[row]
    fit = evaluate(with_column(log, "outcome", outcomes), TRUE_MODEL, statistical_model="best_lr", schemes=[])
    np.testing.assert_allclose(fit.fitted.kcs[:, 1:], slopes, atol=0.15)


@both_models
@pytest.mark.parametrize(
    "shape",
    [
        {"students": 1, "steps": 5, "kcs": 2, "rows": 30},
        {"students": 1, "steps": 1, "kcs": 1, "rows": 1},
        {"students": 50, "steps": 100, "kcs": 100, "rows": 100},
        {"students": 12, "steps": 40, "kcs": 30, "kcs_per_step": (20, 30), "rows": 300},
        {"students": 12, "steps": 20, "kcs": 5, "always_correct": 4, "rows": 2000},
    ],
    ids=["one student", "one row", "two rows a student", "many KCs a step", "nearly all correct"],
)
def test_odd_logs_converge(kind, shape):
    result = evaluate(simulate_log(**shape).log, TRUE_MODEL, statistical_model=kind.name)
    assert result.converged
    assert result.fitted.likelihood.value <= 0
    assert result.predictions["fitted"].between(0, 1).all()


@both_models
@pytest.mark.parametrize("outcome", [0, 1])
def test_one_outcome_has_an_infinite_intercept(log, kind, outcome):
    result = evaluate(with_column(log, "outcome", [outcome] * 1200), TRUE_MODEL, statistical_model=kind.name)
    assert (result.converged, result.fitted.likelihood.value, result.rmse_next_answer) == (True, 0, 0)
    overall = result.fitted.examine(result.design)[0]["overall"]
    assert overall["intercept_status"] == ["+infinite" if outcome else "-infinite"]


def test_a_fold_may_have_one_outcome_where_the_log_has_two(log):
    outcomes = log.column("student") != 0
    result = evaluate(with_column(log, "outcome", outcomes * 1), TRUE_MODEL, statistical_model="best_lr")
    assert result.converged
    assert (result.predictions["held_out_next_answer"][~outcomes] == 1).all()


def test_a_slope_that_no_row_informs_is_not_shown():
    log = simulate_log(students=5, steps=100, kcs=5, rows=100).log
    kcs = model_values(evaluate(log, "Unique-step", statistical_model="best_lr")).kcs
    assert kcs["attempt_slope"].isna().all()
    assert set(kcs["attempt_slope_status"]) == {"not unique"}
    assert kcs["intercept"].notna().all()
    assert set(kcs["intercept_status"]) == {"estimated"}


def test_a_fit_does_not_depend_on_the_others_in_its_batch(log):
    design = build_design(log, log.kc_model(TRUE_MODEL))
    trainings = [design.student != student for student in range(-1, 7)]
    alone, among = (BEST_LR.fit_many(design, each, Work())[0] for each in (trainings[:1], trainings))
    assert np.array_equal(alone.kcs, among.kcs)
    assert np.array_equal(alone.steps, among.steps)


def test_a_fit_that_is_cut_short_says_so(log, monkeypatch):
    monkeypatch.setattr(newton, "MOST_STEPS", 2)
    assert not evaluate(log, TRUE_MODEL, statistical_model="best_lr").converged
