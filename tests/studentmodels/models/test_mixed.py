"""The mixed models, against Laplace's formula, simulated students and lme4's figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from studentmodels import evaluate, model_values, read_log
from studentmodels.data.kc_sets import model_from_lists
from studentmodels.fitting.contract import Work
from studentmodels.fitting.design import build_design
from studentmodels.fitting.schemes import FUTURE, NEXT_ANSWER
from studentmodels.fitting.tables import for_reading
from studentmodels.models import AFM_STEPS, IAFM, RASCH
from studentmodels.models.mixed import family, fitter
from studentmodels.models.mixed.terms import mean_opportunities
from studentmodels.runs.values import STATUSES
from studentmodels.simulation import TRUE_MODEL, simulate_log

pytestmark = pytest.mark.filterwarnings("error")
EACH = pytest.mark.parametrize("model", [RASCH, AFM_STEPS, IAFM], ids=lambda model: model.name)


def blank(kc_model=TRUE_MODEL, **shape):
    log = simulate_log(times=False, **shape).log
    return build_design(log, log.kc_model(kc_model))


def drawn(design, logits, random):
    correct = random.random(len(design)) < expit(logits)
    return replace(design, data=design.data._replace(correct=correct.astype(np.uint8)))


def with_steps(design, seed=0, slopes=0.0):
    random = np.random.default_rng(seed)
    logits = 0.5 + random.normal(0, 0.7, len(design.log.students))[design.student]
    logits += random.normal(0, 1, len(design.log.steps))[design.step]
    return drawn(design, logits + design.opportunities @ (slopes * np.ones(design.data.kcs)), random)


def with_rates(design, seed=0, rate_sd=0.05, extra=0.0):
    random, students, kcs = np.random.default_rng(seed), len(design.log.students), design.data.kcs
    rates = 0.08 + random.normal(0, rate_sd, students) + extra
    logits = random.normal(-0.3, 0.7, students)[design.student] + rates[design.student] * mean_opportunities(
        design
    )
    logits += design.kcs @ random.normal(0, 0.8, kcs) + design.opportunities @ random.normal(0, 0.04, kcs)
    return drawn(design, logits, random)


def in_conditions(design, names):
    column = pa.array(
        np.asarray(names, object)[design.log.column("student")], pa.string()
    ).dictionary_encode()
    return replace(design, log=replace(design.log, rows=design.log.rows.append_column("condition", column)))


def fit(model, design):
    return model.fit_many(design, [np.ones(len(design), bool)], Work())[0]


def overall(fitted):
    return {name: values.item() for name, values in fitted.tables()["overall"].items()}


def z_scores(design):
    kcs = fit(AFM_STEPS, design).tables()["kcs"]
    return kcs["slope"] / kcs["slope_se"]


def laplace(random_columns, offsets, correct):
    """By the definition, for standard normal effects."""
    effects, unit = np.zeros(random_columns.shape[1]), np.eye(random_columns.shape[1])
    for _ in range(8):
        logits = offsets + random_columns @ effects
        chances = expit(logits)
        curvature = random_columns.T * (chances * (1 - chances)) @ random_columns + unit
        effects += np.linalg.solve(curvature, random_columns.T @ (correct - chances) - effects)
    fitting = log_expit(np.where(correct, logits, -logits)).sum()
    return fitting - effects @ effects / 2 - np.linalg.slogdet(curvature)[1] / 2


def test_iafm_reaches_the_maximum_of_laplaces_formula():
    design = with_rates(blank(students=8, steps=12, kcs=4, kcs_per_step=(1, 2), rows=240), rate_sd=0.1)
    students, kcs, practice = np.eye(8)[design.student], design.kcs.toarray(), mean_opportunities(design)
    levels = np.hstack([students, kcs])
    rates = np.hstack([students * practice[:, None], design.opportunities.toarray()]) / 10
    columns = np.stack([levels, rates], axis=2).reshape(len(design), -1)

    def loss(x):
        roots = [[[x[2], 0], [x[3], x[4]]]] * 8 + [[[x[5], 0], [x[6], x[7]]]] * 4
        return -laplace(columns @ block_diag(*roots), x[0] + x[1] * practice / 10, design.correct)

    best = minimize(loss, [0, 0, 1, 0, 0.5, 1, 0, 0.5], tol=1e-3)
    assert fit(IAFM, design).likelihood.value == pytest.approx(-best.fun, abs=0.01)


@pytest.mark.parametrize(("students", "steps"), [(8, 20), (20, 8)])
def test_rasch_reaches_it_whichever_term_is_eliminated(students, steps):
    design = with_steps(blank(students=students, steps=steps, kcs=1, rows=300))
    of_students, of_steps = np.eye(students)[design.student], np.eye(steps)[design.step]
    best = minimize(
        lambda x: -laplace(np.hstack([x[1] * of_students, x[2] * of_steps]), x[0], design.correct), [0, 1, 1]
    )
    assert fit(RASCH, design).likelihood[:3] == pytest.approx((-best.fun, 3, -best.fun), abs=0.005)


def test_rasch_recovers_simulated_parameters():
    found = overall(fit(RASCH, with_steps(blank(students=400, steps=400, rows=30_000))))
    assert found == pytest.approx({"intercept": 0.5, "student_sd": 0.7, "step_sd": 1}, abs=0.12)


def test_afm_steps_recovers_slopes_of_either_sign_within_their_errors():
    slopes = np.linspace(-0.1, 0.2, 40)
    fitted = fit(AFM_STEPS, with_steps(blank(students=200, steps=600, kcs=40, rows=40_000), slopes=slopes))
    kcs, found = fitted.tables()["kcs"], overall(fitted)
    assert np.sqrt(np.mean(np.square((kcs["slope"] - slopes) / kcs["slope_se"]))) == pytest.approx(
        1, abs=0.25
    )
    assert (found["student_sd"], found["step_sd"]) == pytest.approx((0.7, 1), abs=0.12)


def test_iafm_recovers_simulated_parameters():
    found = overall(fit(IAFM, with_rates(blank(students=150, steps=200, kcs=50, rows=60_000))))
    truth = {"slope": 0.08, "student_sd": 0.7, "student_slope_sd": 0.05, "kc_sd": 0.8, "kc_slope_sd": 0.04}
    assert {name: found[name] for name in truth} == pytest.approx(truth, rel=0.25)


@EACH
def test_the_approximation_for_large_logs_is_close(model, monkeypatch):
    design = with_rates(blank(students=150, steps=300, kcs=40, kcs_per_step=(1, 2), rows=6000))
    exact, rows = fit(model, design), np.arange(len(design))
    monkeypatch.setattr(fitter, "MOST_DENSE", 10)
    once = fit(model, design)
    monkeypatch.setattr(fitter, "MOST_DENSE_ONCE", 10)
    never = fit(model, design)
    assert once.converged
    assert once.likelihood.value == pytest.approx(exact.likelihood.value, abs=0.1)
    assert never.likelihood.value == pytest.approx(exact.likelihood.value, rel=0.002)
    assert never.predict(design, rows, False) == pytest.approx(exact.predict(design, rows, False), abs=0.02)


@EACH
@pytest.mark.parametrize(
    ("scheme", "tolerance"), [(NEXT_ANSWER, 2e-4), (FUTURE, 0)], ids=["kept", "not kept"]
)
def test_it_does_not_matter_that_folds_keep_the_variances(model, scheme, tolerance, monkeypatch):
    design = with_rates(blank(students=100, steps=100, kcs=15, rows=family.MOST_ROWS_REESTIMATED + 1))
    hold_out = scheme.hold_out(design, 0)

    def rmse():
        fits = model.fit_many(design, [hold_out.training(fold) for fold in hold_out.folds], Work())
        folds = zip(fits, hold_out.test_rows(), strict=True)
        errors = [each.predict(design, rows, scheme.adapts) - design.correct[rows] for each, rows in folds]
        return np.sqrt(np.mean(np.square(np.concatenate(errors))))

    kept = rmse()
    monkeypatch.setattr(family, "MOST_ROWS_REESTIMATED", len(design))
    assert kept == pytest.approx(rmse(), abs=tolerance)


def test_iafm_learns_a_new_students_intercept_and_slope_together():
    design = with_rates(blank(students=40, steps=30, kcs=5, kcs_per_step=(1, 2), rows=2400))
    fitted, rows = fit(IAFM, design), np.flatnonzero(design.student == 3)
    found, kcs, practice = overall(fitted), fitted.tables()["kcs"], mean_opportunities(design)
    logits = found["intercept"] + found["slope"] * practice
    logits += design.kcs @ kcs["intercept_offset"] + design.opportunities @ kcs["slope_offset"]
    sds, correlation = (
        np.array([found["student_sd"], found["student_slope_sd"]]),
        found["student_correlation"],
    )
    precision = np.linalg.inv(np.outer(sds, sds) * [[1, correlation], [correlation, 1]])
    mean, expected = np.zeros(2), []
    for row in rows:
        inputs = np.array([1, practice[row]])
        expected.append(chance := expit(logits[row] + mean @ inputs))
        precision += chance * (1 - chance) * np.outer(inputs, inputs)
        mean += np.linalg.solve(precision, inputs) * (design.correct[row] - chance)
    assert fitted.predict(design, np.arange(len(design)), True)[rows] == pytest.approx(expected)


def test_conditions_assigned_at_random_do_not_differ_and_real_ones_do():
    design, second = blank(students=40, steps=40, kcs=8, rows=3200), np.arange(40) % 2

    def interval(seed, extra):
        data = in_conditions(with_rates(design, seed, extra=extra * second), np.array(["A", "B"])[second])
        (bar,) = IAFM.load(fit(IAFM, data).tables()).exhibits(data)[2].bars
        assert (bar.label, bar.students) == ("B (20) − A (20)", 20)
        return bar.low, bar.high

    assert sum(low < 0 < high for low, high in (interval(seed, 0) for seed in range(30))) >= 26
    low, high = interval(0, 0.15)
    assert 0 < low < 0.15 < high


def test_exhibits_count_their_students_and_name_no_condition_in_their_text():
    names = ["Big"] * 20 + ["Middle"] * 12 + ["Tiny"] * 2 + [None] * 6
    design = in_conditions(with_rates(blank(students=40, steps=40, kcs=8, rows=3200)), names)
    fitted = fit(IAFM, design)
    starts, rates, conditions = fitted.exhibits(design)
    assert [sum(bar.students for bar in each.bars) for each in (starts, rates)] == [40, 40]
    assert [(bar.label, bar.students, bar.low is None) for bar in conditions.bars] == [
        ("Middle (12) − Big (20)", 12, False),
        ("Tiny (2) − Big (20)", 2, True),
    ]
    table = for_reading(fitted, fitted.tables(), design)["conditions"]
    assert table.iloc[:, :4].to_numpy().tolist() == [["Middle", "Big", 20, 12], ["Tiny", "Big", 20, 2]]
    assert not any(name in conditions.text for name in ("Big", "Middle", "Tiny"))
    for alike in (["Big"] * 40, [None] * 40):
        design = in_conditions(blank(students=40, steps=40, kcs=8, rows=800), alike)
        fitted = fit(IAFM, design)
        assert "takes two conditions" in fitted.exhibits(design)[2].text
        assert for_reading(fitted, fitted.tables(), design)["conditions"].empty


def test_one_student_shows_nothing_of_how_students_differ():
    design = blank(students=1, steps=20, kcs=3, rows=100)
    assert ["One student cannot" in each.text for each in fit(IAFM, design).exhibits(design)[:2]] == [
        True,
        True,
    ]


@EACH
@pytest.mark.parametrize(
    ("kc_model", "shape"),
    [
        (TRUE_MODEL, {"students": 1, "steps": 1, "kcs": 1, "rows": 1}),
        (TRUE_MODEL, {"students": 4, "steps": 8, "kcs": 2, "rows": 60, "always_correct": 2}),
        (TRUE_MODEL, {"students": 100, "steps": 10, "kcs": 3, "rows": 200}),
        ("Unique-step", {"students": 10, "steps": 1200, "kcs": 3, "rows": 1200}),
    ],
    ids=["one row", "one outcome", "two rows a student", "many KCs, never repeated"],
)
def test_odd_data_gets_the_figures_that_exist(model, kc_model, shape):
    log = simulate_log(times=False, **shape).log
    result = evaluate(log, kc_model, statistical_model=model, schemes=["future"])
    kcs = model_values(result).kcs
    assert result.converged
    assert np.isfinite(result.log_likelihood)
    assert set(kcs.filter(regex="_status$").to_numpy().ravel()) <= STATUSES.keys()
    if model is IAFM:
        reasons = {1: "same outcome", 60: "same outcome", 1200: "No student meets a KC twice"}
        assert reasons.get(shape["rows"], "takes two conditions") in result.exhibits()[-1].text
        assert {"learning", "slope_offset"} <= set(kcs)
    if model is AFM_STEPS and shape["students"] < 100:
        assert set(kcs["slope_status"]) == {"undetermined"}
        assert kcs["slope"].isna().all()


@EACH
def test_a_fit_can_be_cancelled(model):
    def cancel(share):
        raise KeyboardInterrupt

    design = blank()
    with pytest.raises(KeyboardInterrupt):
        model.fit_many(design, [np.ones(len(design), bool)], Work(progress=cancel))


@pytest.mark.parametrize(
    ("model", "kc_model", "log_likelihood", "estimates"),
    [
        (RASCH, "Original", -2601.7942, {"intercept": 1.3711, "student_sd": 0.5868, "step_sd": 1.0273}),
        (AFM_STEPS, "Original", -2488.9060, {"student_sd": 0.6263, "step_sd": 0.7225}),
        (AFM_STEPS, "DecompArithDiam", -2470.1493, {"student_sd": 0.6383, "step_sd": 0.5392}),
        (IAFM, "Original", -2607.2681, {"slope": 0.1098, "student_slope_sd": 0.0192, "kc_sd": 0.7867}),
        (IAFM, "DecompArithDiam", -2543.0601, {"intercept": 0.6132, "slope": 0.0770}),
    ],
)
def test_geometry_matches_lme4(real_data, model, kc_model, log_likelihood, estimates):
    log = read_log(real_data / "geometry/student-steps.txt.gz")
    fitted = fit(model, build_design(log, log.kc_model(kc_model)))
    assert fitted.likelihood.plain == pytest.approx(log_likelihood, abs=0.01)
    assert {name: overall(fitted)[name] for name in estimates} == pytest.approx(estimates, rel=0.01)


def test_no_skill_learns_during_one_sitting_of_a_test(real_data):
    log = read_log(real_data / "fractions/responses.csv")
    needs = pd.read_csv(real_data / "fractions/q-matrix.csv", index_col=0)
    skills = [list(needs.columns[needs.loc[item] > 0]) for item in log.steps["problem"].to_pylist()]
    assert np.isnan(z_scores(build_design(log, model_from_lists("Skills", skills)))).all()


@pytest.mark.parametrize(("slope", "least", "most"), [(0, 0, 0.1), (0.25, 0.8, 1)])
def test_steps_in_one_order_are_not_taken_for_learning(slope, least, most):
    log = simulate_log(students=40, steps=600, kcs=40, rows=24_000, times=False).log
    in_order = {"student": np.repeat(np.arange(40), 600), "step": np.tile(np.arange(600), 40)}
    for name, values in in_order.items():
        rows = log.rows.set_column(log.rows.column_names.index(name), name, pa.array(values, pa.int32()))
        log = replace(log, rows=rows)
    design = with_steps(build_design(log, log.kc_model(TRUE_MODEL)), slopes=slope)
    assert least <= np.mean(z_scores(design) > 1.96) <= most
