"""What readers below editor get of an Elo study's histograms and speed model."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from django.template.loader import render_to_string

from evaluation.elo.figures import study_context
from evaluation.elo.withholding import shown_summary
from studentmodels import read_log
from studentmodels.elo import EloSettings, elo_study

VIEWER = SimpleNamespace(can_edit=False, fewest_students=10)
PARTS = ("tree", "beside_afm", "speed", "times", "answers_per_student", "runs_of_skips")


def shown(name, part):
    return shown_summary(dict.fromkeys(PARTS) | {name: part, "report": {"median_seconds": None}}, VIEWER)[
        name
    ]


def times(*bars, slower=0, outside=0):
    """A bar is its students, those who skipped, and those who were wrong otherwise."""
    fields = ("students", "students_skipping", "students_wrong_otherwise")
    return {
        "histogram": [
            dict(zip(fields, bar, strict=True)) | {"correct": 1, "incorrect": 1, "skips": bar[1]}
            for bar in bars
        ],
        "slower": slower,
        "students_slower": slower,
        "students_skipping_outside": outside,
    }


@pytest.mark.parametrize("name", ["answers_per_student", "runs_of_skips"])
@pytest.mark.parametrize(
    ("students", "kept"),
    [
        ([30, 0, 10], [30, 10]),
        ([30, 12, 9], [30]),
        ([30, 12, 6, 6], [30]),
        ([30, 1], []),
        ([9], []),
        ([], []),
    ],
)
def test_a_rare_bar_goes_with_the_next_smallest(name, students, kept):
    assert shown(name, [{"students": each} for each in students]) == [{"students": each} for each in kept]


@pytest.mark.parametrize(
    ("slower", "bars", "beyond"), [(0, [30, 20], None), (3, [30, None], None), (10, [30, 20], 10)]
)
def test_a_few_slower_answers_cannot_be_had_by_subtraction(slower, bars, beyond):
    found = shown("times", times((30, 0, 0), (20, 0, 0), slower=slower))
    assert ([bar["students"] for bar in found["histogram"]], found["slower"]) == (bars, beyond)


@pytest.mark.parametrize(
    ("last", "outside", "skips"),
    [
        ((40, 10, 10), 0, [20, 15, 10]),
        ((40, 10, 10), 2, [20, 15, None]),
        ((40, 3, 10), 0, [20, None, None]),
        ((40, 3, 10), 10, [20, 15, None]),
        ((40, 12, 2), 0, [20, 15, None]),
    ],
)
def test_a_bar_is_split_into_skips_only_if_both_parts_have_enough_students(last, outside, skips):
    found = shown("times", times((50, 20, 0), (50, 15, 30), last, outside=outside))
    assert [bar["skips"] for bar in found["histogram"]] == skips
    assert [bar["students_skipping"] for bar in found["histogram"]] == skips
    assert found["students_skipping_outside"] is None


def test_bars_stored_without_their_students_are_withheld():
    found = shown("times", {"histogram": [{"correct": 50, "incorrect": 50}], "slower": 20})
    assert not any([*found["histogram"][0].values(), found["slower"]])


def test_the_speed_model_needs_ten_students_with_a_time():
    assert [shown("speed", {"students": students}) for students in (9, 10)] == [None, {"students": 10}]


@pytest.mark.parametrize(("timed", "median", "untimed"), [(3, None, None), (10, 7.25, 200), (27, 7.25, None)])
def test_times_need_enough_students_who_have_them_or_lack_them(timed, median, untimed):
    student, item = np.divmod(np.arange(300), 10)
    correct, seconds = np.random.default_rng(0).integers(2, size=300), np.where(student < timed, 7.25, np.nan)
    log = read_log(pd.DataFrame({"student": student, "item": item, "correct": correct, "duration": seconds}))
    whole = elo_study(log, EloSettings(protocol="online")).summary
    found = shown_summary(whole, VIEWER)
    assert whole["report"]["median_seconds"] == 7.25
    assert (found["report"]["median_seconds"], found["settings"]["fast_seconds"]) == (median, median)
    assert (bool(found["times"]), found["report"]["missing_times"]) == (bool(median), untimed)
    page = render_to_string("elo/overview.html", study_context(found, "-auc"))
    assert ("7.25" in page, "Too few students have response times" in page) == (bool(median), not median)
    assert "Every answer has a time" not in page
