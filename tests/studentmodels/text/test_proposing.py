from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import adjusted_mutual_info_score

from studentmodels import InputError, apply_edits, evaluate, propose_kc_models, read_log, suggest_kcs
from studentmodels.data.texts import with_texts
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.simulation.question_bank import word_bank
from studentmodels.text.naming import Namer
from studentmodels.text.steps import step_vectors, text_groupings

STEPS = 100


def log_with_texts(kcs):
    """Its texts follow its true KCs."""
    log = simulate_log(students=40, steps=STEPS, kcs=kcs, rows=4000).log
    texts = word_bank(STEPS * kcs, kcs)[0]
    skills = log.kc_models[TRUE_MODEL].assigned
    return with_texts(log, [texts[step * kcs + skill] for step, skill in enumerate(skills)])


@pytest.fixture(scope="module")
def log():
    return log_with_texts(10)


def with_coin_flips(log, seed):
    """Steps differ in difficulty, but not by their texts."""
    random = np.random.default_rng(seed)
    correct = random.random(len(log.rows)) < random.uniform(0.2, 0.8, STEPS)[log.column("step")]
    place = log.rows.column_names.index("outcome")
    return replace(log, rows=log.rows.set_column(place, "outcome", pa.array(correct.astype(np.int8))))


def test_the_true_skills_are_proposed_first_and_earn_their_figures(log):
    shares = []
    proposal = propose_kc_models(log, progress=shares.append)
    best = proposal.models[0]
    assert len(proposal.models) == sum(each.proposed for each in proposal.tried) == 3
    assert adjusted_mutual_info_score(log.kc_models[TRUE_MODEL].assigned, best.assigned) > 0.9
    [tried] = [each for each in proposal.tried if each.name == best.name]
    assert tried.beats_single_kc
    assert tried.rmse_item == pytest.approx(evaluate(log, best).rmse_item, abs=2e-5)
    assert not best.found_by_search
    assert (shares[0], shares[-1]) == (0, 1)


def test_on_coin_flips_nothing_is_claimed_and_outcomes_choose_nothing(log):
    for seed in range(4):
        proposal = propose_kc_models(with_coin_flips(log, seed))
        assert sorted(len(model.kcs) for model in proposal.models) == [5, 10, 20]
        assert not any(each.beats_single_kc for each in proposal.tried)
        assert proposal.note.startswith("No grouping predicts")


def test_an_unusual_granularity_is_proposed_when_it_is_clearly_better():
    proposal = propose_kc_models(log_with_texts(20), most=1)
    assert [model.name for model in proposal.models] == ["Text-20"]
    assert "clearly beats" in proposal.note


def test_the_hierarchy_groups_steps_that_their_texts_do_not(log):
    alike = with_texts(log, ["Choose one."] * STEPS)
    assert text_groupings(alike) == []
    with pytest.raises(InputError, match="nothing to group by"):
        propose_kc_models(alike)
    units = pa.array(["Unit Angles"] * 30 + ["Unit Ratios"] * 70)
    steps = alike.steps.set_column(alike.steps.column_names.index("hierarchy"), "hierarchy", units)
    [model] = propose_kc_models(replace(alike, steps=steps)).models
    assert (model.name, model.kcs) == ("Text-Hierarchy-2", ("angles", "ratios"))


@pytest.mark.parametrize("name", ["{}", "Item {}"])
def test_numbered_items_give_no_groups_and_no_suggestions(name):
    rows = [(student, name.format(item), item % 2) for student in "ab" for item in range(100, 130)]
    log = read_log(pd.DataFrame(rows, columns=["student", "item", "correct"]))
    with pytest.raises(InputError, match="Add the questions' text"):
        propose_kc_models(log)
    partial = apply_edits(
        log, log.kc_models["Single-KC"], [{"op": "remove", "kc": "Single-KC", "steps": [0]}]
    )
    assert suggest_kcs(log, partial) == []


def test_embeddings_are_used_only_if_every_step_has_one(log):
    texts, embeddings = log.steps["text"].to_pylist(), [[3.0 * (step % 2), 4.0] for step in range(STEPS)]
    embedded = with_texts(log, texts, embeddings)
    assert step_vectors(embedded)[1] == pytest.approx([0.6, 0.8])
    assert [len(model.kcs) for model in text_groupings(embedded)] == [2]
    assert "no embedding" in propose_kc_models(with_texts(log, texts, [None, *embeddings[1:]])).note


def test_names_are_distinct_and_quote_no_phrase():
    texts = ["Find the secret radius of circles or a circle", "Find 3x + 5 = 8", "Find 求圆的面积", "7", "8"]
    names = Namer(texts).names(np.arange(5))
    assert names == ["circle, radius, secret", "Nx+N=N", "圆的, 面积", "other", "other #2"]


def test_geometrys_names_alone_do_as_well_as_its_original_model(real_data):
    log = read_log(real_data / "geometry/student-steps.txt.gz")
    gaps = []
    for seed in range(5):
        best = propose_kc_models(replace(log, kc_models={}), seed=seed).models[0]
        ours, theirs = (evaluate(log, each, schemes=["item"], seed=seed) for each in (best, "Original"))
        gaps.append(ours.rmse_item - theirs.rmse_item)
    assert np.mean(gaps) <= 0.002
