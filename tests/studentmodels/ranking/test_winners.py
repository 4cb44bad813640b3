"""The board of all student models, and its sentence."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit

from studentmodels import evaluate_models
from studentmodels.simulation import TRUE_MODEL, simulate_log


def board(chance=None, seed=0, students=40, **options):
    """`chance(steps, random)` replaces the outcomes, which otherwise follow AFM."""
    log = simulate_log(students=students, steps=60, kcs=4, rows=students * 60, seed=seed, times=False).log
    if chance:
        random = np.random.default_rng(seed)
        outcomes = random.random(len(log.rows)) < chance(log.column("step"), random)
        column = log.rows.column_names.index("outcome")
        log = replace(log, rows=log.rows.set_column(column, "outcome", pa.array(outcomes.astype(np.int8))))
    return evaluate_models(
        log, statistical_model=["afm", "pfa", "ifa", "elo"], **{"schemes": ["next_answer"]} | options
    )


def test_the_true_model_wins_by_its_gap_to_the_step_average():
    rows = board(schemes=None)
    line = next(row for row in rows if row["statistical_model"] == "step_average")
    assert [row["rmse_next_answer"] for row in rows] == sorted(row["rmse_next_answer"] for row in rows)
    assert len(rows) == 4 * 3 + 2
    assert rows[0]["finding"].startswith(f"AFM with “{TRUE_MODEL}” predicts the next answer best")
    assert f"{line['rmse_next_answer'] - rows[0]['rmse_next_answer']:.4f} below" in rows[0]["finding"]


def test_coin_flips_have_no_winner_although_they_beat_the_step_average():
    boards = [board(lambda steps, random: 0.5, seed) for seed in range(20)]
    assert all("better than the overall success rate" in rows[0]["finding"] for rows in boards)
    lines = [next(row for row in rows if row["statistical_model"] == "step_average") for rows in boards]
    assert sum(line["told_apart_next_answer"] for line in lines) > 5, "or this would test nothing"


def test_nothing_beats_the_step_average_where_only_steps_differ():
    findings = [
        board(lambda steps, random: expit(random.normal(size=60))[steps], seed)[0]["finding"]
        for seed in range(20)
    ]
    assert sum(each.startswith("No model") and "step average" in each for each in findings) >= 19


@pytest.mark.parametrize(
    ("options", "words"), [({"students": 3}, "takes 5 students"), ({"chance": lambda *_: 1}, "same outcome")]
)
def test_too_little_data_names_no_winner(options, words):
    assert words in board(**options)[0]["finding"]


def test_aic_ranks_only_within_a_kind_of_likelihood():
    rows = board()
    leaders = {row["likelihood"] for row in rows if row["delta_aic"] == 0}
    assert (
        leaders == {row["likelihood"] for row in rows if "aic" in row["best"]} == {"penalised", "sequential"}
    )
