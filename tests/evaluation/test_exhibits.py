"""What readers below editor get of the charts on a run's page."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from evaluation.runs.service import shown_exhibit
from studentmodels import evaluate, read_log
from studentmodels.fitting.contract import Bar, Exhibit

VIEWER = SimpleNamespace(can_edit=False, fewest_students=10, students=40)
EDITOR = SimpleNamespace(can_edit=True, fewest_students=1, students=40)


@pytest.mark.parametrize("repeaters", [3, 10])
def test_a_learning_rate_needs_enough_students_who_repeat_a_kc(repeaters):
    student, item = np.divmod(np.arange(800), 20)
    correct = np.random.default_rng(0).integers(2, size=800)
    rows = pd.DataFrame({"student": student, "item": item, "skill": item % 4, "correct": correct})
    log = read_log(rows[(student < repeaters) | (item < 4)])
    rates = evaluate(log, "skill", statistical_model="iafm", schemes=[]).exhibits()[1]
    assert sum(bar["students"] for bar in shown_exhibit(rates, EDITOR)["bars"]) == repeaters
    shown = shown_exhibit(rates, VIEWER)
    if repeaters < 10:
        assert (shown["bars"], any(map(str.isdigit, shown["text"]))) == ([], False)
    else:
        assert shown["text"] == rates.text


@pytest.mark.parametrize(("kind", "kept"), [("intervals", [20]), ("histogram", [])])
def test_a_small_bar_takes_another_with_it_only_where_they_are_parts_of_a_whole(kind, kept):
    exhibit = Exhibit("", "", kind, bars=[Bar("", 1, students=20), Bar("", 1, students=2)])
    assert [bar["students"] for bar in shown_exhibit(exhibit, VIEWER)["bars"]] == kept
