"""The step average and Elo, against plain loops."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.special import expit

from studentmodels import compare, evaluate, fit_afm, learning_curves
from studentmodels.simulation import TRUE_MODEL, demo_log, simulate_log


@pytest.fixture(scope="module")
def log():
    return simulate_log(students=20, steps=30, kcs=4, kcs_per_step=(1, 2), rows=900, seed=3).log


@pytest.mark.parametrize("scheme", ["student", "item", "next_answer", "future"])
def test_the_step_average_follows_its_formula(log, scheme):
    rows = evaluate(log, None, statistical_model="step_average").predictions
    for fold in set(rows[f"fold_{scheme}"]) - {-1}:
        held, training = rows[rows[f"fold_{scheme}"] == fold], rows[rows[f"fold_{scheme}"] != fold]
        overall, steps = training["correct"].mean(), training.groupby("step")["correct"]
        expected = held["step"].map((steps.sum() + overall) / (steps.size() + 1)).fillna(overall)
        assert held[f"held_out_{scheme}"].tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("model", [None, TRUE_MODEL])
def test_elo_learns_a_held_out_student_but_no_difficulty(log, model):
    result = evaluate(log, model, statistical_model="elo")
    rows, fit = result.predictions, result.estimates.folds["students"][0]
    held = rows[rows["fold_student"] == 0]
    difficulties = np.nan_to_num(fit.difficulties)[log.column("step")[held.index]]
    skills, updates, expected = defaultdict(float), Counter(), []
    for row, difficulty in zip(held.itertuples(), difficulties, strict=True):
        own = [(row.student, kc) for kc in row.kcs.split("~~")]
        expected.append(chance := expit(np.mean([skills[each] for each in own]) - difficulty))
        for each in own:
            skills[each] += fit.alpha / (1 + fit.beta * updates[each]) * (row.correct - chance)
            updates[each] += 1
    assert held["held_out_next_answer"].tolist() == pytest.approx(expected)
    assert held["held_out_student"].tolist() == pytest.approx(expit(-difficulties))
    assert (result.rmse_item, result.aic) == (None, None)


def test_curves_show_a_models_own_predictions_beside_afms_slopes(log):
    ours, afms = (
        learning_curves(fit)
        for fit in (
            evaluate(log, TRUE_MODEL, statistical_model="elo"),
            fit_afm(log, log.kc_model(TRUE_MODEL))[0],
        )
    )
    assert [(each.slope, each.category) for each in ours] == [(each.slope, each.category) for each in afms]
    assert ours[0].points[0].error_rate == afms[0].points[0].error_rate
    assert ours[0].points[0].predicted != afms[0].points[0].predicted


def test_a_run_without_kcs_is_compared_on_the_rows_of_the_other():
    log = demo_log()
    partial = next(
        name for name, model in log.kc_models.items() if not log.covered_by(model)[log.graded()].all()
    )
    afm = evaluate(log, partial)
    comparison = compare(afm, evaluate(log, None, statistical_model="step_average"))
    line = evaluate(log, None, rows_of=partial, statistical_model="step_average")
    assert (comparison.refitted, comparison.b.fingerprint) == (True, afm.fingerprint)
    difference = comparison.differences["rmse_next_answer"]
    assert difference.difference == pytest.approx(afm.rmse_next_answer - line.rmse_next_answer)
    assert comparison.verdict.winner == difference.favours
    assert comparison.steps(3)["kcs_b"].tolist() == [[]] * 3
