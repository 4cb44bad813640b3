import json
from dataclasses import replace

import numpy as np
import pytest

from studentmodels import evaluate, read_log
from studentmodels.fitting.schemes import UNSEEN_STEPS
from studentmodels.search import SearchSettings, search
from studentmodels.search.clock import Clock
from studentmodels.search.nested import NestedSearch
from studentmodels.search.starting import prepare
from studentmodels.support.progress import ignore_progress
from studentmodels.support.threads import thread_pool
from tests.search_logs import (
    labelled,
    simulated,
    step_sets,
    with_coin_flips,
    with_models,
    with_noise,
    with_outcomes,
    with_planted_split,
    with_step_difficulties,
)

BY_FIELDS = {"factors": [], "field_factors": True}


@pytest.fixture(scope="module")
def planted():
    return with_planted_split()


@pytest.fixture(scope="module")
def result(planted):
    return search(planted, SearchSettings("Coarse", ["Noise 0", "Noise 1", "Direction", "Noise 2"]))


@pytest.fixture(scope="module")
def geometry(real_data):
    return read_log(real_data / "geometry/transactions.txt.gz")


def test_a_planted_split_is_found_by_every_fold_and_holds_on_unseen_steps(planted, result):
    (found,) = result.found
    assert step_sets(found.model) == step_sets(planted.kc_model("True"))
    (move,) = found.moves
    assert (move.before, move.after, move.folds) == (("circle",), ("circle", "circle × ahead"), 10)
    gain = result.honest_gain
    assert (gain.low > 0, gain.moves, gain.folds, gain.steps) == (True, 1, 10, 40)
    assert gain.estimate == pytest.approx(gain.curve[0].rmse - gain.curve[1].rmse)
    assert json.loads(json.dumps(result.summary)) == result.summary
    assert [(kc.name, kc.steps, kc.origin) for kc in found.final_kcs if kc.changed] == [
        ("circle", list(range(30, 40)), ["The 10 steps of “circle” without “ahead” of “Direction”"]),
        ("circle × ahead", list(range(20, 30)), ["The 10 steps of “circle” with “ahead” of “Direction”"]),
    ]


def test_a_split_by_a_kc_of_the_same_name_is_named_after_that_kcs_model(planted):
    finer = labelled("Finer", np.repeat(["square", "triangle", "circle", "ring"], 10))
    (found,) = search(with_models(planted, finer), SearchSettings("Coarse", ["Finer"])).found
    assert found.moves[0].after == ("circle", "circle × Finer")


def test_the_curve_joins_the_figures_that_a_leaderboard_gives_the_start_and_the_found_model(planted, result):
    gain, model = result.honest_gain, result.winner.model
    assert gain.rmse_start == pytest.approx(evaluate(planted, "Coarse").rmse_item, abs=2e-5)
    scored = evaluate(planted, model)
    assert (scored.nested, scored.rmse_item) == (True, pytest.approx(gain.rmse_found, abs=1e-9))
    errors = scored.predictions.held_out_item - scored.predictions.correct
    assert np.sqrt(np.square(errors).mean()) == pytest.approx(gain.rmse_found)
    other_outcomes = with_outcomes(planted, planted.column("outcome")[::-1])
    assert not evaluate(planted, model, seed=1).nested
    assert not evaluate(other_outcomes, model).nested


def test_needless_kcs_are_merged_although_noise_offers_splits(planted):
    log = with_models(planted, labelled("Fine", np.arange(40) // 2))
    gain = search(log, SearchSettings("Fine", ["Noise 0", "Noise 1"])).honest_gain
    assert (gain.low > 0, gain.moves > 5) == (True, True)


@pytest.mark.parametrize("honest_gain", [True, False])
@pytest.mark.parametrize("moves", ["split", "merge"])
def test_only_the_chosen_kind_of_move_is_made(planted, moves, honest_gain):
    log = with_models(planted, labelled("Both faults", [*np.arange(20) // 2, *["circle"] * 20]))
    settings = SearchSettings("Both faults", ["Direction"], moves=moves, honest_gain=honest_gain)
    assert {move.edit["op"] for move in search(log, settings).winner.moves} == {moves}


def test_a_fold_neither_searches_nor_predicts_with_its_own_outcomes(planted):
    def folds_of(log):
        settings, clock = SearchSettings("Single-KC"), Clock(600, ignore_progress, None)
        nested = NestedSearch(prepare(log, settings, {}, clock)[0], settings, clock, thread_pool(1))
        nested.run(lambda: None)
        return [curve.folds for curve in nested.curves]

    def trace(fold, moves):
        return [
            ([kc.steps.tolist() for kc in fold.search.path[at].kcs], fold.predict(at)[0].tolist())
            for at in range(moves + 1)
        ]

    held, outcomes = UNSEEN_STEPS.deal(planted, 0).of_row == 3, planted.column("outcome")
    changed = with_outcomes(planted, np.where(held, outcomes != 1, outcomes))
    for before, after in zip(folds_of(planted), folds_of(changed), strict=True):
        # The pooled curve decides how far all folds go, and nothing else.
        moves = [
            min(len(one.search.path), len(other.search.path)) - 1
            for one, other in zip(before, after, strict=True)
        ]
        same = [
            fold for fold in range(10) if trace(before[fold], moves[fold]) == trace(after[fold], moves[fold])
        ]
        assert (same, moves[3] >= 3) == ([3], True)


def test_coin_flips_find_nothing_where_steps_differ_only_by_chance():
    logs = [with_coin_flips(with_step_difficulties(simulated(), seed), seed, 10) for seed in range(12)]
    results = [search(log, SearchSettings("True", moves="split", **BY_FIELDS)) for log in logs]
    assert sum(not each.found for each in results) >= 9
    assert sum(each.honest_gain.low > 0 for each in results) <= 1
    nothing = next(each.honest_gain for each in results if not each.found)
    assert (nothing.estimate, nothing.sentence[:13]) == (0, "Nothing found")
    plain = search(logs[0], SearchSettings("True", moves="split", honest_gain=False, seconds=2, **BY_FIELDS))
    assert plain.winner.aic < plain.start.aic - 100


@pytest.mark.slow
def test_coin_flips_find_nothing_on_geometry(geometry):
    settings = SearchSettings("Original", moves="split", **BY_FIELDS)
    results = [search(with_coin_flips(geometry, seed), replace(settings, seed=seed)) for seed in range(20)]
    assert sum(each.honest_gain.low > 0 for each in results) <= 2
    assert sum(not each.found for each in results) >= 15


@pytest.mark.slow
def test_random_factors_earn_nothing_on_statics(real_data):
    log = with_noise(read_log(real_data / "statics.txt.gz"))
    result = search(
        log, SearchSettings("Skills", ["Noise 0", "Noise 1", "Noise 2"], moves="split", seconds=600)
    )
    assert result.found == ()


@pytest.mark.parametrize(("start", "least"), [("Original", 0.003), ("Single-KC", 0.017)])
@pytest.mark.slow
def test_geometrys_real_fields_earn_a_gain(geometry, start, least):
    results = [search(geometry, SearchSettings(start, seed=seed, **BY_FIELDS)) for seed in range(5)]
    assert np.mean([each.honest_gain.estimate for each in results]) >= least
    assert max(len(each.winner.moves) for each in results) <= 15


def test_a_found_model_is_no_default_and_earns_nothing_when_named(planted, result):
    log = with_models(planted, result.winner.model)
    by_default = search(log, scores={"Search-1": 0.0, "Coarse": 1.0})
    assert (by_default.start.name, "Search-1" in by_default.factors) == ("Coarse", False)
    named = search(log, SearchSettings("Single-KC", ["Search-1"]))
    assert (named.honest_gain.estimate, named.winner.model.nested) == (None, None)
    assert "an earlier search chose “Search-1”" in named.honest_gain.reason


def test_with_too_few_steps_nothing_is_claimed():
    result = search(simulated(steps=4, kcs=2), SearchSettings("Single-KC", ["True"]))
    assert (result.found, "too few steps" in result.honest_gain.reason) == ((), True)


def test_answers_that_are_all_right_give_no_gain(planted):
    result = search(with_outcomes(planted, np.ones(len(planted.rows))), SearchSettings("True"))
    assert (result.found, "same outcome" in result.honest_gain.reason) == ((), True)
