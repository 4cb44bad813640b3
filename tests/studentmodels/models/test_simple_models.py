"""The step average and Elo, against plain loops."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from studentmodels import InputError, compare, evaluate, fit_afm, learning_curves, read_log, score_predictions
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


def answers(rows_by_student):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        [(f"s{student}", f"i{item}") for student, rows in enumerate(rows_by_student) for item in range(rows)],
        columns=["student", "item"],
    )
    return table.assign(correct=random.integers(2, size=len(table)))


@pytest.mark.parametrize(("longer", "has_figure"), [(1, False), (9, False), (10, True)])
def test_the_future_never_rests_on_a_few_of_many_students(longer, has_figure):
    log = read_log(answers([4] * longer + [3] * (15 - longer)))
    result = evaluate(log, None, statistical_model="step_average")
    assert (result.rmse_future is not None, "rmse_future" not in result.notes) == (has_figure, has_figure)
    if not has_figure:
        with pytest.raises(InputError, match="cannot have been held out"):
            score_predictions(
                log,
                result.predictions[[]].assign(held_out_future=0.5).reset_index(names="observation"),
                name="Mine",
            )


def test_elo_ignores_the_order_of_students_in_a_log_without_times():
    table = answers([12] * 20)
    reordered = table.sort_values("student", ascending=False, kind="stable")
    first, second = (evaluate(read_log(each), None, statistical_model="elo") for each in (table, reordered))
    assert first.rmse_next_answer == second.rmse_next_answer


def test_kc_models_under_elo_are_judged_where_their_kcs_matter():
    log = simulate_log(students=100, steps=30, kcs=4, rows=5000).log
    comparison = compare(
        *(evaluate(log, name, statistical_model="elo") for name in (TRUE_MODEL, "Unique-step"))
    )
    gap = comparison.differences["rmse_next_answer"]
    assert comparison.verdict.winner == gap.favours == "a"
    assert f"{abs(gap.difference):.5f}" in comparison.verdict.details[0]


def test_bkt_has_an_aic_only_where_it_counts_each_row_once(log):
    several, one = (
        evaluate(log, name, statistical_model="bkt", schemes=[]) for name in (TRUE_MODEL, "Single-KC")
    )
    assert (several.aic, several.likelihood, "each of its KCs" in several.notes["aic"]) == (None, None, True)
    assert (one.aic, one.likelihood) == (2 * 4 - 2 * one.log_likelihood, "sequential")
