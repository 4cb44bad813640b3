from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from studentmodels import compare, evaluate, evaluate_models, metric_agreement, model_values
from studentmodels.simulation import TRUE_MODEL, simulate_log


@pytest.fixture(scope="module")
def log():
    log = simulate_log(students=12, rows=1000, times=False).log
    correct = pa.array(np.ones(1000, np.int8))
    return replace(log, rows=log.rows.set_column(log.rows.column_names.index("outcome"), "outcome", correct))


@pytest.mark.parametrize("kind", ["afm", "pfa", "iafm", "best_lr", "bkt"])
def test_answers_that_all_agree_estimate_nothing(log, kind):
    kcs = model_values(evaluate(log, TRUE_MODEL, statistical_model=kind, schemes=[])).kcs
    statuses = set(kcs.filter(regex="_status$").to_numpy().ravel())
    assert statuses
    assert "estimated" not in statuses
    assert kcs.filter(regex="(?<!learning_)slope(_offset)?$").fillna(0).eq(0).all(axis=None)


def test_answers_that_all_agree_name_no_winner_anywhere(log):
    board = evaluate_models(log)
    assert {(row["rank"], *row["best"]) for row in board} == {(None,)}
    assert {row["told_apart_item"] for row in board} == {None}
    assert metric_agreement(board) == []
    verdict = compare(evaluate(log, TRUE_MODEL), evaluate(log, "Unique-step")).verdict
    assert (verdict.winner, "same outcome" in verdict.headline) == (None, True)


def test_equal_models_are_called_equal():
    result = evaluate(simulate_log(students=12, rows=1000).log, TRUE_MODEL)
    assert "equally well" in compare(result, result).verdict.headline
