"""The speed model against a plain loop, and on simulated students for whom the truth is known."""

import json
import math
from collections import Counter, defaultdict
from statistics import fmean

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import spearmanr

from studentmodels import EloSettings, elo_study, read_log
from studentmodels.elo.intervals import Interval
from studentmodels.elo.speed import speed_in_words

ONLINE = EloSettings(protocol="online")
LINKS = ("speed_with_skill", "intensity_with_difficulty")


def simulate(seed=0, *, own=0.4, link=0.0, students=150, items=80):
    """Students and items differ widely in their numbers of answers, which could pass for a link.

    `own` is the spread of speeds and intensities, and `link` how far skill and difficulty add to them.
    """
    rng = np.random.default_rng(seed)
    student = np.repeat(np.arange(students), np.ceil(rng.lognormal(2.5, 1, students)).astype(int))
    item = (items * rng.random(len(student)) ** 3).astype(int)
    ease, haste = (rng.normal(size=students)[student] - rng.normal(size=items)[item] for _ in range(2))
    seconds = 20 * np.exp(rng.normal(0, 0.5, len(item)) - own * haste - link * ease)
    correct = (rng.random(len(item)) < expit(ease + 1.5)).astype(int)
    return pd.DataFrame({"student": student, "item": item, "correct": correct, "duration": seconds.round(2)})


@pytest.fixture
def study_of(tmp_path):
    def study(answers, settings=None):
        answers.to_csv(tmp_path / "log.csv", index=False)
        return elo_study(read_log(tmp_path / "log.csv", mapping={"duration_unit": "s"}), settings)

    return study


def rms(errors):
    return math.sqrt(fmean(error**2 for error in errors))


def test_every_figure_matches_a_plain_loop(study_of):
    answers = simulate(link=0.2)
    answers.loc[(answers.index % 7 == 0) | (answers.student == 3), "duration"] = 0
    timed = answers[answers.duration > 0]
    centre = fmean(map(math.log, timed.duration))
    speed, intensity, by_student, by_item = (
        defaultdict(float),
        defaultdict(float),
        Counter(),
        defaultdict(list),
    )
    errors, baseline_errors, earlier, alone, errors_alone = [], [], [], defaultdict(float), []
    for student, item, _, seconds in timed.itertuples(index=False):
        log_time = math.log(seconds) - centre
        errors.append(log_time - intensity[item] + speed[student])
        baseline_errors.append(log_time - fmean(by_item[item] or earlier or [0]))
        intensity[item] += errors[-1] / (1 + 0.1 * len(by_item[item]))
        speed[student] -= errors[-1] / (1 + 0.1 * by_student[student])
        errors_alone.append(log_time - alone[item])
        alone[item] += errors_alone[-1] / (1 + 0.1 * len(by_item[item]))
        by_student[student] += 1
        by_item[item].append(log_time)
        earlier.append(log_time)
    study = study_of(answers, ONLINE)
    skill = {int(row["student"]): row["none"] for row in study.skills.to_pylist() if row["domain"] == "basic"}
    difficulty = {int(row["problem"]): row["basic/none"] for row in study.difficulties.to_pylist()}
    expected = {
        "answers": len(timed),
        "students": len(speed),
        "rmse": rms(errors),
        "change_from_speeds": rms(errors) - rms(errors_alone),
        "baseline_rmse": rms(baseline_errors),
        "speed_with_skill": spearmanr([(speed[each], skill[each]) for each in speed]).statistic,
        "intensity_with_difficulty": spearmanr([(intensity[each], difficulty[each]) for each in intensity])[
            0
        ],
    }
    assert {name: study.summary["speed"][name] for name in expected} == pytest.approx(expected)


def test_it_finds_speed_and_its_links_where_they_are(study_of):
    accuracy, speeds, skill, difficulty = speed_in_words(study_of(simulate(link=0.5)).summary["speed"])
    assert accuracy.startswith("The speed model beats")
    assert speeds.startswith("Students differ in speed")
    assert skill.startswith("Faster students are more skilled")
    assert difficulty.startswith("Items that take longer are harder")


@pytest.mark.parametrize("seed", range(3))
def test_times_that_are_noise_give_no_gain(study_of, seed):
    speed = study_of(simulate(seed, own=0)).summary["speed"]
    assert speed["rmse"] == pytest.approx(0.5, abs=0.03)
    assert "speed brings no clear gain" in speed_in_words(speed)[1]


@pytest.mark.parametrize("own", [0, 0.4])
def test_times_unrelated_to_answers_give_no_link(study_of, own):
    found = [study_of(simulate(seed, own=own), ONLINE).summary["speed"] for seed in range(10)]
    for name in LINKS:
        links = [Interval.from_row(speed, name) for speed in found]
        assert abs(fmean(link.mean for link in links)) < 0.1  # About three standard errors.
        assert sum(link.sign != 0 for link in links) <= 2  # One in twenty is expected.


def test_the_unit_of_time_changes_nothing(study_of):
    answers = simulate()
    seconds, sixtieths = (
        study_of(answers.assign(duration=answers.duration * scale), ONLINE).summary["speed"]
        for scale in (1, 60)
    )
    assert sixtieths == pytest.approx(seconds, abs=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("seconds", "settings", "reason"),
    [
        (lambda rows: rows.duration, EloSettings(alpha=100, beta=0), "grow without limit"),
        (lambda rows: rows.duration * (rows.index == 0), None, "too few"),
        (lambda rows: 7, None, "too alike"),
    ],
)
def test_a_missing_figure_has_a_reason(study_of, seconds, settings, reason):
    summary = study_of(simulate(students=40).assign(duration=seconds), settings).summary
    assert reason in " ".join(speed_in_words(summary["speed"]))
    assert summary["speed"]["speed_with_skill"] is None
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
