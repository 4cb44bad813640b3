"""Withheld curves and values, against counts made row by row."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from studentmodels.curves import CurveSet, Thresholds, steps_at_point
from studentmodels.curves.entries import entries_of
from studentmodels.curves.withholding import without_small_groups
from studentmodels.data.small_groups import showable_parts
from studentmodels.runs.full_fit import fit_afm
from studentmodels.runs.values import model_values
from studentmodels.simulation import simulate_log

FEWEST = 10


@pytest.fixture(params=range(4))
def fitted(request):
    log = simulate_log(students=60, steps=90, kcs=45, rows=1400, seed=request.param).log
    chance = np.random.default_rng(request.param)
    classes = chance.choice(["a", "b", "c"], len(log.students), p=[0.5, 0.4, 0.1])[log.column("student")]
    seconds = np.where(chance.random(len(log.rows)) < 0.7, chance.random(len(log.rows)) * 60, np.nan)
    rows = log.rows.drop_columns([name for name in ("class", "duration") if name in log.rows.column_names])
    rows = rows.append_column("class", pa.array(classes).dictionary_encode())
    log = replace(log, rows=rows.append_column("duration", pa.array(seconds)))
    return fit_afm(log, log.kc_model("True"))[0]


def frame_of(fitted):
    entries = entries_of(fitted)
    names, group = entries.groups("class")
    columns = {name: entries.column(name) for name in ("student", "step", "duration")}
    kcs, groups = np.array(fitted.model.kcs)[entries.kc], np.array(names)[group]
    return pd.DataFrame(
        columns | {"error": entries.errors(), "kc": kcs, "opportunity": entries.earlier + 1, "group": groups}
    )


def is_safe(students):
    return students == 0 or students >= FEWEST


@pytest.mark.parametrize("measure", ["duration", "correct_duration"])
def test_a_shown_point_is_the_usual_one_and_leaves_no_small_remainder(fitted, measure):
    frame, hidden, parts = frame_of(fitted), 0, 0
    options = {"measure": measure, "split": "class", "thresholds": Thresholds(min_students=1)}
    whole, shown = CurveSet(fitted, **options), CurveSet(fitted, fewest_students=FEWEST, **options)
    for kc in whole.find():
        usual, curve = whole.curve(kc), shown.curve(kc)
        enough = [point for point in usual.points if point.students >= FEWEST]
        assert [point.error_rate for point in curve.points] == [point.error_rate for point in enough]
        hidden += len(usual.points) - len(enough)
        for point, before in zip(curve.points, enough, strict=True):
            here = frame[(frame["kc"] == curve.kc) & (frame["opportunity"] == point.opportunity)]
            timed = here.dropna()
            measured = timed if measure == "duration" else timed[~timed["error"]]
            has_mean = len(measured) >= FEWEST and is_safe(len(timed) - len(measured))
            assert point.mean == (before.mean if has_mean else None)
            own = {g.name: p for g in curve.groups for p in g.points if p.opportunity == point.opportunity}
            parts += len(own)
            for behind, listed in (
                (here, list(own)),
                (measured, [g for g in own if own[g].mean is not None]),
            ):
                assert all((behind["group"] == name).sum() >= FEWEST for name in listed)
                assert not listed or is_safe((~behind["group"].isin(listed)).sum())
    assert hidden
    assert parts
    assert set(shown.find()) == {kc for kc in whole.find() if shown.curve(kc).points}


def test_the_overall_curve_and_the_steps_reveal_nothing_hidden(fitted):
    curves = CurveSet(fitted, fewest_students=FEWEST, measure="duration")
    points = [(curve.kc, point) for curve in map(curves.curve, curves.find()) for point in curve.points]
    for pooled in curves.overall().points:
        parts = [point for _, point in points if point.opportunity == pooled.opportunity]
        assert pooled.observations == sum(point.observations for point in parts)
        assert pooled.measured == sum(point.measured for point in parts)
    listed = 0
    for kc, point in points:
        steps = steps_at_point(fitted, point.opportunity, kc=kc, fewest_students=FEWEST)["observations"]
        assert min(steps.to_pylist(), default=FEWEST) >= FEWEST
        assert is_safe(point.observations - sum(steps.to_pylist()))
        listed += len(steps)
    assert listed


def test_kcs_and_slopes_need_enough_students(fitted):
    frame = frame_of(fitted)
    students = frame.groupby("kc")["student"].nunique()
    again = frame[frame["opportunity"] > 1].groupby("kc")["student"].nunique()
    thin = set(again[again < FEWEST].index)
    values = without_small_groups(model_values(fitted), fitted, FEWEST)
    kcs = values.kcs.set_index("kc")
    assert set(kcs.index) == set(students[students >= FEWEST].index)
    assert set(kcs[kcs["slope_status"] == "withheld"].index) == thin & set(kcs.index) != set()
    assert kcs[kcs.index.isin(thin)][["slope", "slope_se"]].isna().all(axis=None)
    assert values.students.empty
    curves = CurveSet(fitted, fewest_students=FEWEST, max_opportunity=1)
    assert all(curves.curve(fitted.model.kcs.index(kc)).slope is None for kc in thin)


@pytest.mark.parametrize(
    ("students", "shown"),
    [
        ([12, 30], [1, 1]),
        ([12, 30, 0], [1, 1, 0]),
        ([12, 30, 3], [0, 1, 0]),
        ([12, 5, 5], [1, 0, 0]),
        ([3], [0]),
    ],
)
def test_the_smallest_other_part_covers_for_a_hidden_one(students, shown):
    assert showable_parts(np.array(students), np.zeros(len(students), int), FEWEST).tolist() == shown


def test_a_log_with_too_few_students_shows_nothing(fitted):
    options = {"fewest_students": 1000, "measure": "error_duration", "split": "class"}
    curves = CurveSet(fitted, **options)
    assert (curves.find(), curves.overall().points, curves.curve(0).groups) == ([], (), ())
    assert len(steps_at_point(fitted, 1, **options)) == len(steps_at_point(fitted, 999, **options)) == 0
