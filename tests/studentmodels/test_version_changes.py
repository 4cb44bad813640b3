"""What changed between versions, where something did and where nothing did."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from studentmodels import evaluate, fit_afm, kc_changes, model_values, read_log, score_on_new_rows


def versions(seed, harder=0.0):
    """Coin flips from 40 students, then from 40 more, for whom the first KC is `harder`."""
    student, step = (each.ravel() for each in np.indices((80, 60)))
    correct = np.random.default_rng(seed).random(len(step)) < expit(
        -harder * (student >= 40) * (step % 6 == 0)
    )
    rows = pd.DataFrame({"student": student, "item": step, "kc": step % 6, "correct": correct})
    return read_log(rows[student < 40]), read_log(rows)


def moved(seed, harder):
    changes = kc_changes(
        *(model_values(fit_afm(log, log.kc_model("kc"))[0]) for log in versions(seed, harder))
    )
    return {kc: change for kc, change in zip(changes["kc"], changes["difficulty"], strict=True) if change}


def test_only_a_kc_that_changed_is_said_to_be_harder():
    assert [moved(seed, 0) for seed in range(10)] == [{}] * 10
    assert moved(0, 3) == {"0": "harder"}


def test_new_rows_are_scored_by_the_old_fit_alone():
    earlier, later = versions(0)
    results = [evaluate(earlier, None, statistical_model="step_average"), evaluate(earlier, "kc")]
    rows = {row["statistical_model"]: row for row in score_on_new_rows(results, later)}

    answers = evaluate(later, "kc", schemes=[]).predictions
    is_new = answers["student"].astype(int) >= 40
    old = answers[~is_new].groupby("step")["correct"]
    chances = (old.sum() + answers["correct"][~is_new].mean()) / (old.size() + 1)
    errors = answers["step"][is_new].map(chances) - answers["correct"][is_new]
    assert rows["step_average"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-12)
    assert [row["observations"] for row in rows.values()] == [2400, 2400]
    assert all(row["rmse"] > 0.5 and abs(row["auc"] - 0.5) < 0.04 for row in rows.values())
    assert score_on_new_rows(results, earlier) == []
