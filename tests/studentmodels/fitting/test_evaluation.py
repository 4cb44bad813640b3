import io
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

from studentmodels import InputError, evaluate, evaluate_models, read_log
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.runs.estimates import load_estimates, write_estimates
from studentmodels.simulation import TRUE_MODEL, simulate_log


def simulate(students=14, steps=24, rows=500, seed=0):
    """A simulated table in practice order. Some steps have two KCs, one has none, and one has its own."""
    rng = np.random.default_rng(seed)
    labels = ["", "rare", *(["a", "b", "c", "a~~c"][step % 4] for step in range(steps - 2))]
    step = rng.integers(steps, size=rows)
    table = pd.DataFrame({"student": np.sort(rng.integers(students, size=rows)), "step": step})
    return pd.DataFrame(
        {
            "Anon Student Id": "s" + table["student"].astype(str),
            "Problem Hierarchy": "Unit 1",
            "Problem Name": "p",
            "Problem View": table.groupby(["student", "step"]).cumcount() + 1,
            "Step Name": "step " + table["step"].astype(str),
            "First Attempt": rng.choice(
                ["correct", "incorrect", "hint", "unknown"], rows, p=[0.6, 0.25, 0.1, 0.05]
            ),
            "KC (M)": np.array(labels)[step],
        }
    )


@pytest.fixture
def read(tmp_path):
    def read(table):
        table.to_csv(tmp_path / "log.txt", sep="\t", index=False)
        return read_log(tmp_path / "log.txt")

    return read


def dense_design(table):
    table = table[(table["KC (M)"] != "") & (table["First Attempt"] != "unknown")]
    has_kc = table["KC (M)"].str.get_dummies("~~")
    earlier = (has_kc.groupby(table["Anon Student Id"]).cumsum() - has_kc) * has_kc
    x = np.hstack([has_kc, earlier, pd.get_dummies(table["Anon Student Id"])]).astype(float)
    return x, (table["First Attempt"] == "correct").to_numpy(float), has_kc.shape[1]


def dense_fit(x, y, kcs, kc_ridge):
    ridge = np.where(np.arange(x.shape[1]) < 2 * kcs, kc_ridge, 1.0)

    def loss(w):
        z = x @ w
        return np.sum(np.logaddexp(0, z) - y * z) + ridge @ w**2 / 2, x.T @ (expit(z) - y) + ridge * w

    bounds = [(0 if kcs <= column < 2 * kcs else None, None) for column in range(x.shape[1])]
    return minimize(
        loss, np.zeros(x.shape[1]), jac=True, bounds=bounds, options={"ftol": 1e-15, "gtol": 1e-8}
    )


def test_criteria_follow_their_definitions(read):
    table = simulate()
    result = evaluate(read(table), "M")
    x, y, kcs = dense_design(table)
    found, (n, k) = dense_fit(x, y, kcs, 0.0), x.shape
    assert (result.observations, result.parameters, result.kcs, result.converged) == (n, k, 4, True)
    assert result.rows_without_kc == (table["First Attempt"] != "unknown").sum() - n
    assert result.log_likelihood == pytest.approx(-found.fun, abs=1e-6)
    assert result.aic == pytest.approx(2 * k + 2 * found.fun)
    assert result.bic == pytest.approx(k * math.log(n) + 2 * found.fun)
    assert result.aicc == pytest.approx(result.aic + 2 * k * (k + 1) / (n - k - 1))
    fitted = result.predictions["fitted"].to_numpy()
    assert fitted == pytest.approx(expit(x @ found.x), abs=1e-5)
    assert result.plain_log_likelihood == pytest.approx(np.log(np.where(y, fitted, 1 - fitted)).sum())


@pytest.mark.parametrize("scheme", SCHEMES)
def test_held_out_predictions_match_fits_from_zero(read, scheme):
    table = simulate()
    result = evaluate(read(table), "M")
    x, y, kcs = dense_design(table)
    fold, expected, trained = result.predictions[f"fold_{scheme}"].to_numpy(), np.full(len(y), np.nan), 0
    for held in (fold == number for number in np.unique(fold[fold >= 0])):
        weights = dense_fit(x[~held], y[~held], kcs, 0.01).x
        unseen = x[held, :kcs] @ x[~held, :kcs].any(axis=0) == 0
        logits = x[held] @ weights + unseen * logit(y[~held].mean())
        students = result.predictions["student"].to_numpy()[held]
        expected[held] = (
            learned_along(logits, y[held], students) if scheme == "next_answer" else expit(logits)
        )
        trained += np.count_nonzero(~unseen)
    held_out = result.predictions[f"held_out_{scheme}"].to_numpy()
    assert held_out == pytest.approx(expected, abs=2e-4, nan_ok=True)
    assert getattr(result, f"rmse_{scheme}") == pytest.approx(
        np.sqrt(np.nanmean((expected - y) ** 2)), abs=1e-6
    )
    assert getattr(result, f"trained_{scheme}") == trained
    assert (trained < np.count_nonzero(fold >= 0)) == (scheme == "item")


def learned_along(logits, outcomes, students):
    beliefs, chances = {}, []
    for eta, y, student in zip(logits, outcomes, students, strict=True):
        m, v = beliefs.get(student, (0, 1))
        chances.append(p := expit(eta + m))
        v = 1 / (1 / v + p * (1 - p))
        beliefs[student] = m + v * (y - p), v
    return chances


def test_the_future_is_the_last_30_percent_of_the_graded_rows_whatever_the_model(read):
    log = read(simulate())
    rows = evaluate(log, "Single-KC").predictions
    by_student = rows.groupby("student")
    is_later = by_student.cumcount() >= -(-7 * by_student["step"].transform("size") // 10)
    assert rows["fold_future"].tolist() == np.where(is_later, 0, -1).tolist()
    fewer = evaluate(log, "M").predictions
    assert fewer["fold_future"].equals(rows["fold_future"][fewer.index])


@pytest.mark.parametrize(
    ("scheme", "unit"),
    [
        ("student", ["student"]),
        ("item", ["step"]),
        ("student_step", ["student", "step"]),
        ("unstratified", ["row"]),
    ],
)
def test_units_are_dealt_whole_and_evenly(read, scheme, unit):
    rows = evaluate(read(simulate()), "Single-KC").predictions.reset_index(names="row")
    folds = rows.groupby(unit)[f"fold_{scheme}"]
    sizes = folds.first().value_counts()
    assert (folds.nunique() == 1).all()
    assert len(sizes) == 10
    assert sizes.max() - sizes.min() <= 1


def test_folds_ignore_the_model_the_outcomes_and_the_order(read):
    table = simulate()
    changed = table.replace({"First Attempt": {"correct": "hint", "hint": "correct"}}).iloc[::-1]

    def folds(table, model, seed=0):
        log = read(table)
        rows = evaluate(log, model, seed=seed).predictions
        rows["view"] = log.column("view")[rows.index]
        return rows.set_index(["student", "step", "view"]).filter(regex="fold_(?!future)").sort_index()

    original = folds(table, "M")
    assert original.equals(folds(changed, "Single-KC").loc[original.index])
    assert (original != folds(table, "M", seed=1)).any().all()


def test_a_seed_deals_the_same_folds_in_every_release(read):
    table = pd.DataFrame({"Anon Student Id": list("abcdefghijkl"), "First Attempt": "correct"})
    table = table.assign(**{"Problem Hierarchy": "u", "Problem Name": "p", "Step Name": "s"})
    assert evaluate(read(table), "Single-KC").predictions["fold_student"].tolist() == [
        6,
        9,
        0,
        1,
        1,
        7,
        8,
        3,
        0,
        4,
        2,
        5,
    ]


def test_figures_are_identical_whatever_the_threads_or_the_order_of_students(read):
    table = simulate(students=300, steps=60, rows=42_000)
    log = read(table)
    expected = evaluate(log, "M", threads=1).as_row()
    assert evaluate(log, "M", threads=4).as_row() == expected
    reordered = read(table.sort_values("Anon Student Id", ascending=False, kind="stable"))
    assert evaluate(reordered, "M").as_row() | {"fingerprint": ""} == expected | {"fingerprint": ""}


def test_fingerprints_tell_rows_apart_where_counts_do_not(read):
    table = simulate().assign(**{"First Attempt": "correct", "KC (M)": "a", "KC (N)": "a"})
    table.loc[0, "KC (M)"] = table.loc[1, "KC (N)"] = ""
    log = read(table)
    m, n, single, unique = (evaluate(log, name) for name in ("M", "N", "Single-KC", "Unique-step"))
    assert m.observations == n.observations
    assert m.fingerprint != n.fingerprint
    assert single.fingerprint == unique.fingerprint


def test_one_student_has_every_figure_but_the_student_scheme(read):
    result = evaluate(read(simulate(students=1)), "M")
    assert result.rmse_student is None
    assert "at least two" in result.notes["rmse_student"]
    assert 0.3 < result.rmse_item < 0.7
    assert result.predictions["held_out_student"].isna().all()


def test_few_students_are_left_out_one_at_a_time(read):
    result = evaluate(read(simulate(students=4)), "M")
    assert "only 4 students" in result.notes["rmse_student"]
    assert result.predictions["fold_student"].nunique() == 4


def test_a_model_within_one_fold_says_so(read):
    table = simulate()
    result = evaluate(
        read(table.assign(**{"KC (M)": table["KC (M)"].where(table["KC (M)"] == "rare", "")})), "M"
    )
    assert result.rmse_item is None
    assert "one fold" in result.notes["rmse_item"]


@pytest.mark.parametrize("outcome", ["correct", "incorrect"])
def test_identical_answers_reach_the_supremum(read, outcome):
    result = evaluate(read(simulate().assign(**{"First Attempt": outcome})), "M")
    assert result.converged
    assert result.log_likelihood == pytest.approx(0, abs=1e-6)
    assert result.rmse_item < 0.01


def test_kcs_never_practised_twice_leave_no_room_for_aicc(read):
    result = evaluate(read(simulate(students=2).drop_duplicates("Step Name")), "Unique-step")
    assert result.converged
    assert result.aicc is None
    assert "AICc needs" in result.notes["aicc"]


def test_bad_requests_name_the_cause(read):
    table = simulate()
    log = read(table.assign(**{"KC (M)": np.where(table["First Attempt"] == "unknown", "a", "")}))
    with pytest.raises(InputError, match="no KC on any graded row"):
        evaluate(log, "M")
    with pytest.raises(InputError, match="nearest are: Single-KC"):
        evaluate(log, "single-kc")
    with pytest.raises(InputError, match="seed"):
        evaluate(log, "Single-KC", seed=-1)


def test_progress_rises_to_one_and_can_stop_the_work(read):
    log, shares = read(simulate()), []
    evaluate(log, "M", progress=shares.append)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(ZeroDivisionError):
        evaluate(log, "M", progress=lambda share: 1 / (share < 0.5))


def test_stored_estimates_give_the_predictions_again(read):
    result, file = evaluate(read(simulate()), "M", seed=3), io.BytesIO()
    write_estimates(result.estimates, file)
    file.seek(0)
    assert replace(result, estimates=load_estimates(file, result)).predictions.equals(result.predictions)


@pytest.mark.parametrize("kcs_per_step", [(1, 1), (1, 3)])
def test_recovers_simulated_parameters(kcs_per_step):
    log, truth = simulate_log(
        students=600, steps=120, kcs=8, kcs_per_step=kcs_per_step, rows=90_000, times=False
    )
    tables = evaluate(log, TRUE_MODEL).tables()
    assert tables["kcs"]["intercept"].to_numpy() == pytest.approx(truth.beta, abs=0.2)
    assert tables["kcs"]["slope"].to_numpy() == pytest.approx(truth.gamma, abs=0.02)
    assert np.corrcoef(tables["students"]["proficiency"], truth.theta)[0, 1] > 0.93


def test_figures_that_say_nothing_about_the_kcs_are_noted(read):
    assert "says nothing" in evaluate(read(simulate()), "Unique-step").notes["rmse_item"]
    assert evaluate(read(simulate()), "M").notes == {}
    assert "same outcome" in evaluate(read(simulate().assign(**{"First Attempt": "hint"})), "M").notes["aic"]


def test_one_name_is_one_model(read):
    assert [row["name"] for row in evaluate_models(read(simulate()), "Single-KC")] == ["Single-KC"]
