from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from studentmodels import InputError, evaluate
from studentmodels.data.kc_model import NO_KC
from studentmodels.data.kc_sets import assign_rows, model_from_lists
from studentmodels.data.labels import step_fields
from studentmodels.editing.drafts import fit_draft
from studentmodels.editing.edits import apply_edits, changed_kcs, describe_edit
from studentmodels.simulation import simulate_log
from studentmodels.simulation.demo import demo_log

START = [["a"], ["a"], ["a", "b"], ["b"], ["b", "c"], ["c"], ["c"], []]


@pytest.fixture(scope="module")
def log():
    return simulate_log(students=20, steps=len(START), kcs=3, rows=900).log


@pytest.fixture
def model():
    return model_from_lists("Start", START)


def sets_of(model):
    names = model.set_names()
    return [set() if each == NO_KC else set(names[each]) for each in model.assigned]


def random_edit(random, sets, name):
    kcs = sorted(set().union(*sets))
    kc, other = (kcs[each] for each in random.integers(len(kcs), size=2))
    steps = random.integers(len(sets), size=2).tolist()
    return [
        {"op": "split", "kc": kc, "steps": [s for s in steps if kc in sets[s]], "name": name},
        {"op": "merge", "kcs": [kc, other], "name": [kc, name][random.integers(2)]},
        {"op": "rename", "kc": kc, "name": name},
        {"op": "set", "kc": [kc, name][random.integers(2)], "steps": steps},
        {"op": "add", "kc": [kc, name][random.integers(2)], "steps": steps},
        {"op": "remove", "kc": kc, "steps": steps},
    ][random.integers(6)]


def plainly_edited(kcs, step, edit):
    if step not in edit.get("steps", [step]):
        return kcs
    named = set(edit.get("kcs") or [edit["kc"]])
    if "name" in edit:
        return kcs - named | {edit["name"]} if kcs & named else kcs
    return {"set": named, "add": kcs | named, "remove": kcs - named}[edit["op"]]


@pytest.mark.parametrize("seed", range(8))
def test_random_edits_do_what_plain_sets_do_and_can_be_undone(log, model, seed):
    random, edits, states = np.random.default_rng(seed), [], [sets_of(model)]
    for number in range(40):
        edit = random_edit(random, states[-1], f"new {number}")
        try:
            edited = apply_edits(log, model, [*edits, edit])
        except InputError:
            continue
        edits.append(edit)
        states.append([plainly_edited(kcs, step, edit) for step, kcs in enumerate(states[-1])])
        assert sets_of(edited) == states[-1], describe_edit(edit)
        differing = set().union(*(old ^ new for old, new in zip(states[0], states[-1], strict=True)))
        assert changed_kcs(model, edited) == sorted(differing)
    assert len(edits) > 15
    assert [sets_of(apply_edits(log, model, edits[:kept])) for kept in range(len(states))] == states

    draft = fit_draft(log, model, edits)
    saved = evaluate(
        replace(log, kc_models={"Saved": model_from_lists("Saved", list(map(list, states[-1])))}), "Saved"
    )
    assert (draft.figures["aic"], draft.figures["bic"]) == pytest.approx((saved.aic, saved.bic), abs=1e-3)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("split", "An edit is an object"),
        ({"op": "to_model"}, "An edit is an object"),
        ({"op": "rename", "kc": "a"}, "exactly these fields: op, kc, name"),
        ({"op": "rename", "kc": 1, "name": "x"}, "must be text"),
        ({"op": "rename", "kc": "z", "name": "x"}, "no KC named “z”"),
        ({"op": "rename", "kc": "a", "name": " b "}, "already a KC named “b”"),
        ({"op": "rename", "kc": "a", "name": " "}, "between 1 and 255"),
        ({"op": "rename", "kc": "a", "name": "x\ty"}, "tab"),
        ({"op": "rename", "kc": "a", "name": "x~~y"}, "parts two"),
        ({"op": "rename", "kc": "a", "name": "."}, "is no KC"),
        ({"op": "merge", "kcs": ["a", "a"], "name": "x"}, "at least two"),
        ({"op": "merge", "kcs": ["a", "b"], "name": "c"}, "already a KC"),
        ({"op": "split", "kc": "a", "steps": [0, 3], "name": "x"}, "not a KC of 1 of"),
        ({"op": "split", "kc": "a", "steps": [0, 1, 2], "name": "x"}, "all the steps"),
        ({"op": "set", "kc": "a", "steps": []}, "at least one step"),
        ({"op": "set", "kc": "a", "steps": [-1]}, "positions 0 to 7"),
        ({"op": "set", "kc": "a", "steps": [10**30]}, "positions 0 to 7"),
        ({"op": "set", "kc": "a", "steps": [True]}, "list of step positions"),
        ({"op": "add", "kc": "a", "steps": [0]}, "already"),
        ({"op": "remove", "kc": "a", "steps": [3]}, "None of the chosen"),
    ],
)
def test_a_bad_edit_is_explained(log, model, edit, message):
    with pytest.raises(InputError, match=f"^Edit 1: .*{message}"):
        apply_edits(log, model, [edit])


def test_drafts_on_other_rows_are_not_compared(log, model):
    start = fit_draft(log, model)
    assert fit_draft(log, model, [{"op": "remove", "kc": "a", "steps": [0]}]).change_from(start) is None
    same_rows = fit_draft(log, model, [{"op": "remove", "kc": "a", "steps": [2]}])
    assert same_rows.change_from(start)["aic"] == same_rows.figures["aic"] - start.figures["aic"]


def test_kcs_that_vary_within_a_step_start_from_the_commonest(log, model):
    steps = log.column("step")
    row_sets = model.assigned[steps]
    row_sets[np.flatnonzero(steps == 0)[0]] = model.assigned[5]
    assert sets_of(apply_edits(log, assign_rows(model, row_sets, steps, len(START)), [])) == sets_of(model)


def test_step_residuals_are_plain_means(log, model):
    draft = fit_draft(log, model)
    rows, table = draft.fitted.design.rows, draft.steps.to_pylist()
    for step in table[:-1]:
        own = log.column("step")[rows] == step["position"]
        errors, predicted = log.column("outcome")[rows][own] != 1, 1 - draft.fitted.predicted[own]
        assert (step["observations"], step["kcs"]) == (own.sum(), START[step["position"]])
        assert step["residual"] == pytest.approx(errors.mean() - predicted.mean())
    assert table[-1]["residual"] is None
    assert table[-1]["error_rate"] is not None


def test_the_hidden_difficulty_has_the_largest_misfit():
    demo = demo_log()
    kcs = fit_draft(demo, demo.kc_model("Hidden difficulty")).kcs.sort_by([("misfit", "descending")])
    assert kcs["name"][0].as_py() == "Subtract fraction parts"


def test_only_fields_that_are_constant_within_steps_describe_them(log):
    steps = log.column("step")
    columns = {
        "CF (Early)": ["yes" if step < 2 else None for step in steps],
        "CF (Row)": [str(row % 2) for row in range(len(steps))],
        "CF (Same)": ["x"] * len(steps),
    }
    rows = log.rows
    for name, values in columns.items():
        rows = rows.append_column(name, pa.array(values).dictionary_encode())
    fields = step_fields(replace(log, rows=rows))
    assert {name: each.texts().to_pylist() for name, each in fields.items()} == {
        "CF (Early)": ["yes"] * 2 + [""] * 6
    }
