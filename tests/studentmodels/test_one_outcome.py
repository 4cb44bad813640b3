from dataclasses import replace

import numpy as np
import pyarrow as pa

from studentmodels import compare, evaluate, evaluate_models, metric_agreement
from studentmodels.simulation import TRUE_MODEL, simulate_log


def test_answers_that_all_agree_name_no_winner_anywhere():
    log = simulate_log(students=12, rows=1000, times=False).log
    correct = pa.array(np.ones(1000, np.int8))
    log = replace(log, rows=log.rows.set_column(log.rows.column_names.index("outcome"), "outcome", correct))
    board = evaluate_models(log)
    assert {row["told_apart_item"] for row in board} == {None}
    assert metric_agreement(board) == []
    verdict = compare(evaluate(log, TRUE_MODEL), evaluate(log, "Unique-step")).verdict
    assert (verdict.winner, "same outcome" in verdict.headline) == (None, True)


def test_equal_models_are_called_equal():
    result = evaluate(simulate_log(students=12, rows=1000).log, TRUE_MODEL)
    assert "equally well" in compare(result, result).verdict.headline
