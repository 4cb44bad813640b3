"""Bayesian Knowledge Tracing, against its definition, simulated students and reference figures."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize

from studentmodels import evaluate, model_values, read_log
from studentmodels.curves.withholding import without_small_groups
from studentmodels.errors import InputError
from studentmodels.fitting.contract import Work
from studentmodels.fitting.design import build_design
from studentmodels.models.bkt.model import BKT, BKT_FORGETTING, KnowledgeTracing
from studentmodels.models.bkt.parameters import LEAST, MOST
from studentmodels.runs.values import STATUSES
from studentmodels.simulation import TRUE_MODEL, simulate_log

pytestmark = pytest.mark.filterwarnings("error")
BOTH = pytest.mark.parametrize("model", [BKT, BKT_FORGETTING], ids=lambda model: model.name)


def design_of(log):
    return build_design(log, log.kc_model(TRUE_MODEL))


def blank(**shape):
    return design_of(simulate_log(times=False, **shape).log)


def with_outcomes(design, correct):
    outcomes, rows = design.log.column("outcome").copy(), design.log.rows
    outcomes[design.rows] = correct
    rows = rows.set_column(rows.column_names.index("outcome"), "outcome", pa.array(outcomes))
    return design_of(replace(design.log, rows=rows))


def fit(model, design, training=None):
    return model.fit_many(design, [np.ones(len(design), bool) if training is None else training], Work())[0]


def traced(design, kc, prior, learn, guess, slip, forget=0.0):
    """A KC's rows, and their chances of success by the definition."""
    rows, chances, beliefs = design.kcs[:, [kc]].nonzero()[0], [], {}
    for student, correct in zip(design.student[rows].tolist(), design.correct[rows].tolist(), strict=True):
        unknown, known = beliefs.get(student, (1 - prior, prior))
        chances.append((unknown * guess + known * (1 - slip)) / (unknown + known))
        unknown, known = (
            (unknown * guess, known * (1 - slip)) if correct else (unknown * (1 - guess), known * slip)
        )
        unknown, known = unknown / (unknown + known), known / (unknown + known)
        beliefs[student] = unknown * (1 - learn) + known * forget, unknown * learn + known * (1 - forget)
    return rows, np.array(chances)


def log_likelihood(design, kc, parameters):
    rows, chances = traced(design, kc, *parameters)
    return np.log(np.where(design.correct[rows], chances, 1 - chances)).sum()


def simulated(design, truth):
    random, kcs, correct = np.random.default_rng(0), design.kcs.indices, np.empty(len(design), int)
    prior, learn, guess, slip, forget = np.pad(truth, [(0, 0), (0, 5 - truth.shape[1])]).T
    knows = random.random((design.students, len(truth))) < prior
    for opportunity in range(int(design.data.counts.max()) + 1):
        rows = np.flatnonzero(design.data.counts == opportunity)
        student, kc = design.student[rows], kcs[rows]
        now = knows[student, kc]
        correct[rows] = random.random(len(rows)) < np.where(now, 1 - slip[kc], guess[kc])
        knows[student, kc] = random.random(len(rows)) < np.where(now, 1 - forget[kc], learn[kc])
    return with_outcomes(design, correct)


def values_of(design, model=BKT, kc_model=TRUE_MODEL):
    return model_values(evaluate(design.log, kc_model, statistical_model=model, schemes=[])).kcs


@BOTH
def test_likelihood_and_predictions_follow_the_definition(model):
    design = blank(students=12, steps=12, kcs=3, kcs_per_step=(1, 2), rows=900, skew=1.0)
    fitted, totals = fit(model, design), np.zeros(len(design))
    for kc, parameters in enumerate(fitted.parameters):
        rows, chances = traced(design, kc, *parameters)
        totals[rows] += chances
    value = sum(log_likelihood(design, *each) for each in enumerate(fitted.parameters))
    assert fitted.likelihood.value == pytest.approx(value, abs=1e-8)
    assert fitted.likelihood.parameters == 3 * len(model.parameter_names)
    some = np.arange(5, len(design), 7)
    assert fitted.predict(design, some, False) == pytest.approx((totals / design.kcs.sum(axis=1))[some])


@BOTH
def test_scipy_finds_nothing_higher(model):
    design = blank(students=15, steps=4, kcs=1, rows=120)
    fitted, most = fit(model, design), MOST[: len(model.parameter_names)]
    bounds = [(LEAST, each) for each in most]
    for start in [fitted.parameters[0], *np.random.default_rng(0).uniform(LEAST, most, (3, len(most)))]:
        found = minimize(lambda each: -log_likelihood(design, 0, each), start, bounds=bounds)
        assert -found.fun < fitted.likelihood.value + 1e-4


def test_a_long_run_of_successes_leaves_room_for_doubt():
    design = blank(students=1, steps=1, kcs=1, rows=160)
    design = with_outcomes(design, np.arange(160) < 60)
    columns = dict(zip(BKT.parameter_names, np.array([[0.5], [0.01], [0.3], [0.1]]), strict=True))
    loaded = BKT.load({"kcs": columns, "overall": {"success_rate": np.ones(1)}})
    assert loaded.predict(design, np.array([60, 159]), False) == pytest.approx([0.9, 0.3], abs=0.01)


@BOTH
def test_recovers_simulated_parameters(model):
    names = list(model.parameter_names)
    truth = np.array([[0.2, 0.15, 0.2, 0.1, 0.05], [0.6, 0.05, 0.1, 0.2, 0.02]])[:, : len(names)]
    values = values_of(simulated(blank(students=2000, steps=8, kcs=2, rows=60_000), truth), model)
    errors = values[[f"{name}_se" for name in names]].to_numpy()
    assert errors.max() < 0.02
    assert 0.3 < np.abs((values[names].to_numpy() - truth) / errors).max() < 3.5


def test_a_fold_is_the_fit_to_its_own_rows():
    design = blank(students=20, steps=20, kcs=4, rows=600)
    training = design.data.counts < 3
    flipped = with_outcomes(design, np.where(training, design.correct, 1 - design.correct))
    after_the_full_fit = BKT.fit_many(flipped, [np.ones_like(training), training], Work())[1]
    assert np.array_equal(fit(BKT, design, training).parameters, after_the_full_fit.parameters)


def test_marks_bounds():
    truth = np.array([[0.3, 0.1, 0.45, 0.0]])
    values = values_of(simulated(blank(students=500, steps=4, kcs=1, rows=8000), truth)).iloc[0]
    assert (values["guess"], values["guess_status"]) == (0.3, "at upper bound")
    assert np.isnan(values["guess_se"])
    assert values["learn_status"] == "estimated"
    design = blank(students=50, steps=4, kcs=1, rows=500)
    values = values_of(with_outcomes(design, np.ones(500))).iloc[0]
    assert (values["slip"], values["slip_status"]) == (LEAST, "at lower bound")
    assert values["learn_status"] == "not unique"


def test_a_kc_that_is_never_repeated_determines_only_its_success_rate():
    design = blank(students=300, steps=4, kcs=2, rows=300)
    values = values_of(design)
    assert (values.filter(like="_status") == "not unique").all(axis=None)
    assert values[list(BKT.parameter_names)].isna().all(axis=None)
    rates = design.correct @ design.kcs / design.kcs.sum(axis=0)
    assert fit(BKT, design).predict(design, np.arange(300), False) == pytest.approx(
        design.kcs @ rates, abs=1e-4
    )


def test_values_from_few_students_are_withheld():
    log = simulate_log(students=100, steps=1, kcs=1, rows=102, times=False).log
    result = evaluate(log, TRUE_MODEL, statistical_model=BKT_FORGETTING, schemes=[])
    shown = without_small_groups(model_values(result), result, 5).kcs.iloc[0]
    assert (shown.filter(like="_status") == "withheld").all()


@BOTH
@pytest.mark.parametrize("outcome", [None, 0, 1])
@pytest.mark.parametrize("shape", [{"students": 1, "rows": 3000}, {"students": 40, "rows": 80}])
def test_odd_data(model, shape, outcome):
    design = blank(steps=30, kcs=2, **shape)
    design = design if outcome is None else with_outcomes(design, outcome)
    for kc_model in (TRUE_MODEL, "Unique-step"):
        result = evaluate(design.log, kc_model, statistical_model=model)
        assert result.converged
        assert np.isfinite(result.log_likelihood)
        assert model_values(result).kcs.filter(like="_status").isin(list(STATUSES)).all(axis=None)


def test_needs_a_starting_point():
    with pytest.raises(InputError, match="starting points"):
        KnowledgeTracing(starts=0)


@pytest.mark.parametrize(
    ("file", "kc_model", "reference"),
    [
        ("geometry/student-steps.txt.gz", "Original", -2535.111),
        ("statics.txt.gz", "Skills", -96390.709),
        ("assistments09.txt.gz", "Skills", -190083.762),
    ],
)
def test_reaches_the_best_known_maximum(real_data, file, kc_model, reference):
    result = evaluate(read_log(real_data / file), kc_model, statistical_model="bkt", schemes=[])
    assert result.log_likelihood == pytest.approx(reference, abs=0.05)
