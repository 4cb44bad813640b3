from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from studentmodels import InputError, apply_edits, edit_accepting, suggest_kcs
from studentmodels.data.kc_sets import model_from_lists
from studentmodels.data.texts import with_texts
from studentmodels.editing.edits import describe_edit
from tests.search_logs import labelled, simulated, with_outcomes

STEPS = [
    ("Find the area of a circle of radius 3", ["circle", "area"]),
    ("Find the area of a circle of radius 12", ["circle", "area"]),
    ("Solve 3x + 5 = 8", ["equation"]),
    ("把下面的句子翻译成英文", ["translate"]),
    ("What is the area of the circle of radius 7?", []),
    ("Solve 2y + 1 = 7", []),
    ("请把句子翻译成英文", []),
    ("Who wrote the tragedy Hamlet?", []),
]
MODEL = model_from_lists("Partial", [kcs for _, kcs in STEPS])


@pytest.fixture(scope="module")
def log():
    return with_texts(simulated(steps=8, kcs=2, students=10, rows=400), [text for text, _ in STEPS])


def test_steps_get_the_kcs_of_similar_ones_and_a_strange_step_gets_nothing(log):
    suggestions = suggest_kcs(log, MODEL)
    assert {each.step: each.kcs for each in suggestions} == {
        4: ("area", "circle"),
        5: ("equation",),
        6: ("translate",),
    }
    assert ({each.step for each in suggestions[0].similar}, suggestions[0].agreement) == ({0, 1}, 1)
    assert suggestions[1].similarity == pytest.approx(1)
    assert suggest_kcs(with_outcomes(log, np.ones(len(log.rows))), MODEL) == suggestions


def test_accepting_is_one_edit_that_leaves_the_model_unmarked(log):
    edit = edit_accepting(suggest_kcs(log, MODEL))
    model = apply_edits(log, MODEL, [edit])
    assert model.assigned.tolist() == [0, 0, 1, 2, 0, 1, 2, -1]
    assert (model.found_by_search, suggest_kcs(log, model)) == (False, [])
    assert describe_edit(edit) == "Assigned “area”, “circle”, “equation”, “translate” to 3 steps"


@pytest.mark.parametrize("steps_by_kc", [{}, [], {"a": 1}, {"a": ["1"]}, {"a": [8]}, {"~~": [1]}, {"a": []}])
def test_a_bad_assignment_is_refused(log, steps_by_kc):
    with pytest.raises(InputError):
        apply_edits(log, MODEL, [{"op": "assign", "steps_by_kc": steps_by_kc}])


def test_equal_texts_with_different_kcs_show_little_agreement():
    log = with_texts(simulated(steps=400, students=10), ["Another", *["The same"] * 399])
    (suggestion,) = suggest_kcs(log, labelled("Units", [*np.arange(399) // 40, None]))
    assert suggestion.agreement <= 0.6


def test_embeddings_are_compared_in_place_of_the_words(log):
    embeddings = 5 + np.eye(5)[[0, 0, 1, 2, 2, 0, 1, 3]]
    suggestions = suggest_kcs(with_texts(log, [text for text, _ in STEPS], embeddings), MODEL)
    assert [each.kcs for each in suggestions] == [("translate",), ("area", "circle"), ("equation",)]


def test_with_nothing_to_go_by_there_is_no_suggestion(log):
    assert suggest_kcs(log, replace(MODEL, assigned=np.full(8, -1, np.int32))) == []
    assert suggest_kcs(with_texts(log, list("?!.,;:&@")), MODEL) == []


def test_hidden_kcs_of_real_questions_are_mostly_recovered(real_data):
    questions = pd.read_csv(real_data / "elearning/questions.csv")
    log, kcs = with_texts(simulated(steps=630, rows=20_000), questions.text.tolist()), questions.expert_kc
    right = []
    for hidden in np.array_split(np.random.default_rng(0).permutation(630), 10):
        model = labelled("Partial", [None if step in hidden else kc for step, kc in enumerate(kcs)])
        right += [each.kcs == (kcs[each.step],) for each in suggest_kcs(log, model)]
    assert (len(right) > 0.75 * 630, np.mean(right) > 0.7) == (True, True)
