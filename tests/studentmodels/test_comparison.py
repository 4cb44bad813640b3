from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from studentmodels import InputError, evaluate, fit_afm
from studentmodels.comparison.kcs import KCMapping
from studentmodels.comparison.pair import compare
from studentmodels.data.kc_sets import assign_rows, model_from_lists
from studentmodels.simulation import simulate_log

STEPS = 12


@pytest.fixture(scope="module")
def log():
    return simulate_log(students=40, steps=STEPS, kcs=4, rows=3000).log


@pytest.fixture(scope="module")
def true(log):
    return evaluate(log, "True")


def model(text, name="Model"):
    """A word for each step, and a letter for each of its KCs."""
    return model_from_lists(name, [list(word.strip(".")) for word in text.split()])


def mapping(log, a, b):
    return KCMapping(fit_afm(log, model(a))[0], fit_afm(log, model(b))[0])


def relations(found):
    return {(each.relation, "".join(sorted(each.a)), "".join(sorted(each.b))) for each in found.matches}


def test_the_true_model_beats_one_kc_from_either_side(log, true):
    single = evaluate(log, "Single-KC")
    forward, backward = compare(true, single), compare(single, true)
    assert (forward.verdict.winner, backward.verdict.winner) == ("a", "b")
    assert forward.verdict == replace(backward.verdict, winner="a")
    assert forward.verdict.headline == "“True” predicts unseen students better than “Single-KC”."
    assert forward.differences["parameters"].difference == 6
    for field, found in forward.differences.items():
        assert found.difference == getattr(true, field) - getattr(single, field)
        if field.startswith("rmse_"):
            assert (found.low + found.high) / 2 == pytest.approx(found.difference)


def test_a_renamed_copy_cannot_be_told_apart(log, true):
    comparison = compare(true, evaluate(log, replace(true.model, name="Copy", kcs=tuple("abcd"))))
    assert "equally well" in comparison.verdict.headline
    assert not any(found.favours for found in comparison.differences.values())
    assert comparison.mapping.counts["identical"] == 4


def test_two_students_give_no_verdict():
    log = simulate_log(students=2, steps=6, kcs=2, rows=100).log
    assert "too few students" in compare(evaluate(log, "True"), evaluate(log, "Single-KC")).verdict.headline


def test_kcs_are_matched_by_their_rows(log):
    found = mapping(log, "a a b b c d e e f f g g", "G G H I J J K L K L a a")
    assert relations(found) == {
        ("identical", "a", "G"),
        ("identical", "g", "a"),
        ("split", "b", "HI"),
        ("merged", "cd", "J"),
        ("regrouped", "ef", "KL"),
    }
    assert [each.relation for each in found.matches[-2:]] == ["identical"] * 2
    rows = np.bincount(log.column("step"))
    assert found.counterparts("e") == {"K": rows[6], "L": rows[7]}
    assert found.counterparts("H", "b") == {"b": rows[2]}
    assert [each.relation for each in found.find("h")] == ["split"]


def test_kcs_that_share_steps_are_not_tied_together(log):
    found = mapping(log, "ax ax ay ay bx bx by by c cr cr c", "AX AX AY AY BX BX CY CY DN D D DN")
    assert relations(found) == {
        ("identical", "a", "A"),
        ("identical", "x", "X"),
        ("identical", "y", "Y"),
        ("identical", "c", "D"),
        ("split", "b", "BC"),
        ("removed", "r", ""),
        ("added", "", "N"),
    }
    assert set(found.counterparts("b")) == {"B", "C"}
    assert set(found.counterparts("r")) == {"D"}


@pytest.mark.parametrize("seed", range(8))
def test_every_kc_is_matched_and_exact_relations_are_exact(log, seed):
    random = np.random.default_rng(seed)
    a, b = (
        ["".join(random.choice(list(kcs), random.integers(1, 3))) for _ in range(STEPS)]
        for kcs in ("abc", "DEFGHIJKLMNO")
    )
    found = mapping(log, " ".join(a), " ".join(b))
    assert {kc for each in found.matches for kc in each.a | each.b} == set("".join(a + b))
    for each in found.matches:
        if each.relation in ("identical", "split", "merged"):
            assert [bool(each.a.keys() & set(kcs)) for kcs in a] == [
                bool(each.b.keys() & set(kcs)) for kcs in b
            ]


def test_steps_match_pandas(log, true):
    single = evaluate(log, "Single-KC")
    rows = pd.DataFrame({"observed": true.predictions["correct"], "predicted_a": true.predictions["fitted"]})
    rows["predicted_b"] = single.predictions["fitted"]
    means = 1 - rows.groupby(log.column("step")).mean()
    expected = means.loc[(means["predicted_a"] - means["predicted_b"]).abs().nlargest(5).index]
    steps = compare(true, single).steps(5, min_students=1000)
    assert list(steps.index) == list(expected.index)
    assert np.allclose(steps[list(expected)], expected)
    assert list(steps["kcs_a"]) == [list(true.model.set_names()[true.model.assigned[i]]) for i in steps.index]


def test_different_rows_are_refitted_on_those_shared(log):
    a, b = model("a a a b b b a a b b . ."), model(". . c c c d d d c d c d")
    comparison = compare(evaluate(log, a, seed=3), evaluate(log, b, seed=3))
    assert comparison.refitted
    assert comparison.coverage.shared == np.bincount(log.column("step"))[2:10].sum()
    for found, text in ((comparison.a, ". . a b b b a a b b . ."), (comparison.b, ". . c c c d d d c d . .")):
        assert found.as_row() == evaluate(log, model(text), seed=3).as_row()


def test_kcs_that_vary_within_a_step_are_restricted_by_row(log, true):
    steps = log.column("step")
    sets = np.where(np.arange(len(steps)) % 3, true.model.row_sets(steps), -1)
    comparison = compare(true, evaluate(log, assign_rows(true.model, sets, steps, STEPS)))
    assert comparison.a.observations == 2000
    assert comparison.differences["aic"].difference == 0


def test_what_cannot_be_compared_is_refused(log, true):
    with pytest.raises(InputError, match="share no observation"):
        compare(evaluate(log, model("a " * 6 + ". " * 6)), evaluate(log, model(". " * 6 + "a " * 6)))
    with pytest.raises(InputError, match="different folds"):
        compare(true, evaluate(log, "True", seed=1))
    with pytest.raises(InputError, match="different logs"):
        compare(true, evaluate(simulate_log(seed=1).log, "True"))
