from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
import pytest

from studentmodels import InputError, append_log, evaluate_models, read_log
from studentmodels.data.kc_model import NestedPredictions
from studentmodels.simulation import demo_log
from studentmodels.versions.appending import needs_overlap, new_rows

OVERLAPPING, ADJOINING = [(0, 0.45), (0.3, 0.75), (0.6, 1)], [(0, 0.37), (0.37, 0.71), (0.71, 1)]
STUDENT, VIEW = "Anon Student Id", "Problem View"


def transactions(seed):
    """Students return to problems, and to steps within a visit. KCs vary with the student in one model."""
    random, lines = np.random.default_rng(seed), []
    for student in range(6):
        now, views, problem = int(random.integers(100)), {}, 0
        for _ in range(10):
            problem = (problem + int(random.integers(1, 4))) % 4
            views[problem], start = views.get(problem, 0) + 1, now + 1
            for step in random.integers(3, size=random.integers(1, 6)):
                now += int(random.integers(2, 30))
                outcome = random.choice(["CORRECT", "INCORRECT", "HINT"])
                kcs = f"k{step}~~p{problem}", ["a", "b", "a~~c"][(student + step) % 3]
                lines.append(
                    (f"s{student}", "U", f"p{problem}", views[problem], f"x{step}", start, now, outcome, *kcs)
                )
    headings = [
        STUDENT,
        "Level (Unit)",
        "Problem Name",
        VIEW,
        "Step Name",
        "Problem Start Time",
        "Time",
        "Outcome",
    ]
    table = pd.DataFrame(lines, columns=[*headings, "KC (Fixed)", "KC (Varying)"])
    for heading in ("Problem Start Time", "Time"):
        table[heading] = pd.to_datetime(table[heading] + 1_700_000_000, unit="s")
    return table


def answers(seed, size=150):
    """Students' rows are mixed, ids are out of the file's order, and many times are tied."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "student": random.choice(list("ecadb"), size),
            "item": random.choice([f"q{item}" for item in range(30)], size),
            "correct": random.integers(2, size=size),
            "time": pd.to_datetime(1_700_000_000 + np.arange(size) // 3, unit="s"),
            "attempt_id": 7 * random.permutation(size),
            "kc": random.choice(["add", "take", "add~~carry"], size),
        }
    ).drop_duplicates(["student", "item", "time"])


def read(table):
    return read_log(table, mapping={"same_item": "practice"} if "item" in table else None)


def parts(table, cuts, by=None):
    place = (table[by].rank(method="min").to_numpy() - 1 if by else np.arange(len(table))) / len(table)
    return [read(table[(start <= place) & (place < end)]) for start, end in cuts]


def kcs_of_rows(log, name):
    model = log.kc_models[name]
    return [[*model.set_names(), ()][each] for each in model.row_sets(log.column("step"))]


def assert_same(log, whole, but=()):
    assert (log.students, log.steps) == (whole.students, whole.steps)
    assert log.rows.drop_columns(but).to_pydict() == whole.rows.drop_columns(but).to_pydict()
    assert log.rows.schema == whole.rows.schema
    assert log.kc_models.keys() == whole.kc_models.keys()
    for name, model in whole.kc_models.items():
        assert (log.kc_models[name].kcs, log.kc_models[name].by_step) == (model.kcs, model.by_step)
        assert np.array_equal(log.kc_models[name].assigned, model.assigned)


@pytest.mark.parametrize("by", [None, "Time"])
@pytest.mark.parametrize("without", [[], [VIEW], [VIEW, "Problem Start Time"]])
@pytest.mark.parametrize("seed", range(2))
def test_parts_of_transactions_give_the_whole_log(seed, without, by):
    table = transactions(seed).drop(columns=without)
    whole, overlapping = read(table), parts(table, OVERLAPPING, by)
    joined = reduce(append_log, overlapping)
    assert_same(joined, whole, but=["duration"])
    # With no start time, a file cannot time its first row. If that outlasts the file before, neither can.
    durations = joined.column("duration"), whole.column("duration")
    lost = np.isnan(durations[0]) & ~np.isnan(durations[1])
    assert lost.sum() <= ("Problem Start Time" in without)
    np.testing.assert_array_equal(*(each[~lost] for each in durations))
    assert_same(append_log(whole, overlapping[1]), whole)
    adjoining = parts(table, ADJOINING, by)
    assert_same(reduce(append_log, adjoining), whole, but=["start_time", "duration", "first_duration"])
    assert new_rows(adjoining[0], whole).sum() == len(whole.rows) - len(adjoining[0].rows)


@pytest.mark.parametrize("without", [[], [VIEW]])
def test_parts_may_come_in_any_order(without):
    table = transactions(2).drop(columns=without)
    first, second, third = parts(table, OVERLAPPING, "Time")
    assert_same(reduce(append_log, [third, second, first]), read(table), but=["file_order"])


@pytest.mark.parametrize("cuts", [OVERLAPPING, ADJOINING, [(0, 0.5), (0, 1)]])
@pytest.mark.parametrize("stamps", ["time", "ids", "both", "text ids", "long ids"])
@pytest.mark.parametrize("seed", range(2))
def test_parts_of_an_answer_log_give_the_whole_log(seed, stamps, cuts):
    table = answers(seed).drop(columns={"time": ["attempt_id"], "both": []}.get(stamps, ["time"]))
    if prefix := {"text ids": "id-", "long ids": "9" * 20}.get(stamps):
        table["attempt_id"] = prefix + table["attempt_id"].astype(str)
    logs = parts(table, cuts)
    assert not needs_overlap(logs[0].rows.column_names)
    assert_same(reduce(append_log, logs), read(table))


@pytest.mark.parametrize(
    ("overlap", "cuts"),
    [("none", ADJOINING), ("repeated", OVERLAPPING), ("repeated", [(0, 0.5), (0, 1), (0.2, 0.6)])],
)
def test_without_times_or_ids_the_overlap_must_be_given(overlap, cuts):
    table = answers(0).drop(columns=["time", "attempt_id"])
    logs = parts(table, cuts)
    assert needs_overlap(logs[0].rows.column_names)
    with pytest.raises(InputError, match="Set overlap"):
        append_log(*logs[:2])
    joined = reduce(lambda log, more: append_log(log, more, overlap=overlap), logs)
    assert_same(joined, read(table))
    assert np.array_equal(new_rows(logs[0], joined), joined.column("file_order") >= len(logs[0].rows))


@pytest.mark.parametrize("without", [[], ["time"]])
def test_ids_that_start_again_in_each_file_are_not_trusted(without):
    table = answers(0).drop(columns=without)
    first, second = (read(each.assign(attempt_id=range(len(each)))) for each in (table[:90], table[60:]))
    if without:
        with pytest.raises(InputError, match="ids for other attempts"):
            append_log(first, second)
    joined = append_log(first, second, overlap="repeated")
    whole = read(table.drop(columns="attempt_id"))
    assert_same(replace(joined, rows=joined.rows.drop_columns("order")), whole)


def steps(*rows, hierarchy="Unit A", **columns):
    """Each row is a student, a step and a minute."""
    student, step, minute = zip(*rows, strict=True)
    times = pd.to_datetime(1_700_000_000 + 60 * np.array(minute), unit="s")
    table = {STUDENT: student, "Problem Hierarchy": hierarchy, "Problem Name": "p", "Step Name": step}
    table |= {"First Transaction Time": times, "First Attempt": "correct"}
    headings = {"ids": "Step ID", "outcome": "First Attempt", "hints": "Hints", "group": "Class"}
    return read_log(
        pd.DataFrame(table | {headings.get(key, f"KC ({key})"): each for key, each in columns.items()})
    )


def test_a_repeated_row_has_the_later_values_and_the_columns_of_both():
    earlier = steps(("s", "a", 1), ("s", "b", 2), hints=[1, 2])
    later = steps(("s", "b", 2), ("s", "c", 3), outcome="incorrect", group="7b")
    joined = append_log(earlier, later)
    assert joined.rows.select(["outcome", "hints", "class"]).to_pydict() == {
        "outcome": [1, 0, 0],
        "hints": [1, 2, None],
        "class": [None, "7b", "7b"],
    }
    assert joined.report.notes == (
        "Added 1 new row, and counted 1 repeated row once.",
        "The file changed the outcome of 1 earlier row.",
    )


@pytest.mark.parametrize(("mode", "kept"), [("add", slice(None)), ("replace", slice(1, None))])
def test_kc_models_and_step_ids_carry_over_by_name(mode, kept):
    earlier = steps(
        ("s", "a", 1), ("s", "b", 2), ("s", "c", 3), Both=["1", "2", "3"], Old="o", ids=["A", "B", "C"]
    )
    nested = NestedPredictions(np.zeros(3), 3, 0, "")
    found = replace(earlier.kc_models["Old"], found_by_search=True, nested=nested)
    earlier = replace(earlier, kc_models={**earlier.kc_models, "Old": found})
    later = steps(
        ("s", "b", 2),
        ("t", "c", 4),
        ("t", "d", 5),
        Both=["two", "", "4"],
        New="n",
        hierarchy="Unit A, Part 1",
    )
    joined = append_log(earlier, later, mode=mode)
    of_steps = {
        name: [
            kcs for _, kcs in sorted({*zip(joined.column("step"), kcs_of_rows(joined, name), strict=True)})
        ]
        for name in joined.kc_models
    }
    assert of_steps["Both"] == [("1",), ("two",), ("3",), ("4",)][kept]
    assert of_steps["Old"] == [("o",), ("o",), ("o",), ()][kept]
    assert of_steps["New"] == [(), ("n",), ("n",), ("n",)][kept]
    assert len(set(of_steps["Unique-step"])) == len(joined.steps)
    assert joined.steps["step_id"].to_pylist() == ["A", "B", "C", None][kept]
    assert (joined.kc_models["Old"].found_by_search, joined.kc_models["Old"].nested) == (True, None)


def test_replacing_keeps_the_kcs_of_rows_and_counts_what_is_gone():
    earlier = steps(
        ("s", "a", 1),
        ("t", "a", 2),
        ("u", "a", 3),
        ("u", "b", 4),
        Varying=["x", "y", "y", "z"],
        Gone=["", "", "", "g"],
    )
    later = steps(("s", "a", 1), ("t", "a", 2), ("v", "a", 5))
    replaced = append_log(earlier, later, mode="replace")
    assert replaced.rows == later.rows
    assert kcs_of_rows(replaced, "Varying") == [("x",), ("y",), ("y",)]
    assert replaced.report.notes == (
        "Replaced the earlier rows: 1 new row, 2 repeated and 2 gone.",
        "Skipped the KC model “Gone”, since none of its steps is left.",
    )
    assert new_rows(earlier, replaced).tolist() == [False, False, True]


def test_unique_steps_that_each_export_numbers_afresh_are_built_again():
    earlier, later = (steps(("s", step, at), **{"Unique-step": "KC1"}) for at, step in enumerate("ab"))
    assert len(append_log(earlier, later).kc_models["Unique-step"].kcs) == 2


def test_an_unrelated_file_is_noted_and_bad_arguments_are_refused():
    earlier, later = steps(("s", "a", 1)), steps(("t", "b", 2))
    assert "no student and no step" in append_log(earlier, later).report.notes[-1]
    for arguments in ({"mode": "merge"}, {"overlap": "some"}):
        with pytest.raises(InputError, match="must be"):
            append_log(earlier, later, **arguments)


def drill(seed=0, success=0.6, size=600):
    """Five students meet twenty items again and again, over three days."""
    random = np.random.default_rng(seed)
    ticks = 1_700_000_000_000 + np.cumsum(random.integers(60_000, 800_000, size))
    return pd.DataFrame(
        {
            "student": random.choice(list("abcde"), size),
            "item": random.choice([f"q{item}" for item in range(20)], size),
            "correct": (random.random(size) < success).astype(int),
            "time": pd.to_datetime(ticks, unit="ms"),
        }
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda time: time + pd.Timedelta("1h"),
        lambda time: time - pd.Timedelta("330min"),
        lambda time: time.dt.round("s"),
        lambda time: time.dt.floor("min"),
        lambda time: time.dt.floor("D"),
    ],
    ids=["summer time", "another zone", "whole seconds", "no seconds", "dates alone"],
)
def test_rows_that_recur_at_other_times_never_count_twice_unasked(change):
    table = drill()
    retimed = table.assign(time=change(table["time"]))
    earlier, later = read_log(table[:400]), read_log(retimed[200:])
    with pytest.raises(InputError, match="would count twice"):
        append_log(earlier, later)
    assert len(append_log(earlier, later, overlap="none").rows) == 800
    for joined in (
        append_log(earlier, later, overlap="repeated"),
        append_log(earlier, read_log(retimed), mode="replace"),
    ):
        assert (len(joined.rows), new_rows(earlier, joined).sum()) == (600, 200)


@pytest.mark.parametrize("success", [0.05, 0.6, 0.97])
def test_more_practice_on_the_same_day_is_not_taken_for_a_copy(success):
    for seed in range(5):
        table = drill(seed, success)
        assert len(append_log(read_log(table[:300]), read_log(table[300:])).rows) == 600


@pytest.mark.parametrize(
    ("later", "mode", "note"),
    [
        (("S", "a", 2), "add", "Every student"),
        (("s", "A", 2), "add", "Every step"),
        (("s", "a", 2), "replace", "Most earlier rows"),
    ],
)
def test_signs_of_a_wrong_file_are_noted(later, mode, note):
    assert append_log(steps(("s", "a", 1)), steps(later), mode=mode).report.notes[-1].startswith(note)


def test_the_demos_second_week_follows_its_first():
    first, second = demo_log(), demo_log(week=2)
    joined = append_log(first, second)
    assert second.column("time").min() > first.column("time").max()
    assert (len(joined.students) - len(first.students), len(joined.steps) - len(first.steps)) == (12, 6)
    assert new_rows(first, joined).sum() == len(second.rows)
    assert not joined.rows.select(["student", "step", "view"]).to_pandas().duplicated().any()
    is_old = ~new_rows(first, joined)
    assert np.array(kcs_of_rows(joined, "Mislabelled"))[is_old].tolist() == [
        list(each) for each in kcs_of_rows(first, "Mislabelled")
    ]


@pytest.mark.parametrize(
    ("name", "by"), [("student-steps", None), ("student-steps", "Step End Time"), ("transactions", "Time")]
)
def test_geometry_in_three_parts_gives_the_whole_board(real_data, name, by):
    table = pd.read_csv(real_data / f"geometry/{name}.txt.gz", sep="\t", dtype=str, keep_default_na=False)
    models = ["Original", "Unique-step"]
    table = table[[each for each in table if not each.startswith("KC") or each[4:-1] in models]]
    joined, whole = reduce(append_log, parts(table, OVERLAPPING, by)), read(table)
    assert_same(joined, whole)
    boards = [
        pd.DataFrame(evaluate_models(log, models))[["name", "aic", "rmse_item"]] for log in (joined, whole)
    ]
    assert boards[0].equals(boards[1])
    cumulative = [*parts(table, [(0, 0.45), (0, 0.75)], by), whole]
    assert_same(reduce(lambda log, more: append_log(log, more, mode="replace"), cumulative), whole)
