from dataclasses import replace

import numpy as np
import pytest

from benchmarks.search import GEOMETRY_FACTORS
from studentmodels import InputError, add_kc_models, read_log
from studentmodels.data.kc_sets import model_from_lists
from studentmodels.editing.edits import apply_edits, changed_kcs
from studentmodels.exporting.delimited import save
from studentmodels.exporting.kc_models import kc_model_file
from studentmodels.runs.full_fit import fit_afm
from studentmodels.search import Ending, SearchSettings, search, search_options, suggest_splits
from studentmodels.search.partitions import Space
from tests.search_logs import (
    STEPS,
    labelled,
    simulated,
    step_sets,
    with_models,
    with_noise,
    with_planted_split,
)


def quick(start=None, factors=None, **others):
    return SearchSettings(start, factors, **{"honest_gain": False} | others)


@pytest.fixture(scope="module")
def planted():
    return with_planted_split()


@pytest.fixture(scope="module")
def geometry(real_data):
    return read_log(real_data / "geometry/transactions.txt.gz")


@pytest.mark.parametrize(("fields", "target"), [(False, 4991), (True, 4903)])
def test_geometry_reaches_the_known_scores_and_the_saved_winner_keeps_them(
    geometry, tmp_path, fields, target
):
    result = search(geometry, quick("Single-KC", GEOMETRY_FACTORS, field_factors=fields))
    winner = result.found[0]
    assert (result.ended, winner.aic <= target) == (Ending.FINISHED, True)
    save(kc_model_file(geometry, [winner.model]), tmp_path / "winner.txt")
    afresh = add_kc_models(geometry, tmp_path / "winner.txt")
    assert afresh.kc_model(winner.name).kcs == winner.model.kcs
    assert fit_afm(afresh, afresh.kc_model(winner.name))[1]["aic"] == pytest.approx(winner.aic, abs=1e-4)


def test_fields_that_vary_within_a_step_are_left_out_and_named(geometry):
    options = search_options(geometry)
    assert (len(options.fields), len(options.varying_fields)) == (16, 3)
    result = search(geometry, quick("Original", [], field_factors=True), should_stop=lambda: True)
    assert result.factors == options.fields
    assert all(field in result.notes[0] for field in options.varying_fields)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kcs_per_step", [(1, 1), (1, 3)])
def test_every_move_replays_as_an_edit_with_the_score_of_a_fresh_fit(seed, kcs_per_step):
    log = with_noise(
        simulated(seed=seed, kcs=6, kcs_per_step=kcs_per_step, always_correct=1, rows=1500), seed
    )
    # Names that a KC model file could not hold as they are, and steps with no KC.
    odd = labelled("Odd", np.resize(["~a\tb~", "x" * 300, "."], STEPS))
    start = model_from_lists(
        "Start", [[f"a{step % 3}", f"b{step % 2}"][: kcs_per_step[1]] * (step > 1) for step in range(STEPS)]
    )
    log = with_models(log, odd, start)
    result = search(log, quick("Start"))
    assert len({str(step_sets(each.model)) for each in result.found}) == 3
    for found in result.found:
        model = start
        for move in found.moves:
            model, before = apply_edits(log, model, [move.edit]), model
            # With several KCs a step, a KC may swallow another and keep both its name and its steps.
            swallowing = set(move.before) & set(move.after) if move.edit["op"] == "merge" else set()
            assert {*changed_kcs(before, model), *swallowing} == {*move.before, *move.after}
            figures = fit_afm(log, model)[1]
            assert (move.aic, move.bic) == pytest.approx((figures["aic"], figures["bic"]), abs=1e-3)
        assert changed_kcs(model, found.model) == []
        assert len({kc.casefold() for kc in model.kcs}) == len(found.final_kcs)
        assert max(map(len, model.kcs)) <= 50
        assert sorted(kc.steps for kc in found.final_kcs) == step_sets(model)
        assert sum(move.gain for move in found.moves) == pytest.approx(result.start.aic - found.aic)


def test_no_partition_is_fitted_twice(planted, monkeypatch):
    fitted, fit_child = [], Space.fit_child

    def record(*arguments):
        child, data = fit_child(*arguments)
        fitted.append(str(sorted(kc.steps.tolist() for kc in child.kcs)))
        return child, data

    monkeypatch.setattr(Space, "fit_child", record)
    result = search(planted, quick("Coarse"))
    assert len(set(fitted)) == len(fitted) == result.evaluated - 1 > 50


@pytest.mark.parametrize("honest_gain", [True, False])
def test_threads_change_nothing(honest_gain):
    log = with_noise(simulated(rows=20_000, kcs=2))
    settings = quick("Single-KC", ["True", "Noise 0"], honest_gain=honest_gain)
    one, two = (search(log, settings, threads=n).summary for n in (1, 2))
    assert one["honest_gain"] == two["honest_gain"]
    assert one["found"] == two["found"] != []


def test_a_stopped_search_keeps_what_it_found(planted, monkeypatch):
    monkeypatch.setattr("studentmodels.search.clock.SECONDS_BETWEEN_ASKING", 0)
    seen = []
    result = search(
        planted, SearchSettings("Single-KC"), on_improvement=seen.append, should_stop=lambda: bool(seen)
    )
    assert (seen[0].ended, result.ended) == (Ending.RUNNING, Ending.STOPPED)
    assert result.found[0].aic == seen[0].found[0].aic < result.start.aic
    assert result.honest_gain.estimate == seen[0].honest_gain.estimate > 0


def test_a_spent_budget_still_gives_the_start(planted):
    result = search(planted, SearchSettings(seconds=1e-9))
    assert (result.ended, result.found, result.start.converged) == (Ending.OUT_OF_TIME, (), True)
    assert "time ran out" in result.honest_gain.reason


def test_the_default_start_is_the_best_of_those_that_cover_most_rows(planted):
    log = with_models(planted, labelled("search-1", ["a", "b", *[None] * (STEPS - 2)]))
    assert search(log, quick()).start.name == "True"
    result = search(log, quick(), scores={"Coarse": 1.0, "search-1": 0.0})
    assert (result.start.name, result.found[0].name) == ("Coarse", "Search-2")
    assert {"Coarse", "Single-KC", "Unique-step"}.isdisjoint(result.factors)


def test_a_log_with_no_models_is_split_by_its_hierarchy_or_problems():
    for steps, source in ((200, "Level (Unit)"), (40, "problem")):
        log = simulated(steps=steps, kcs=2, students=10)
        log = replace(log, kc_models={name: log.kc_models[name] for name in ("Single-KC", "Unique-step")})
        result = search(log, quick())
        assert (result.start.name, result.factors) == ("Single-KC", (source,))
        assert result.found[0].aic < result.start.aic


def test_suggestions_are_distinct_cuts_with_the_change_of_a_fresh_fit(planted):
    coarse = planted.kc_model("Coarse")
    suggestions = suggest_splits(planted, coarse, "circle", most=3)
    edited = [apply_edits(planted, coarse, [each.edit]) for each in suggestions]
    assert step_sets(edited[0]) == step_sets(planted.kc_model("True"))
    assert len({str(step_sets(model)) for model in edited}) == 3
    before = fit_afm(planted, coarse)[1]
    for suggestion, model in zip(suggestions, edited, strict=True):
        after = fit_afm(planted, model)[1]
        changes = after["aic"] - before["aic"], after["bic"] - before["bic"]
        assert (suggestion.aic_change, suggestion.bic_change) == pytest.approx(changes, abs=1e-4)
    assert suggest_splits(planted, coarse, "circle", ["Coarse"]) == []
    with pytest.raises(InputError, match="no KC named"):
        suggest_splits(planted, coarse, "cube")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"criterion": "rmse"}, "criterion"),
        ({"seconds": float("nan")}, "budget"),
        ({"moves": "add"}, "moves"),
        ({"start": "Nope"}, "Nope"),
        ({"factors": ["Nope"]}, "Nope"),
    ],
)
def test_bad_settings_are_explained(planted, settings, cause):
    with pytest.raises(InputError, match=cause):
        search(planted, SearchSettings(**settings))
