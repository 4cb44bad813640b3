"""The practice report: on a course with known faults, on data with none, and beside plain pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import binomtest

from studentmodels import InputError, evaluate, fit_afm, practice_report, read_log
from studentmodels.practice.heat_map import heat_map
from studentmodels.practice.steps import step_figures
from studentmodels.runs.learning import untested
from studentmodels.simulation import TRUE_MODEL, simulate_log

STUCK = [f"s{student:03}" for student in range(5)]
SOUND = {f"sound {kc}": (10, -0.4, 0.3) for kc in range(6)}
"""Each KC's opportunities, intercept and slope."""
COURSE = SOUND | {"over": (24, 0.5, 0.3), "under": (4, -1.5, 0.3)}


def answers(kcs, seed, students=120, spread=0.3, stuck=0):
    """Each student meets some of a KC's 30 steps, in an order of their own."""
    random, parts = np.random.default_rng(seed), []
    ability = random.normal(0, spread, students)
    for kc, (count, intercept, slope) in kcs.items():
        student, earlier = np.divmod(np.arange(students * count), count)
        step = random.random((students, 30)).argsort()[:, :count].ravel()
        logits = np.where(student < stuck, -2.5, ability[student] + intercept + slope * earlier)
        columns = {"student": [f"s{each:03}" for each in student], "item": [f"{kc}/{each}" for each in step]}
        parts.append(pd.DataFrame(columns).assign(kc=kc, correct=random.random(len(step)) < expit(logits)))
    return pd.concat(parts, ignore_index=True)


def afm(frame):
    log = read_log(frame)
    return fit_afm(log, log.kc_model("kc"))[0]


def untested_report(fit, *arguments, **options):
    return practice_report(fit, *arguments, learning=untested(len(fit.kc_model.kcs)), **options)


@pytest.fixture(scope="module")
def course():
    return practice_report(afm(answers(COURSE, 0, stuck=5)))


def test_it_names_the_faults_of_a_course_and_no_others(course):
    assert course.advice[["action", "kc"]].to_numpy().tolist() == [["cut", "over"], ["add", "under"]]
    assert course.advice["text"].str.contains("By AFM’s estimate").all()
    assert course.students.query("beyond_chance")["student"].tolist() == STUCK
    assert heat_map(course).wheel_spinning.sum() == len(course.wheel_spinning)
    assert course.wheel_spinning["student"].unique()[:5].tolist() == STUCK
    assert (set(course.steps["verdict"]), course.notes) == ({""}, ())


def test_only_the_stuck_students_spin_where_the_others_learn_quickly():
    report = untested_report(afm(answers(dict.fromkeys("abc", (10, 0, 1)), 0, stuck=5)))
    assert sorted(set(report.wheel_spinning["student"])) == STUCK


def test_the_projection_is_afms_own_for_the_median_student():
    course = practice_report(afm(answers({"under": (5, -2, 0.4)}, 0)))
    tables, under = course.fit.fitted.tables(), course.kcs.set_index("kc").loc["under"]
    intercept, slope = (
        tables["kcs"][name][course.fit.kc_model.kcs.index("under")] for name in ("intercept", "slope")
    )
    needed = np.ceil((logit(0.8) - intercept - tables["students"]["proficiency"]) / slope)
    assert under["projected"]
    assert under["opportunities_to_mastery"] == np.quantile(needed, 0.5, method="lower")


def test_advice_to_add_never_asks_for_the_practice_that_students_already_get():
    report = practice_report(afm(answers({"under": (5, -1.9, 0.7)}, 0, spread=0.1)))
    assert report.kcs[["advice", "opportunities", "opportunities_to_mastery"]].to_numpy().tolist() == [
        ["add", 5, 5]
    ]
    assert "gets 5 opportunities, and would reach mastery only as they end." in report.advice["text"].item()


@pytest.mark.parametrize("slope", [0, -0.2])
def test_a_kc_that_practice_does_not_help_is_to_be_redesigned(slope):
    advice = practice_report(afm(answers(SOUND | {"flat": (10, -0.2, slope)}, 1))).advice
    assert advice[["action", "kc"]].to_numpy().tolist() == [["redesign", "flat"]]


@pytest.mark.parametrize(("model", "spread"), [("afm", 0), ("afm", 1), ("bkt", 0)])
def test_without_learning_or_step_effects_next_to_nothing_is_flagged(model, spread):
    flagged = []
    for seed in range(10):
        frame = answers({f"kc{kc}": (4 + 2 * kc, 0, 0) for kc in range(8)}, seed, students=50, spread=spread)
        report = practice_report(evaluate(read_log(frame), "kc", statistical_model=model, schemes=[]))
        stuck = not spread and report.students["beyond_chance"].any()
        flagged.append([len(report.advice) > 0, report.steps["verdict"].ne("").any(), stuck])
    assert np.sum(flagged, axis=0).max() <= 1


@pytest.mark.parametrize("stops_at_mastery", [False, True])
def test_coin_flips_spin_as_often_as_chance_is_said_to_give(stops_at_mastery):
    frame = answers({"a": (12, 0, 0), "b": (12, 0, 0), "short": (6, 0, 0)}, 0, students=1500, spread=0)
    if stops_at_mastery:
        history = frame.groupby(["student", "kc"])["correct"]
        ran = history.shift(1).eq(True) & history.shift(2).eq(True) & history.shift(3).eq(True)
        frame = frame[~ran.groupby([frame["student"], frame["kc"]]).cummax()]
    report = untested_report(afm(frame))
    expected = 1500 * (1 - (520 / 1024) ** 2)  # 520 of the sequences of ten flips have three heads in a row.
    assert report.wheel_spinning_by_chance == pytest.approx(expected, rel=0.04)
    assert report.wheel_spinning["student"].nunique() == pytest.approx(expected, rel=0.04)
    assert not report.students["beyond_chance"].any()


def test_odd_steps_are_found_with_exact_intervals_whatever_the_student_model():
    frame = answers(SOUND, 2, students=200)
    lucky = np.random.default_rng(0).random(len(frame)) < 0.2
    frame["correct"] = frame["correct"].mask(frame["item"] == "sound 0/3", lucky) | (
        frame["item"] == "sound 1/7"
    )
    result = evaluate(read_log(frame), "kc", statistical_model="best_lr", schemes=[])
    steps = untested_report(result).steps
    assert steps.query("verdict != ''")[["kcs", "verdict"]].to_numpy().tolist() == [
        ["sound 0", "harder"],
        ["sound 1", "easier"],
    ]
    for step in steps.head(4).itertuples():
        exact = binomtest(round(step.error_rate * step.observations), step.observations).proportion_ci()
        assert (step.low + step.predicted, step.high + step.predicted) == pytest.approx(exact)


def test_repeating_an_answer_is_no_more_evidence_about_its_step():
    frame = answers({"kc": (30, 0, 0)}, 0, students=40, spread=0)
    once, often = (step_figures(afm(pd.concat([frame] * times))) for times in (1, 8))
    assert set(often["verdict"]) == {""}
    assert (often["high"] - often["low"]).mean() == pytest.approx(
        (once["high"] - once["low"]).mean(), rel=0.05
    )


def check_against_pandas(result, threshold):
    report = untested_report(result, threshold)
    rows = result.predictions.assign(seconds=result.log.rows["duration"].to_pandas().clip(upper=600))
    rows = rows.assign(kc=rows["kcs"].str.split("~~"), after=rows["fitted"] >= threshold).explode("kc")
    rows["seconds_after"] = rows["seconds"] * rows["after"]
    histories, kcs = rows.groupby(["kc", "student"]), rows.groupby("kc")
    to_mastery = histories["after"].agg(lambda after: float(after.argmax()) if after.any() else 1e9)
    expected = {
        "after_mastery": kcs["after"].mean(),
        "time_after_mastery": kcs["seconds_after"].sum() / kcs["seconds"].sum(),
        "stopped_short": (~histories["after"].last()).groupby("kc").mean(),
        "opportunities": histories.size().groupby("kc").quantile(0.5, "lower"),
        "opportunities_to_mastery": to_mastery.groupby("kc").quantile(0.5, "lower").replace(1e9, np.nan),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(report.kcs.set_index("kc")[name][values.index], values, 1e-5, err_msg=name)
    assert report.after_mastery == pytest.approx(rows["after"].mean())
    spins = histories["correct"].agg(
        lambda right: len(right) >= 10 and "111" not in "".join(map(str, right))[:10]
    )
    assert set(zip(report.wheel_spinning["kc"], report.wheel_spinning["student"], strict=True)) == set(
        spins.index[spins.astype(bool)]
    )
    residuals = result.afm.predicted - result.design.correct
    residuals = pd.Series(residuals).groupby(result.design.step).mean()
    np.testing.assert_allclose(np.sort(report.steps["difference"]), np.sort(residuals), atol=1e-12)
    return report


@pytest.mark.parametrize("model", ["afm", "pfa", "elo"])
def test_figures_match_pandas_with_several_kcs_a_step(model):
    log = simulate_log(students=15, steps=20, kcs=4, kcs_per_step=(1, 2), rows=600).log
    report = check_against_pandas(evaluate(log, TRUE_MODEL, statistical_model=model, schemes=[]), 0.7)
    assert len(report.wheel_spinning)
    assert 0 < report.after_mastery < 1


def test_figures_match_pandas_on_geometry(real_data):
    result = evaluate(read_log(real_data / "geometry/transactions.txt.gz"), "DecompArithDiam", schemes=[])
    assert check_against_pandas(result, 0.8).after_mastery == pytest.approx(0.48, abs=1e-3)


def test_bkts_mastery_is_its_chance_of_knowing_after_the_last_answer():
    log = simulate_log(students=15, steps=20, kcs=4, kcs_per_step=(1, 2), rows=400).log
    result = evaluate(log, TRUE_MODEL, statistical_model="bkt", schemes=[])
    report, parameters = untested_report(result), result.tables()["kcs"].set_index("kc")
    assert (report.threshold, report.estimate) == (0.95, "BKT’s chance that the student knows the KC")
    for row in report.mastery.itertuples():
        known, learn, guess, slip = parameters.loc[row.kc, ["prior", "learn", "guess", "slip"]]
        after = 0
        for right in report.answers(row.Index):
            after += known >= 0.95
            knows, does_not = (1 - slip, guess) if right else (slip, 1 - guess)
            known = known * knows / (known * knows + (1 - known) * does_not)
            known += (1 - known) * learn
        assert (row.mastery, row.opportunities_after_mastery) == (pytest.approx(known), after)


def test_small_groups_are_withheld_even_from_subtraction():
    frame = answers({"common": (30, 0, 0.1), "other": (30, 0, 0.1), "once": (1, 0, 0)}, 0, students=20)
    extra = [("s000", f"alone/{step}", "common") for step in range(12)]
    extra += [
        (f"s00{student}", item, kc) for student in range(3) for item, kc in (("x", "rare"), ("y", "once"))
    ]
    fit = afm(pd.concat([frame, pd.DataFrame(extra, columns=["student", "item", "kc"]).assign(correct=True)]))
    whole, shown = practice_report(fit), practice_report(fit, fewest_students=10)
    kcs = shown.kcs.set_index("kc")
    assert sorted(kcs.index) == ["common", "once", "other"]
    assert kcs["learning"]["once"] == "withheld"
    assert kcs["after_mastery"].equals(whole.kcs.set_index("kc")["after_mastery"][kcs.index])
    assert shown.after_mastery == pytest.approx(np.average(kcs["after_mastery"], weights=kcs["observations"]))
    assert shown.steps["kcs"].value_counts().to_dict() == {"other": 30, "common": 29}
    for table in ("mastery", "students", "wheel_spinning"):
        with pytest.raises(InputError, match="nothing by student"):
            getattr(shown, table)


def test_a_share_of_time_needs_enough_students_on_each_side():
    fit = evaluate(simulate_log(students=30, steps=8, kcs=1, rows=300).log, TRUE_MODEL, schemes=[])
    threshold = fit.predictions.groupby("student")["fitted"].max().nlargest(3).min()
    assert untested_report(fit, threshold).time_after_mastery > 0
    shown = untested_report(fit, threshold, fewest_students=10)
    assert shown.time_after_mastery is None
    assert shown.kcs["time_after_mastery"].isna().all()


def test_the_heat_map_bands_and_zooms():
    report = untested_report(afm(answers({f"kc{kc}": (2, kc / 30 - 1, 0) for kc in range(60)}, 0, 180, 1)))
    table = report.mastery.pivot_table("mastery", "student_number", "kc")
    banded = heat_map(report)
    table = table.loc[banded.students.ranked, banded.kcs.ranked]
    assert min(np.diff(table.mean(axis=axis)).min() for axis in (0, 1)) > -1e-12
    np.testing.assert_allclose(banded.mastery, table.to_numpy().reshape(30, 6, 30, 2).mean(axis=(1, 3)))
    np.testing.assert_allclose(
        heat_map(report, slice(10, 160), slice(20, 99)).mastery, table.iloc[10:160, 20:]
    )


@pytest.mark.parametrize("threshold", [0, 1, 80, float("nan"), "high"])
def test_a_threshold_must_be_a_chance(course, threshold):
    with pytest.raises(InputError, match="between 0 and 1"):
        practice_report(course.fit, threshold)


def test_a_run_without_kcs_is_refused(course):
    with pytest.raises(InputError, match="needs KCs"):
        practice_report(evaluate(course.fit.log, None, statistical_model="step_average", schemes=[]))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("students", "count", "intercept"), [(1, 12, 0), (12, 1, 0), (12, 12, 50), (12, 12, -50)]
)
def test_odd_data_gets_a_whole_report(students, count, intercept):
    report = practice_report(afm(answers({"kc": (count, intercept, 0)}, 0, students)))
    assert (len(report.kcs), len(report.students), set(report.steps["verdict"])) == (1, students, {""})
    assert np.isfinite(report.wheel_spinning_by_chance)
    assert report.advice["action"].tolist() == ["cut"] * (intercept == 50)
