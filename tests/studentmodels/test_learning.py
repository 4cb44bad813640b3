"""The verdict on learning, where a KC's later steps are easier and where students really improve."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from studentmodels import (
    add_kc_models,
    compare_student_models,
    fit_afm,
    learning_curves,
    model_values,
    read_log,
)
from studentmodels.models import STUDENT_MODELS

STUDENTS, KCS, STEPS_A_KC = 80, 20, 12


def fixed_order(gain, seed):
    """Everyone meets the steps in one order, and the steps differ in difficulty."""
    random = np.random.default_rng(seed)
    student, step = np.divmod(np.arange(STUDENTS * KCS * STEPS_A_KC), KCS * STEPS_A_KC)
    logit = random.normal(size=STUDENTS)[student] + random.normal(size=KCS * STEPS_A_KC)[step]
    correct = random.random(len(step)) < expit(logit + gain * (step // KCS - STEPS_A_KC / 2))
    log = read_log(pd.DataFrame({"student": student, "item": step, "kc": step % KCS, "correct": correct}))
    return fit_afm(log, log.kc_model("kc"))[0]


def test_easier_steps_are_not_taken_for_learning():
    values = pd.concat(model_values(fixed_order(0, seed)).kcs for seed in range(10))
    assert (values["learning"] == "improves").mean() <= 0.05
    assert (values["slope"] > 1.96 * values["slope_se"]).mean() > 0.15, "as plain AFM takes them"


@pytest.mark.parametrize(("gain", "verdict"), [(0.3, "improves"), (-0.3, "worsens")])
def test_a_real_change_is_found(gain, verdict):
    assert Counter(curve.learning for curve in learning_curves(fixed_order(gain, 0)))[verdict] > 0.7 * KCS


def stopping_early(stops_after, gain):
    """A student leaves a KC after three such answers in a row, and finds some KCs harder than others."""
    random, shape = np.random.default_rng(0), (300, 12, 15)
    student, kc, opportunity = np.indices(shape)
    step = kc * shape[2] + random.permuted(opportunity, axis=2)
    logit = random.normal(size=shape[0])[student] + random.normal(size=shape[:2])[student, kc]
    correct = random.random(shape) < expit(
        logit + gain * opportunity + random.normal(0, 0.5, step.size)[step]
    )
    ends = sliding_window_view(correct == stops_after, 3, axis=2).all(axis=3)
    goes_on = np.dstack([np.ones((*shape[:2], 3), bool), np.cumsum(ends, axis=2)[..., :-1] == 0])
    columns = {"student": student, "item": step, "kc": kc, "correct": correct}
    log = read_log(pd.DataFrame({name: values[goes_on] for name, values in columns.items()}))
    return model_values(fit_afm(log, log.kc_model("kc"))[0]).kcs


@pytest.mark.parametrize("stops_after", [True, False], ids=["mastery", "giving up"])
def test_who_stops_practising_is_not_taken_for_a_change(stops_after):
    kcs = stopping_early(stops_after, gain=0)
    assert set(kcs["learning"]) == {"cannot be told"}
    assert (abs(kcs["learning_slope"]) > 1.96 * kcs["learning_slope_se"]).mean() > 0.5, (
        "as one slope takes it"
    )


def test_learning_is_found_although_students_stop_at_mastery():
    assert (stopping_early(True, gain=0.3)["learning"] == "improves").mean() > 0.7


def test_no_skill_is_learned_in_a_test_of_one_sitting(real_data):
    log = add_kc_models(read_log(real_data / "fractions/responses.csv"), real_data / "fractions/q-matrix.csv")
    model = next(model for model in log.kc_models.values() if len(model.kcs) == 8)
    assert "improves" not in set(model_values(fit_afm(log, model)[0]).kcs["learning"])


ODD = {
    "one student": {"student": "s", "item": np.arange(40) % 5, "correct": np.arange(40) % 3 > 0},
    "one outcome": {"student": np.arange(40) // 4, "item": np.arange(40) % 5, "correct": True},
    "no KC repeated": {
        "student": np.arange(40) // 2,
        "item": np.arange(40) % 2,
        "correct": np.arange(40) % 3 > 0,
    },
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", ODD)
def test_odd_data_gets_every_figure_or_a_reason(case):
    table, reasons = pd.DataFrame(ODD[case]), []
    rows = compare_student_models(read_log(table.assign(kc=table["item"] % 2)), on_skipped=reasons.append)
    assert len({row["statistical_model"] for row in rows}) + len(reasons) == len(STUDENT_MODELS)
    for row in rows:
        for field in ("rmse_next_answer", "rmse_future", "aic"):
            assert row["notes"][field] if row[field] is None else np.isfinite(row[field])
