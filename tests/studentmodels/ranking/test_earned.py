import csv
import io
from dataclasses import replace

import numpy as np
import pytest

from studentmodels import (
    add_kc_models,
    apply_edits,
    compare,
    evaluate,
    evaluate_models,
    read_log,
    take_sample,
)
from studentmodels.exporting import kc_model_file, q_matrix_file, save, student_steps_file, to_csv, to_latex
from studentmodels.ranking.leaderboard import LEAD_FIELDS, RMSE_FIELDS
from studentmodels.search import SearchSettings, search, suggest_splits
from tests.search_logs import (
    labelled,
    simulated,
    with_coin_flips,
    with_models,
    with_planted_split,
    with_step_difficulties,
)


@pytest.fixture(scope="module")
def noise():
    """With `Search-1`, which coin flips made."""
    log = with_coin_flips(with_step_difficulties(simulated(), 0), 0, 6)
    found = search(log, SearchSettings("True", [], True, honest_gain=False, moves="split")).winner
    return with_models(log, found.model)


@pytest.fixture(scope="module")
def skill():
    """With `Search-1`, which has a real split and a nested figure."""
    log = with_planted_split()
    return with_models(log, search(log, SearchSettings("Coarse", ["Direction"])).winner.model)


def test_a_model_made_of_coin_flips_changes_nothing_on_the_board(noise):
    *real, found = listing = evaluate_models(noise, ["True", "Single-KC", "Search-1"])
    assert real == evaluate_models(noise, ["True", "Single-KC"])
    assert all(found[field] < row[field] for row in real for field in ("aic", "bic", "rmse_student"))
    assert (found["rank"], found["best"], found["delta_aic"]) == (None, [], None)
    assert {found[field] for field in LEAD_FIELDS} == {None}
    assert {"aic", "bic", *RMSE_FIELDS} <= set(found["unearned"])
    row = list(csv.DictReader(io.StringIO(to_csv(listing))))[-1]
    assert (row["mark"], row["caveat"], row["rank"]) == ("found by search", found["caveat"], "")
    latex = to_latex(listing)
    assert (
        rf"(found by search)\textsuperscript{{1}} & {found['kcs']} & \textit{{{found['aic']:,.2f}}}" in latex
    )
    assert rf"\textsuperscript{{1}}{found['caveat']}" in latex


def test_a_nested_figure_competes_and_no_other_does(skill):
    start, found = evaluate_models(skill, ["Coarse", "Search-1"])
    assert (set(found["best"]), found["rank"]) == ({"rmse_item", "auc_item", "log_loss_item"}, None)
    assert (start["told_apart_item"], start["told_apart_student"], start["delta_aic"]) == (True, None, 0)
    assert start["gap_item"] == pytest.approx(start["rmse_item"] - found["rmse_item"])


def test_a_found_model_wins_a_comparison_only_on_unseen_steps(noise, skill):
    for log, start, favoured in ((noise, "True", {}), (skill, "Coarse", {"rmse_item": "a"})):
        comparison = compare(evaluate(log, "Search-1"), evaluate(log, start))
        assert {
            field: each.favours for field, each in comparison.differences.items() if each.favours
        } == favoured
        assert comparison.verdict.winner is None
        assert ("predicts unseen steps better" in comparison.verdict.headline) == bool(favoured)


def test_the_mark_follows_a_model_through_edits_samples_and_files(skill, tmp_path):
    model = skill.kc_model("Search-1")
    renamed = apply_edits(skill, model, [{"op": "rename", "kc": "circle", "name": "round"}])
    edited = apply_edits(skill, model, [{"op": "set", "kc": "odd", "steps": [0]}])
    assert [(each.found_by_search, bool(each.nested)) for each in (renamed, edited)] == [
        (True, True),
        (True, False),
    ]
    assert (
        take_sample(skill, drop={"student": skill.students[0].as_py()}).kc_model("Search-1").found_by_search
    )

    save(student_steps_file(skill, skill.kc_models.values()), tmp_path / "log.txt")
    again = read_log(tmp_path / "log.txt")
    assert [name for name, each in again.kc_models.items() if each.found_by_search] == ["Search-1"]
    save(q_matrix_file(skill, model), tmp_path / "q.csv")
    matrix = add_kc_models(skill, tmp_path / "q.csv").kc_model("q")
    assert (matrix.found_by_search, matrix.kcs) == (True, model.kcs)
    save(kc_model_file(skill, [model]), path := tmp_path / "model.txt")
    path.write_text(path.read_text().replace("KC (Search-1)", "KC (Mine)"))
    assert add_kc_models(skill, path).kc_model("Mine").found_by_search


def test_a_suggested_split_marks_the_model_and_the_same_split_by_hand_does_not(skill):
    edit = suggest_splits(skill, "Coarse", "circle")[0].edit
    by_hand = {field: edit[field] for field in ("op", "kc", "steps", "name")}
    marks = [apply_edits(skill, skill.kc_model("Coarse"), [each]).found_by_search for each in (edit, by_hand)]
    assert marks == [True, False]


def test_results_on_different_rows_keep_their_statistical_models(skill):
    part = labelled("True", [*np.arange(30) // 10, *[None] * 10])
    comparison = compare(evaluate(skill, "True", statistical_model="pfa"), evaluate(skill, part))
    assert comparison.a.log_likelihood == pytest.approx(
        evaluate(skill, part, statistical_model="pfa").log_likelihood
    )
    assert all(name in comparison.verdict.headline for name in ("“True” under PFA", "“True” under AFM"))
    assert comparison.differences["aic"].favours is None
    twins = compare(evaluate(skill, "True"), evaluate(skill, replace(skill.kc_model("Coarse"), name="True")))
    assert twins.verdict.headline == "“True” (A) predicts unseen students better than “True” (B)."


def test_the_interval_on_unseen_steps_covers_the_true_difference():
    """The true difference is the mean over datasets, each with steps and students of its own."""
    shape = simulated(students=30, steps=80, rows=2400)
    kc_logits = np.repeat([-0.6, 0.0, 0.6, 1.2], 20)
    found = []
    for seed in range(300):
        log = with_step_difficulties(shape, seed, kc_logits)
        coarse, true = (evaluate(log, name, seed=seed, schemes=["item"]) for name in ("Single-KC", "True"))
        found.append(compare(coarse, true).differences["rmse_item"])
    truth = np.mean([each.difference for each in found])
    covered = np.mean([each.low <= truth <= each.high for each in found])
    assert 0.92 <= covered <= 0.99
