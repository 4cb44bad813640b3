from datetime import date

import numpy as np
import pandas as pd
import pytest

from studentmodels import InputError, evaluate, read_log
from studentmodels.data.dates import date_range
from studentmodels.data.samples import SampleCounts, count_sample, sample_fields, take_sample
from studentmodels.simulation import simulate_log, write_demo_log


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("samples") / "demo.txt"
    write_demo_log(path)
    table = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False).iloc[:5000]
    varying = np.random.default_rng(0).choice(["a", "b", "a~~c", ""], len(table))
    table = table.assign(**{"First Attempt": table["First Attempt"].mask(table.index % 50 == 7, "study")})
    return table.assign(**{"KC (Varying)": varying, "Class": table["Class"].mask(table.index < 200, "")})


def read(table, folder):
    table.to_csv(folder / "log.txt", sep="\t", index=False)
    return read_log(folder / "log.txt")


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_gives_the_figures_of_a_file_of_its_rows(table, tmp_path, seed):
    rng, log = np.random.default_rng(seed), read(table, tmp_path)
    unit = table["Problem Hierarchy"].str.extract(r"Unit (.*), Section")[0]
    columns = {"student": table["Anon Student Id"], "Level (Unit)": unit, "problem": table["Problem Name"]}
    columns |= {"class": table["Class"], "condition": table["Condition"]}
    keep = {"Level (Unit)": list(rng.choice(unit.unique(), 1 + seed % 2, replace=False))}
    dropped = ["student", "problem", ["class", "condition"][seed // 2]]
    drop = {field: [rng.choice(columns[field].unique())] for field in dropped}
    wanted = unit.isin(keep["Level (Unit)"]) & ~np.any(
        [columns[field].isin(drop[field]) for field in drop], axis=0
    )

    sample, expected = take_sample(log, keep=keep, drop=drop), read(table[wanted], tmp_path)
    graded = table["First Attempt"] != "study"
    counts = count_sample(log, keep=keep, drop=drop)
    assert counts == SampleCounts(
        wanted.sum(), (wanted & graded).sum(), len(expected.students), len(expected.steps)
    )
    assert sample.rows.to_pylist() == expected.rows.to_pylist()
    assert sample.kc_models.keys() == expected.kc_models.keys()
    for name in expected.kc_models:
        assert evaluate(sample, name).as_row() == evaluate(expected, name).as_row()


def test_fields_count_their_rows_and_include_blanks(table, tmp_path):
    log = read(table, tmp_path)
    assert sample_fields(log)["class"] == table["Class"].value_counts().to_dict()
    assert len(take_sample(log, keep={"class": [""]}).rows) == 200


def test_the_report_names_no_student(table, tmp_path):
    student = table["Anon Student Id"][0]
    notes = " ".join(take_sample(read(table, tmp_path), drop={"student": student}).report.notes)
    assert "Left out 1 student" in notes
    assert student not in notes


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"drop": {"student": ["tset"]}}, "no student “tset”"),
        ({"keep": {"teacher": ["a"]}}, "This log has: student, class"),
        ({"keep": {"class": []}}, "No row passes"),
    ],
)
def test_mistakes_are_refused(table, tmp_path, filters, cause):
    with pytest.raises(InputError, match=cause):
        take_sample(read(table, tmp_path), **filters)


def test_dates_include_both_days_and_no_row_without_a_time(table, tmp_path):
    table = table.copy()
    table.loc[::9, [heading for heading in table if heading.endswith("Time")]] = ""
    days, log = table["Step End Time"].str[:10], read(table, tmp_path)
    sample = take_sample(log, dates={"from": "2024-09-18", "until": date(2024, 9, 20)})
    expected = read(table[days.isin(["2024-09-18", "2024-09-20"])], tmp_path)
    assert sample.rows.to_pydict() == expected.rows.to_pydict()
    assert "Kept only the rows from 2024-09-18 up to and including 2024-09-20." in sample.report.notes
    assert count_sample(log, dates={"until": "2024-09-16"}).rows == (days == "2024-09-16").sum()
    assert date_range(log) == {"from": "2024-09-16", "until": days.max()}


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        ({"from": "18/9/2024"}, "not a date"),
        ({"since": "2024-09-18"}, "no “since”"),
        ({"from": "2024-09-18", "until": "2024-09-17"}, "after the last"),
        ({"from": "9999-12-31"}, "No row"),
    ],
)
def test_bad_dates_are_refused(dates, cause):
    with pytest.raises(InputError, match=cause):
        take_sample(simulate_log(rows=500).log, dates=dates)
