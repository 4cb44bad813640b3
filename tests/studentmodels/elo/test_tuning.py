from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from studentmodels import EloSettings, add_kc_models, elo_study, read_log
from studentmodels.elo.protocols import training_rates
from studentmodels.fitting.schemes import random_splits
from studentmodels.models.elo import tuning
from studentmodels.models.elo.answers import answers_of
from studentmodels.models.elo.passes import run_pass
from studentmodels.models.elo.skills import build_domain
from studentmodels.models.elo.tuning import ALPHAS, BETAS, Grid, tuning_sample
from studentmodels.simulation import demo_log, simulate_log

GRID, CODES = Grid.holding(None, None), list(range(10))


@pytest.fixture(scope="module")
def log():
    return simulate_log(students=40, steps=30, rows=2000).log


def walked_and_best(log, name, models=()):
    answers = answers_of(log)
    domain = build_domain(name, log, answers, [log.kc_model(each) for each in models])
    held, pairs = random_splits(log, 0, 1)[0], np.array(list(product(ALPHAS, BETAS)))
    training = np.flatnonzero(~held[answers.stream.student])
    errors = [
        run_pass(answers, domain, training, rates=pair[:, None], variants=CODES).squared_error
        for pair in pairs
    ]
    walked = training_rates(answers, domain, held, GRID, CODES, 0)
    return walked.T.tolist(), pairs[np.argmin(errors, axis=0)].tolist()


@pytest.mark.parametrize("name", ["basic", "concept", "hierarchical"])
def test_the_walk_ends_at_the_grids_best_pair(name):
    walked, best = walked_and_best(demo_log(), name, ["True skills"])
    assert walked == best


def test_the_walk_goes_as_far_as_geography_needs(real_data):
    folder = real_data / "geography"
    log = add_kc_models(read_log(folder / "answers.csv.gz"), folder / "concepts.csv")
    walked, best = walked_and_best(log, "hierarchical", ["level 1", "level 2"])
    assert walked == best
    assert ALPHAS[0] < walked[0][0] < 0.25


@pytest.mark.parametrize("most", [500, tuning.MOST_ANSWERS])
def test_tuning_sees_only_the_training_students(log, monkeypatch, most):
    monkeypatch.setattr(tuning, "MOST_ANSWERS", most)
    answers = answers_of(log)
    domain, held = build_domain("basic", log, answers), random_splits(log, 0, 1)[0]

    def rates(spoiled_students):
        kept, stream = ~spoiled_students[answers.stream.student], answers.stream
        spoiled = stream._replace(
            correct=stream.correct * kept, rewards=stream.rewards * kept[:, None], score=stream.score * kept
        )
        return training_rates(replace(answers, stream=spoiled), domain, held, GRID, CODES, 0).tolist()

    assert rates(np.zeros_like(held)) == rates(held) != rates(~held)


def test_a_large_log_is_tuned_on_whole_students(log, monkeypatch):
    answers, students = answers_of(log), np.array([7, 3, 9, 1])
    monkeypatch.setattr(tuning, "MOST_ANSWERS", np.count_nonzero(answers.stream.student == 7) + 1)
    expected = np.flatnonzero(np.isin(answers.stream.student, [7, 3]))
    assert tuning_sample(answers, students).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("asked", "used"),
    [
        ({}, (True, None, None)),
        ({"tune": True}, (True, None, None)),
        ({"alpha": 0.4}, (True, 0.4, None)),
        ({"beta": 0}, (True, None, 0)),
        ({"alpha": 0.4, "beta": 0.05}, (False, 0.4, 0.05)),
        ({"tune": False}, (False, 1, 0.1)),
        ({"tune": False, "beta": 0}, (False, 1, 0)),
        ({"protocol": "online"}, (False, 1, 0.1)),
        ({"protocol": "online", "alpha": 0.4}, (False, 0.4, 0.1)),
    ],
)
def test_a_rate_is_given_or_tuned_or_the_papers(log, asked, used):
    study = elo_study(log, EloSettings(**asked))
    assert tuple(study.summary["settings"][name] for name in ("tune", "alpha", "beta")) == used
    for row in (row for row in study.rows if not row["baseline"]):
        assert row["alpha"] in (ALPHAS if used[1] is None else [used[1]])
        assert row["beta"] in (BETAS if used[2] is None else [used[2]])


def test_given_rates_reach_the_figures(log):
    study, answers = elo_study(log, EloSettings(protocol="online", alpha=0.4, beta=0.05)), answers_of(log)
    everything, rates = np.arange(len(answers.rows)), np.array([[0.4], [0.05]])
    done = run_pass(answers, build_domain("basic", log, answers), everything, rates=rates)
    (row,) = (row for row in study.rows if row["variant"] == "basic/none")
    assert row["rmse"] == pytest.approx(np.sqrt(done.squared_error[0] / len(everything)))
    assert study.difficulties["basic/none"].to_pylist() == done.difficulties[:, 0].tolist()
