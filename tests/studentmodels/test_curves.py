from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from studentmodels import InputError, fit_afm, read_log
from studentmodels.curves import (
    CATEGORIES,
    CurveSet,
    Thresholds,
    learning_curves,
    overall_curve,
    steps_at_point,
)
from studentmodels.curves.categories import categories
from studentmodels.curves.points import Sums
from studentmodels.simulation import simulate_log
from studentmodels.simulation.demo import demo_log


def plain_entries(fitted):
    """A row for each KC of each observation, from the log and the coefficients alone."""
    rows, model = fitted.log.rows.to_pandas(), fitted.model
    rows["set"] = model.row_sets(rows["step"].to_numpy())
    rows = rows[(rows["outcome"] <= 2) & (rows["set"] >= 0)]
    rows = rows.assign(kc=rows["set"].map(dict(enumerate(model.set_names())))).explode("kc")
    rows["opportunity"] = rows.groupby(["student", "kc"]).cumcount() + 1
    intercept, slope = fitted.fitted.coefficients[rows["kc"].map(model.kcs.index).to_numpy()].T
    rows["term"] = intercept + slope * (rows["opportunity"] - 1)
    logit = rows.groupby(level=0)["term"].transform("sum").to_numpy()
    logit = logit + fitted.fitted.proficiencies[rows["student"].to_numpy()]
    return rows.assign(error=rows["outcome"] != 1, predicted=stats.logistic.sf(logit)).reset_index(drop=True)


def assert_matches(points, entries):
    expected = entries.groupby("opportunity", as_index=False).agg(
        observations=("error", "size"),
        students=("student", "nunique"),
        error_rate=("error", "mean"),
        predicted=("predicted", "mean"),
    )
    pd.testing.assert_frame_equal(pd.DataFrame(points)[expected.columns], expected, check_dtype=False)


def assert_all_match(fitted, entries, **options):
    curves = learning_curves(fitted, **options)
    assert [curve.kc for curve in curves] == sorted(set(entries["kc"]))
    for curve in [*curves, overall_curve(fitted, **options)]:
        own = entries[entries["kc"] == curve.kc] if curve.kc else entries
        assert_matches(curve.points, own)
        if "split" in options:
            labels = own[options["split"]].astype(object).fillna("")
            assert [group.name for group in curve.groups] == sorted(set(labels))
            for group in curve.groups:
                assert_matches(group.points, own[labels == group.name])


@pytest.fixture(scope="module", params=[0, 1])
def fitted(request):
    log = simulate_log(
        students=25, steps=30, kcs=5, kcs_per_step=(1, 3), rows=700, seed=request.param, skew=1
    ).log
    random, count = np.random.default_rng(request.param), len(log.rows)
    columns = {name: log.rows[name] for name in ("student", "step", "view", "file_order")} | {
        "outcome": np.where(random.random(count) < 0.1, 4, log.column("outcome")).astype(np.int8),
        "duration": pa.array(random.gamma(9, 2, count).astype(np.float32), mask=random.random(count) < 0.2),
        "incorrects": pa.array(random.poisson(2, count).astype(np.int32), mask=random.random(count) < 0.2),
        "hints": random.poisson(1, count).astype(np.int32),
        "condition": pa.array(random.choice(["B", "A", None], count)).dictionary_encode(),
    }
    return fit_afm(replace(log, rows=pa.table(columns)), log.kc_models["True"])[0]


def test_curves_match_pandas(fitted):
    entries = plain_entries(fitted)
    assert_all_match(fitted, entries, split="condition")
    assert_all_match(fitted, entries[entries["opportunity"] <= 4], max_opportunity=4)
    assert_all_match(fitted, entries[entries["student"] == 3], student=fitted.log.students[3].as_py())


def test_geometry_matches_pandas(real_data):
    log = read_log(real_data / "geometry/student-steps.txt.gz")
    fitted, _ = fit_afm(log, log.kc_model("Original"))
    assert_all_match(fitted, plain_entries(fitted))


def test_error_intervals_are_wilsons(fitted):
    points = pd.DataFrame(point for curve in learning_curves(fitted) for point in curve.points)
    bounds = proportion_confint(
        (points["error_rate"] * points["observations"]).round(), points["observations"], method="wilson"
    )
    np.testing.assert_allclose([points["low"], points["high"]], bounds, atol=1e-12)


@pytest.mark.parametrize("measure", ["assistance", "duration", "correct_duration", "error_duration"])
def test_other_measures_skip_missing_values(fitted, measure):
    entries = plain_entries(fitted)
    values = {
        "assistance": entries["incorrects"] + entries["hints"],
        "duration": entries["duration"],
        "correct_duration": entries["duration"].mask(entries["error"]),
        "error_duration": entries["duration"].where(entries["error"]),
    }[measure]
    expected = values.astype(float).groupby(entries["opportunity"]).agg(["count", "mean", "sem"])
    expected["high"] = expected["mean"] + stats.t.ppf(0.975, expected["count"] - 1) * expected["sem"]
    points = pd.DataFrame(overall_curve(fitted, measure=measure).points)
    np.testing.assert_allclose(
        points[["measured", "mean", "high"]].astype(float), expected[["count", "mean", "high"]]
    )


def test_the_steps_behind_a_point(fitted):
    kc = fitted.model.kcs[1]
    entries = plain_entries(fitted).query("kc == @kc and opportunity == 2 and condition == 'A'")
    by_step = entries.assign(residual=entries["error"] - entries["predicted"]).groupby("step")["residual"]
    steps = steps_at_point(fitted, 2, kc=kc, split="condition", group="A").to_pandas()
    expected = by_step.sum().sort_values(key=abs, ascending=False)
    np.testing.assert_allclose(steps["residual"] * steps["observations"], expected)
    assert steps["step"].tolist() == fitted.log.steps["name"].take(expected.index.to_numpy()).to_pylist()
    assert len(steps_at_point(fitted, 10_000, measure="duration")) == 0


@pytest.mark.parametrize(
    ("errors", "students", "slope", "thresholds", "category"),
    [
        ([5, 3, 1], [10, 10, 9], 0.3, {}, "Too little data"),
        ([5, 3, 1], [10, 10, 9], 0.3, {"min_students": 9}, "Good"),
        ([5, 3], [10, 10], 0.3, {"min_points": 2}, "Good"),
        ([1, 1, 1, 5], [10, 10, 10, 5], 0, {}, "Low and flat"),
        ([2, 1, 1], [10, 10, 10], 0.3, {}, "Good"),
        ([2, 1, 1], [10, 10, 10], 0.3, {"low_error": 0.25}, "Low and flat"),
        ([5, 5, 5], [10, 10, 10], 0.001, {}, "No learning"),
        ([8, 6, 4, 0], [10, 10, 10, 2], 0.3, {}, "Still high"),
        ([8, 6, 4], [10, 10, 10], 0.3, {"high_error": 0.5}, "Good"),
        ([8, 6, 4], [10, 10, 10], 0.3, {"min_slope": 0.5}, "No learning"),
    ],
)
def test_categories(errors, students, slope, thresholds, category):
    sums = object.__new__(Sums)
    sums.starts = np.array([0, 0, len(errors), len(errors)])
    sums.errors, sums.students, sums.observations = np.array(errors), np.array(students), np.array(students)
    found = categories(sums, np.array([np.nan, slope, np.nan]), Thresholds(**thresholds))
    assert [CATEGORIES[each] for each in found] == ["Too little data", category, "Too little data"]


def test_only_the_kc_with_a_hidden_difficulty_misfits():
    log = demo_log()
    curves = CurveSet(fit_afm(log, log.kc_model("Hidden difficulty"))[0])
    worst, second = map(curves.curve, curves.find(ordering="misfit")[:2])
    assert worst.kc == "Subtract fraction parts"
    assert second.misfit < 3 < worst.misfit


@pytest.mark.parametrize(
    "options",
    [{"kcs": ["?"]}, {"student": "?"}, {"measure": "?"}, {"split": "class"}, {"max_opportunity": 0}],
)
def test_bad_options_are_refused(fitted, options):
    with pytest.raises(InputError):
        learning_curves(fitted, **options)
