import numpy as np
import pytest

from studentmodels import InputError, Limits, add_kc_models, evaluate, read_log
from studentmodels.data.hierarchy import datashop_step_ids, with_step_ids
from studentmodels.data.kc_sets import by_step, steps_without_kc
from studentmodels.reading import read_kc_models
from studentmodels.reading.kc_copy import copy_kc_models
from studentmodels.reading.kc_models.questions import AmbiguousKindError

HEADER = "Anon Student Id | First Attempt | Problem Name | Step Name"
MODEL = [("a",), ("a", "b"), ()]


def sets(model):
    names = [*model.set_names(), ()]
    return [names[number] for number in model.assigned]


@pytest.fixture
def log(read):
    return read(HEADER, "s | 1 | 007 | x", "s | 0 | 7 | y", "s | 1 | NA | z")


@pytest.fixture
def add(log, write):
    return lambda *lines, **options: read_kc_models(write(*lines, name="Mine.csv"), log.steps, **options)


@pytest.mark.parametrize(
    "lines",
    [
        ["item,a,b,unused", "007,1,0,0", "7,1,1,0", "NA,0,0,0"],
        ["Item skill mapping", "", " ITEM ;a;b;", "007;TRUE;false;", ";;;", "7;1,0;1;"],
        ["My Q matrix", "code,a,b", "007,x,", "7,X,x"],
        [",item,a,b", "0,007,1.0,0.0", "7,7,1.0,1.0"],
        ['"","a","b"', '"007",1,0', '"7",1,1'],
        ["a,b,Question", "1,0,007", "1,1,7"],
        ["item,skill", "007,a", "7,b", "7,a", "7,a"],
        ["code,topic", "007,a", "7,b", "7,a"],
        ["item,skill,Remarks", "007,a,checked", "7,b,", "7,a,"],
        ["item,a,b,notes", "007,1.0e+00,0.0e+00,checked", "7,1,1,"],
        ["item,KC,KC", "007,a,", "7,b,a"],
        ["item,skill,value", "007,a,1", "007,b,0", "7,a,1", "7,b,1"],
        ["item,Mine", "007,a", "7,a~~b"],
        ["item,skill", "007 / x,a", "7_y,a", "y,b"],
        ["Step Name,KC (Mine)", "x,a", "y,a~~b"],
    ],
)
def test_each_kind_gives_the_same_model(add, lines):
    (model,) = add(*lines).models
    assert (model.name, sets(model)) == ("Mine", MODEL)


def test_a_kc_may_be_named_like_another_column(add):
    (model,) = add("item,index,task,a", "007,1,0,0", "7,0,1,0", "NA,0,0,1").models
    assert sets(model) == [("index",), ("task",), ("a",)]
    assert sets(add("code,topic", "007,a", "7,step").models[0]) == [("a",), ("step",), ()]


def test_a_column_for_each_model(add):
    added = add("item,coarse,fine", "007,all,007", "7,all,7.0", "NA,,null")
    assert {model.name: sets(model) for model in added.models} == {
        "coarse": [("all",), ("all",), ()],
        "fine": [("007",), ("7.0",), ("null",)],
    }


@pytest.mark.parametrize(
    ("lines", "kind", "expected"),
    [
        (["item,a", "007,1", "7,0"], "q-matrix", [("a",), (), ()]),
        (["item,a", "007,1", "7,0"], "columns", [("1",), ("0",), ()]),
        (["item,text,a,b", "007,Add them,1,0", "7,Halve it,1,1"], "q-matrix", MODEL),
        (["item,kc1,kc2", "007,a,", "7,b,a"], "pairs", MODEL),
    ],
)
def test_an_ambiguous_file_names_the_choices(add, lines, kind, expected):
    with pytest.raises(AmbiguousKindError, match=f"“{kind}”"):
        add(*lines)
    assert sets(add(*lines, kind=kind).models[0]) == expected


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (["item,a,b", "007,1,0", "7,1,2"], {}, "line 3 has “2” under “b”"),
        (["item,a,b", "007,1,0", "7,1,0.5"], {"kind": "q-matrix"}, "line 3, column “b”: “0.5” is not 0 or 1"),
        (["a,b", "1,0", "1,1", "0,1"], {}, "No column names the items"),
        (["student,item,correct", "s,7,1"], {}, "looks like a log"),
        (["item,a,b", "7,1,1"], {"limits": Limits(kcs_per_step=1)}, "line 2: A step has 2 KCs"),
        (["item,kc", "7,a", "y,b"], {"limits": Limits(kcs_per_step=1)}, "A step has 2 KCs"),
        (["item,a,b", "7,1,1"], {"kind": "matrix"}, "Choose from datashop, q-matrix"),
    ],
)
def test_bad_files(add, lines, options, message):
    with pytest.raises(InputError, match=message):
        add(*lines, **options)


def test_an_item_covers_its_problem_but_a_shared_step_name_is_no_item(read, write):
    log = read(HEADER, "s | 1 | p | x", "s | 1 | p | y", "s | 1 | q | x")
    added = read_kc_models(write("item,skill", "p,a", "x,b"), log.steps)
    assert sets(added.models[0]) == [("a",), ("a",), ()]
    assert steps_without_kc(added.models[0], log).tolist() == [2]
    assert [(row.line, row.text) for row in added.unmatched_rows] == [(3, "x")]


def test_the_headings_of_a_second_file_are_left_out_and_reported(add):
    added = add("item,skill", "007,a", "item,skill", "7,a~~b")
    assert sets(added.models[0]) == MODEL
    assert "Left out 1 repeat of the line of headings." in added.report.notes


def test_unmatched_rows_are_counted_and_the_first_are_listed(add):
    added = add("item,skill", "7,a", "", '7.0,"two', 'lines"', *(f"lost{n},a" for n in range(1200)))
    assert (added.unmatched_count, len(added.unmatched_rows)) == (1201, 1000)
    assert [(row.line, row.text) for row in added.unmatched_rows[:2]] == [(4, "7.0"), (6, "lost0")]


def test_supplied_ids_are_kept_for_a_later_file(log, write):
    names = "Step ID | Problem Name | Step Name | KC (m)"
    first = write(names, "id1 | 007 | x | a", "1E+31 | 7 | y | a", "1E+31 | NA | z | a")
    assert read_kc_models(first, log.steps).step_ids == ("id1", None, None)
    later = add_kc_models(add_kc_models(log, first), write("Step ID | KC (later)", "ID1 | b"))
    assert sets(later.kc_models["later"]) == [("b",), (), ()]


def test_only_a_computed_id_gives_way(log):
    steps = with_step_ids(log.steps, ["kept", datashop_step_ids(log.steps)[1], None])
    assert with_step_ids(steps, ["a", "b", "c"])["step_id"].to_pylist() == ["kept", "b", "c"]


def test_a_step_takes_its_commonest_set(read):
    rows = ["x | b", "x | b", "x | a", "x | .", "x | .", "x | .", "y | d", "y | c", "z | ."]
    log = read(f"{HEADER} | KC (m)", *(f"s{n} | 1 | p | {row}" for n, row in enumerate(rows)))
    model, changed = by_step(log.kc_models["m"], log)
    assert (sets(model), model.kcs, changed) == ([("b",), ("c",), ()], ("b", "c"), 5)
    assert steps_without_kc(log.kc_models["m"], log).tolist() == [2]


def test_models_are_copied_to_the_steps_that_match(log, read):
    rows = ["007 | x | a | i1", "7 | y | a~~b | i2", "gone | x | c | i3"]
    source = read(f"{HEADER} | KC (m) | Step ID", *(f"s | 1 | {row}" for row in rows))
    copied = copy_kc_models(source, [source.kc_models["m"]], log.steps, taken=["m"], name="Week 1")
    assert (copied.matched, sets(copied.models[0])) == ({"m-2": 2}, MODEL)
    assert (copied.step_ids, [row.text for row in copied.unmatched_rows]) == (
        ("i1", "i2", None),
        ["gone / x"],
    )
    with pytest.raises(InputError, match="Week 1: No step matches"):
        copy_kc_models(source, source.kc_models.values(), read(HEADER, "s | 1 | p | q").steps, name="Week 1")


@pytest.mark.parametrize(
    ("log_file", "kc_file", "models"),
    [
        ("fractions/responses.csv", "fractions/q-matrix.csv", ["q-matrix"]),
        ("geography/answers.csv.gz", "geography/concepts.csv", ["level 1", "level 2"]),
    ],
)
def test_real_files_cover_every_item(real_data, log_file, kc_file, models):
    log = add_kc_models(read_log(real_data / log_file), real_data / kc_file)
    for name in models:
        assert not len(steps_without_kc(log.kc_models[name], log))
    assert np.isfinite(evaluate(log, log.kc_models[models[0]]).aic)


def test_a_copy_cannot_join_more_kcs_on_a_step_than_the_limit(read):
    rows = ["s | 1 | p | x | Unit 1 | a~~b", "s | 1 | p | x | Unit 2 | c"]
    source, flat = read(f"{HEADER} | Problem Hierarchy | KC (m)", *rows), read(HEADER, "s | 1 | p | x")
    arguments = source, [source.kc_models["m"]], flat.steps
    assert sets(copy_kc_models(*arguments, name="Week 1").models[0]) == [("a", "b", "c")]
    with pytest.raises(InputError, match="3 KCs in “m”, more than the limit of 2"):
        copy_kc_models(*arguments, name="Week 1", limits=Limits(kcs_per_step=2))
