"""The findings on simulated students, for whom the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from studentmodels import EloSettings, elo_study, read_log
from studentmodels.elo.listing import order_rows

NAMED = EloSettings(concepts="low", levels=("top", "low"))
GAINS = ("improves", "matters most")


def simulate(seed=0, *, skill=1.0, difficulty=1.0, concept=0.0, students=120, each=40):
    """The arguments are standard deviations. Times, and which wrong answers are skips, are noise."""
    rng = np.random.default_rng(seed)
    student, item = np.repeat(np.arange(students), each), rng.integers(60, size=students * each)
    ease = 0.5 + skill * rng.normal(size=students)[student] - difficulty * rng.normal(size=60)[item]
    ease += concept * rng.normal(size=(students, 3))[student, item % 3]
    correct = rng.random(len(item)) < expit(ease)
    return pd.DataFrame(
        {
            "student": student,
            "item": item,
            "correct": np.where(~correct & (rng.random(len(item)) < 0.2), "skip", correct.astype(int)),
            "duration": 8 * np.exp(rng.normal(0, 0.5, len(item))),
            "top": item % 3,
            "low": item % 12,
        }
    )


@pytest.fixture
def log_of(tmp_path):
    def read(*seed, found=(), **truth):
        simulate(*seed, **truth).to_csv(tmp_path / "log.csv", index=False)
        log = read_log(tmp_path / "log.csv", mapping={"skip_value": "skip", "kcs": ["top", "low"]})
        marked = {name: replace(log.kc_model(name), found_by_search=True) for name in found}
        return replace(log, kc_models={**log.kc_models, **marked})

    return read


def claimed(summary):
    return [sentence for sentence in summary["findings"] if any(gain in sentence for gain in GAINS)]


@pytest.mark.parametrize("seed", range(5))
def test_coin_flips_favour_nothing(log_of, seed):
    summary = elo_study(log_of(seed, skill=0, difficulty=0), NAMED).summary
    assert summary["findings"][0].startswith("No variant predicts clearly better than chance")
    assert not claimed(summary)
    assert "Tuning reached a bound" in summary["findings"][-1]


@pytest.mark.parametrize("seed", range(5))
def test_no_choice_gains_from_meaningless_concepts_times_and_skips(log_of, seed):
    summary = elo_study(log_of(seed), NAMED).summary
    assert summary["findings"][1].startswith("The best Elo variant beats the item average")
    assert summary["findings"][2].startswith("No aspect clearly matters:")
    assert not claimed(summary)
    assert not any(row["runs_at_bound"] for row in summary["rows"])


@pytest.mark.parametrize("seed", range(5))
def test_students_who_are_all_alike_leave_the_baseline_unbeaten(log_of, seed):
    summary = elo_study(log_of(seed, skill=0), NAMED).summary
    assert "is that of the baseline “item average" in summary["findings"][0]
    assert "nothing here favours a domain model" in summary["findings"][1]
    assert (summary["rows"][0]["baseline"], summary["baseline"]["gain"] < 0) == (True, True)
    assert not claimed(summary)


def test_real_concepts_are_measured_against_the_basic_model(log_of):
    summary = elo_study(log_of(concept=1.5), NAMED).summary
    assert summary["findings"][2].startswith("The domain model matters most")
    aucs = {row["variant"]: row["auc"] for row in summary["rows"]}
    effects = [each for each in summary["effects"] if each["aspect"] == "domain"]
    assert [each["domain"] for each in effects] == ["concept", "hierarchical"]
    for each in effects:
        assert each["against"] == each["variant"].replace(each["domain"], "basic")
        assert each["gain"] == pytest.approx(aucs[each["variant"]] - aucs[each["against"]])


def test_one_pass_claims_nothing(log_of):
    summary = elo_study(log_of(concept=1.5), replace(NAMED, protocol="online")).summary
    assert "for the domain model" in summary["findings"][2]
    assert not claimed(summary)


@pytest.mark.parametrize(
    ("found", "concepts", "used"),
    [
        ((), None, ("low", ["top", "low"], "low")),
        (["low"], None, ("top", ["top"], "top")),
        (["top"], None, ("low", ["low"], "low")),
        (["low"], "low", ("low", ["top"], "top")),
        (["top", "low"], None, (None, [], "Unique-step")),
    ],
)
def test_no_default_picks_a_found_model(log_of, found, concepts, used):
    study = elo_study(log_of(found=found), EloSettings(concepts), aics={"low": 1, "top": 2})
    settings = study.summary["settings"]
    assert (settings["concepts"], settings["levels"], settings["afm_model"]) == used
    assert {row["domain"] for row in study.rows if row["optimistic"]} == ({"concept"} if concepts else set())


def test_a_named_found_model_is_optimistic_and_wins_nothing(log_of):
    settings = EloSettings(concepts="top", levels=("top",), afm_model="top")
    summary = elo_study(log_of(concept=1.5, found=["top"]), settings).summary
    rows, (*others, caveat) = summary["rows"], summary["findings"]
    assert max(rows, key=lambda row: row["auc"])["optimistic"]
    assert (rows[0]["domain"], rows[0]["rank"], rows[0]["auc_gap"]) == ("basic", 1, 0)
    for ordering in ("-auc", "rmse"):
        marked = [row for row in order_rows(rows, ordering) if row["optimistic"]]
        assert [(row["rank"], row["auc_gap"], row["told_apart"]) for row in marked] == [(None,) * 3] * 20
    assert "“top”" in caveat
    assert "optimistic for the concept model and the hierarchical model and AFM" in caveat
    assert not any(word in " ".join(others) for word in ("concept", "hierarchical", "domain model"))
    assert {each["domain"] for each in summary["effects"]} == {"basic"}
    assert [row["optimistic"] for row in summary["beside_afm"]["rows"]] == [True] + [False] * 4 + [True] * 4
