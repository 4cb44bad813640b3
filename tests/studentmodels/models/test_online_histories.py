"""Best-LR, DAS3H and the boosted trees, saved and then given one answer at a time."""

from dataclasses import replace
from functools import cache
from io import BytesIO

import numpy as np
import pandas as pd
import pytest

from studentmodels import InputError, fit_model, load_model, read_log
from studentmodels.conformance import check_online
from studentmodels.fitting.design import build_design
from studentmodels.models import student_model
from studentmodels.takeaway.file import to_bytes

pytestmark = pytest.mark.filterwarnings("error")

HOUR, START = 3600, 1_600_000_000
NAMES = ["best_lr", "das3h", "boosted"]


@cache
def full_log():
    """It has a hierarchy and every optional column, with blanks. Its gaps fall on the windows' edges."""
    random, rows = np.random.default_rng(0), 1200
    student, step = np.arange(rows) // 60, random.integers(96, size=rows)
    seconds = START + 0.001 * student + HOUR * random.choice([0, 0.25, 1, 24, 168], rows).cumsum()
    right = random.random(rows) < 0.2 + 0.3 * (student % 2) + 0.1 * (step % 4)
    kinds = step + (random.random(rows) < 0.1)  # So that KCs vary within a step.

    def with_blanks(values):
        return pd.Series(values).mask(random.random(rows) < 0.1)

    log = read_log(
        pd.DataFrame(
            {
                "Anon Student Id": student,
                "Problem Hierarchy": [f"Unit {each // 48}, Section {each // 24}" for each in step],
                "Problem Name": [f"{each // 12}{each // 6 % 2}{each // 2 % 3}" for each in step],
                "Problem View": np.arange(rows) + 1,
                "Step Name": step % 2,
                "First Attempt": np.where(right, "correct", random.choice(["incorrect", "hint"], rows)),
                "Step Start Time": with_blanks(pd.to_datetime(seconds - 1000, unit="s").round("ms")),
                "Step End Time": with_blanks(pd.to_datetime(seconds, unit="s").round("ms")),
                "Step Duration (sec)": with_blanks(random.exponential(200, rows).round(3)),
                "Incorrects": with_blanks(~right * random.integers(3, size=rows)),
                "Hints": with_blanks(~right * random.integers(3, size=rows)),
                "Skipped": (~right & (random.random(rows) < 0.1)) * 1,
                "KC (Skills)": [
                    "~~".join(f"k{(each + at) % 7}" for at in range(1 + each % 3)) for each in kinds
                ],
            }
        )
    )
    assert {"time", "start_time", "duration", "incorrects", "hints", "skipped"} <= {*log.rows.column_names}
    return log


@cache
def model_named(name):
    return fit_model(full_log(), "Skills", statistical_model=name)


@pytest.mark.parametrize(
    ("name", "kc_model", "dropped"),
    [
        *((name, "Skills", []) for name in NAMES),
        ("boosted", "Skills", ["duration", "start_time"]),
        ("boosted", None, ["time", "hints"]),
    ],
)
def test_answers_one_at_a_time_give_the_batch_predictions(name, kc_model, dropped):
    log = replace(full_log(), rows=full_log().rows.drop_columns(dropped))
    check_online(student_model(name), build_design(log, kc_model and log.kc_model(kc_model)))


@pytest.mark.parametrize("name", NAMES)
def test_asking_about_other_steps_and_times_changes_nothing(name):
    model = model_named(name)
    asked, left_alone, steps = model.new_student(), model.new_student(), list(model.steps)
    for at in range(40):
        step, now = steps[at % 7], START + at * HOUR / 3
        for other in steps[at % 5 : 12 : 3]:
            asked.predict(other, now + 1000 * HOUR, start_time=now + 999 * HOUR)
        for student in (asked, left_alone):
            student.observe(step, at % 3 > 0, now)
    assert asked.mastery(time=now + 1) == left_alone.mastery(time=now + 1) != model.new_student().mastery()


def test_das3h_forgets_by_the_time_of_the_prediction():
    model = model_named("das3h")
    student, step = model.new_student(), next(iter(model.steps))
    student.observe(step, True, START)
    untimed, within, beyond = (student.predict(step, time) for time in (None, START + HOUR - 1, START + HOUR))
    assert untimed == within != beyond


def test_best_lr_takes_no_unknown_step_for_a_repeat():
    model = model_named("best_lr")
    after_unknown, after_known = model.new_student(), model.new_student()
    after_unknown.observe("new", True, kcs="k0")
    after_known.observe(next(iter(model.steps)), True, kcs="k0")
    assert after_unknown.predict("newer", kcs="k0") == after_known.predict("newer", kcs="k0")


def test_the_boosted_file_has_nothing_of_its_students():
    tables = model_named("boosted")._contents.tables
    assert not any(len(tables[name]["inner_fold"]) for name in ("inner_folds", "inner_steps"))
    assert {*tables["links"]["inner_fold"], *tables["other_steps"]["inner_fold"]} == {-1}


def load_with(name, table, change):
    """Through a file whose checksum is right, so that only the model's own checks can refuse it."""
    contents = model_named(name)._contents
    tables = {**contents.tables, table: change(dict(contents.tables[table]))}
    return load_model(BytesIO(to_bytes(replace(contents, tables=tables))))


@pytest.mark.parametrize(
    ("name", "table", "column", "value", "fault"),
    [
        ("best_lr", "overall", "intercept", np.nan, "missing or infinite"),
        ("das3h", "kcs", "hour_success_slope", np.inf, "missing or infinite"),
        ("boosted", "trees", "left", 10**6, "“left”"),
        ("boosted", "trees", "right", -1, "“right”"),
        ("boosted", "trees", "left", 1.5, "“left”"),
        ("boosted", "trees", "left", 1, "do not form trees"),
        ("boosted", "trees", "depth", 2**31 - 1, "“depth”"),
        ("boosted", "trees", "depth", 1, "do not form trees"),
        ("boosted", "trees", "feature", 2**32, "“feature”"),
        ("boosted", "trees", "value", np.nan, "“value”"),
        ("boosted", "regression", "weight", np.inf, "“weight”"),
        ("boosted", "steps", "easiness", 1e300, "“easiness”"),
        ("boosted", "steps", "number", 0, "one number"),
        ("boosted", "links", "slope", np.nan, "“slope”"),
        ("boosted", "other_steps", "inner_fold", 3, "“other_steps”"),
        ("boosted", "overall", "uses_overall", False, "lacks a scope"),
        ("boosted", "overall", "uses_hints", False, "“regression” must have"),
        ("boosted", "overall", "share_of_trees", 2.0, "out of range"),
    ],
)
def test_a_value_that_no_fit_gives_is_refused(name, table, column, value, fault):
    with pytest.raises(InputError, match=f"damaged.*{fault}"):
        load_with(name, table, lambda old: old | {column: np.full(len(old[column]), value)})


@pytest.mark.parametrize("rows", [[], [0, 0]])
@pytest.mark.parametrize(
    ("name", "table"),
    [("best_lr", "overall"), *(("boosted", each) for each in ("overall", "other_steps", "regression"))],
)
def test_a_table_of_the_wrong_length_is_refused(name, table, rows):
    with pytest.raises(InputError, match=f"damaged: “{table}” must have"):
        load_with(name, table, lambda old: {column: values[rows] for column, values in old.items()})
