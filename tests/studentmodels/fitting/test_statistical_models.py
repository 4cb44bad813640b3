import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

from studentmodels import evaluate, model_values, read_log
from studentmodels.fitting.design import build_design
from studentmodels.models import IFA
from studentmodels.solver import Solver


def simulate(folder, seed=0, students=30, rows=1800, study=0.1, labels=("a", "b", "c", "a~~b")):
    """Fair coin flips, and some study rows."""
    rng = np.random.default_rng(seed)
    item = rng.integers(12, size=rows)
    outcome = rng.choice(
        ["correct", "incorrect", "hint", "study"], rows, p=[0.5 - study / 2, 0.4 - study / 2, 0.1, study]
    )
    columns = {"student": np.sort(rng.integers(students, size=rows)), "item": item, "outcome": outcome}
    table = pd.DataFrame(columns | {"kc": np.array(labels)[item % len(labels)]})
    table.to_csv(folder / "log.csv", index=False)
    return table, read_log(folder / "log.csv")


def dense_design(table, name):
    """The KCs' columns, the students' columns, and the outcomes."""
    has_kc = table["kc"].str.get_dummies("~~")
    kinds = [["correct"], ["incorrect", "hint"], *([["study"]] if name == "ifa" else [])]
    events = [has_kc.mul(table["outcome"].isin(kind), axis=0) for kind in kinds]
    counts = [(each.groupby(table["student"]).cumsum() - each) * has_kc for each in events]
    graded = (table["outcome"] != "study").to_numpy()
    students = pd.get_dummies(table["student"]).to_numpy(float)
    return (
        np.hstack([has_kc, *counts])[graded].astype(float),
        students[graded],
        (table["outcome"] == "correct")[graded].to_numpy(float),
    )


def test_pfa_matches_statsmodels(tmp_path):
    table, log = simulate(tmp_path)
    x, _, y = dense_design(table, "pfa")
    expected, result = (
        sm.GLM(y, x, family=sm.families.Binomial()).fit(tol=1e-12),
        evaluate(log, "kc", statistical_model="pfa"),
    )
    assert (result.parameters, result.statistical_model) == (9, "pfa")
    assert (result.log_likelihood, result.aic) == pytest.approx((expected.llf, expected.aic))
    assert result.fitted.coefficients.T.ravel() == pytest.approx(expected.params, abs=1e-6)
    assert result.predictions["fitted"].tolist() == pytest.approx(expected.fittedvalues)
    values = model_values(result)
    errors = values.kcs[["intercept_se", "success_slope_se", "failure_slope_se"]]
    assert errors.to_numpy().T.ravel() == pytest.approx(expected.bse, rel=1e-5)
    assert values.students.empty


def test_ifa_matches_statsmodels_without_the_penalty(tmp_path):
    table, log = simulate(tmp_path)
    x, students, y = dense_design(table, "ifa")
    expected = sm.GLM(y, np.hstack([x, students]), family=sm.families.Binomial()).fit(tol=1e-12)
    data = IFA.observations(build_design(log, log.kc_models["kc"]), IFA.slopes)
    (fit,) = Solver(data, student_ridge=1e-9).fit([np.ones(len(y), bool)], kc_ridge=0.0, tolerance=1e-6)
    assert -fit.loss == pytest.approx(expected.llf, abs=1e-6)
    assert fit.parameters[:12].reshape(3, 4).T.ravel() == pytest.approx(expected.params[:12], abs=1e-5)


@pytest.mark.parametrize("name", ["pfa", "ifa"])
def test_student_folds_match_fits_from_zero_and_other_schemes_are_absent(tmp_path, name):
    table, log = simulate(tmp_path, rows=700)
    kcs, students, y = dense_design(table, name)
    x = np.hstack([kcs, students]) if name == "ifa" else kcs
    ridge = np.where(np.arange(x.shape[1]) < kcs.shape[1], 0.01, 1)
    result, expected = evaluate(log, "kc", statistical_model=name), np.empty(len(y))
    fold = result.predictions["fold_student"].to_numpy()

    def loss(w, x, y):
        return np.sum(np.logaddexp(0, x @ w) - y * (x @ w)) + ridge @ w**2 / 2, x.T @ (
            expit(x @ w) - y
        ) + ridge * w

    for held in (fold == number for number in range(10)):
        found = minimize(loss, np.zeros(x.shape[1]), (x[~held], y[~held]), jac=True, options={"gtol": 1e-8})
        expected[held] = expit(x[held] @ found.x)
    assert result.parameters == x.shape[1]
    assert result.rmse_student == pytest.approx(np.sqrt(np.mean((expected - y) ** 2)), abs=1e-6)
    assert np.array_equal(fold, evaluate(log, "kc").predictions["fold_student"])
    assert result.fingerprint == evaluate(log, "kc").fingerprint
    assert (result.rmse_item, result.rmse_unstratified, result.auc_student_step) == (None, None, None)
    assert "leak" in result.notes["rmse_unstratified"]


def test_a_log_without_study_rows_has_no_slope_for_them(tmp_path):
    assert evaluate(simulate(tmp_path, study=0)[1], "kc", statistical_model="IFA").parameters == 30 + 3 * 3


@pytest.mark.parametrize("name", ["pfa", "ifa"])
def test_nothing_beats_a_half_on_coin_flips(tmp_path, name):
    errors = [
        evaluate(simulate(tmp_path, seed)[1], "kc", statistical_model=name).rmse_student for seed in range(20)
    ]
    assert np.mean(errors) > 0.5


def test_auc_and_log_loss_follow_their_definitions(tmp_path):
    result = evaluate(simulate(tmp_path)[1], "kc")
    p, correct = result.predictions["held_out_item"], result.predictions["correct"] == 1
    assert result.auc_item == pytest.approx(
        mannwhitneyu(p[correct], p[~correct]).statistic / correct.sum() / (~correct).sum()
    )
    assert result.log_loss_item == pytest.approx(-np.log(np.where(correct, p, 1 - p)).mean())
