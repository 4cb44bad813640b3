import gc
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from statsmodels.stats.multitest import multipletests

from studentmodels import evaluate, evaluate_models
from studentmodels.data.kc_sets import model_from_pairs
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.ranking.uncertainty import Difference, holm, paired_difference, paired_differences
from studentmodels.simulation import simulate_log
from studentmodels.support.coded import Coded

STEPS = 16


def difference(a, b, scheme="student"):
    if scheme == "item":
        squared = [(each.predictions.held_out_item - each.predictions.correct) ** 2 for each in (a, b)]
        by_step = [each.groupby(a.predictions.step) for each in squared]
        return paired_difference(*(each.sum().to_numpy() for each in by_step), by_step[0].size().to_numpy())
    return paired_difference(a.resampled_errors(scheme).squared_errors, *b.resampled_errors(scheme))


def coverage(students):
    """Of zero, by two models that each know one of two crossed factors of equal effect."""
    log = simulate_log(students=students, steps=STEPS, kcs=2, rows=students * 48, times=False).log
    steps, random = np.arange(STEPS), np.random.default_rng(1)
    factors = [steps % 2, steps // 2 % 2]
    models = [model_from_pairs("m", STEPS, steps, Coded(each, pa.array(["a", "b"]))) for each in factors]
    student, covered = log.rows["student"].to_numpy(), 0
    for _ in range(300):
        step = random.integers(STEPS, size=len(student), dtype=np.int32)
        logit = random.normal(size=students)[student] + factors[0][step] + factors[1][step] - 1
        rows = log.rows
        for name, values in {"step": step, "outcome": random.logistic(size=len(step)) < logit}.items():
            column = pa.array(values).cast(rows[name].type)
            rows = rows.set_column(rows.column_names.index(name), name, column)
        drawn = replace(log, rows=rows)
        found = difference(*(evaluate(drawn, model, schemes=["student"]) for model in models))
        covered += found.low <= 0 <= found.high
    return covered / 300


@pytest.mark.parametrize("students", [10, 30, 60])
def test_the_interval_covers_zero_when_models_are_equally_good(students):
    assert 0.92 <= coverage(students) <= 0.99


@pytest.mark.parametrize("students", [200, 100_000])
def test_the_interval_is_that_of_the_delta_method(students):
    random = np.random.default_rng(0)
    counts = random.integers(0, 40, students)
    a = counts * random.uniform(0.1, 0.3, students)
    b = a * random.uniform(0.8, 1.1, students)
    rmse_a, rmse_b = (np.sqrt(each.sum() / counts.sum()) for each in (a, b))
    influence = (a - rmse_a**2 * counts) / rmse_a - (b - rmse_b**2 * counts) / rmse_b
    error = np.linalg.norm(influence) / counts.sum() / 2
    found = paired_difference(a, b, counts)
    assert found.estimate == pytest.approx(rmse_a - rmse_b)
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.08)
    assert found.p_value < 1e-6
    assert paired_differences([b, a], b, counts)[1].low == pytest.approx(found.low)


@pytest.mark.parametrize("students", [5, 50, 3000])
def test_a_difference_is_the_same_to_the_last_digit_in_any_company(students):
    random = np.random.default_rng(0)
    baseline, *models = random.random((34, students)) * 20
    counts = random.integers(1, 90, students)
    alone = [paired_difference(model, baseline, counts) for model in models]
    for size in (2, 3, 7, 33):
        assert paired_differences(models[:size], baseline, counts) == alone[:size]


def test_the_interval_and_the_p_value_agree():
    random = np.random.default_rng(0)
    found = paired_differences(random.random((200, 12)) * 2, random.random(12), np.full(12, 5))
    assert {(each.p_value < 0.05, not each.low <= 0 <= each.high) for each in found} == {(0, 0), (1, 1)}


def test_equal_models_do_not_differ_and_some_cannot_be_compared():
    errors, counts = np.linspace(1, 2, 8), np.full(8, 9)
    assert paired_difference(errors, errors * (1 + 1e-9), counts) == Difference(0, 0, 0, 1)
    assert paired_difference(errors * np.nan, errors, counts) is None
    assert paired_difference(errors, errors / 2, counts * (np.arange(8) < 4)) is None


def test_holm_matches_statsmodels():
    p_values = np.random.default_rng(0).random(40).round(1) ** 5
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_holm_counts_a_servers_frozen_objects_at_most_once_and_leaves_them_frozen(monkeypatch):
    gc.freeze()
    count, calls = gc.get_freeze_count, []
    monkeypatch.setattr(gc, "get_freeze_count", lambda: calls.append(1) or count())
    for p_values in np.random.default_rng(1).random((5, 3)):
        holm(p_values)
    assert len(calls) <= 1
    assert count() > 10_000


def test_the_board_compares_each_model_with_the_best_of_each_scheme():
    log = simulate_log(students=30, rows=1500).log
    rows = evaluate_models(log)
    results = {name: evaluate(log, name) for name in log.kc_models}
    for scheme in SCHEMES:
        best, *others = sorted(rows, key=lambda row: row[f"rmse_{scheme}"])
        gaps = [difference(results[row["name"]], results[best["name"]], scheme) for row in others]
        apart, adjusted, *_ = multipletests([gap.p_value for gap in gaps], method="holm")
        assert [row[f"gap_low_{scheme}"] for row in others] == pytest.approx([gap.low for gap in gaps])
        assert [row[f"holm_p_{scheme}"] for row in others] == pytest.approx(adjusted)
        assert [row[f"told_apart_{scheme}"] for row in others] == apart.tolist()
        assert (best[f"gap_{scheme}"], best[f"told_apart_{scheme}"]) == (0, False)
    assert evaluate_models(log, "True")[0]["gap_student"] is None
