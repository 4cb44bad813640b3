import hashlib

import pytest

from studentmodels import InputError, add_kc_models
from studentmodels.reading import read_kc_models, unique_name

NAMES = "Problem Hierarchy | Problem Name | Step Name"


@pytest.fixture
def log(read):
    rows = ["Unit 1, Section a | p | x", "Unit 1, Section a | p | y", "Unit 2 | p | x"]
    return read(f"Anon Student Id | First Attempt | {NAMES}", *(f"s | 1 | {row}" for row in rows))


def test_models_are_matched_by_name_renamed_and_skipped(log, write, kcs_of_rows):
    path = write(
        f"Step ID | {NAMES} | KC (Single-KC) | KC (many) | KC (many) | KC (new KC model name)",
        "?1 | (Unit) 1, (Section) a | p | x | NA | b | a |  ",
        "?2 | (UNIT) 2 | p | x |   | c~~a |  | ",
        "?3 | (Unit) 3 | p | x | lost | lost |  | ",
    )
    added = read_kc_models(path, log.steps, taken=log.kc_models)
    assert added.matched == {"Single-KC-2": 1, "many": 2}
    for expected in ("1 row matching no step of the log: line 4", "Renamed “Single-KC”", "Skipped", "2 of 3"):
        assert expected in " ".join(added.report.notes)
    both = add_kc_models(log, path)
    assert kcs_of_rows(both, "many") == [("a", "b"), (), ("a", "c")]
    assert both.kc_models["Single-KC-2"].kcs == ("NA",)
    assert both.kc_models["Single-KC"] is log.kc_models["Single-KC"]


def test_ids_are_recomputed_when_the_log_has_none(log, write):
    ids = [hashlib.md5(f"null{text}".encode()).hexdigest() for text in ("(Unit) 2pnullnullx", "unknown")]
    added = read_kc_models(write("Step ID | KC (m)", f"{ids[0]} | a", f"{ids[1]} | b"), log.steps)
    assert added.models[0].assigned.tolist() == [-1, -1, 0]


def test_supplied_ids_come_before_names(read, write):
    header = "Anon Student Id | First Attempt | Step ID | Problem Name | Step Name"
    steps = read(header, "s | 1 | id1 | p | x", "s | 1 | id2 | p | y").steps
    added = read_kc_models(write("Step ID | Problem Name | Step Name | KC (m)", "id2 | p | x | a"), steps)
    assert added.models[0].assigned.tolist() == [-1, 0]


def test_a_row_without_a_hierarchy_covers_each_step_of_its_name(log, write):
    added = read_kc_models(write("Problem Name,Step Name,KC (m)", "p,x,a"), log.steps)
    assert added.models[0].assigned.tolist() == [0, -1, 0]
    assert "several hierarchies" in added.report.notes[0]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([f"{NAMES} | KC (m)", "Unit 2 | q | x | a"], "No row matches a step of the log: line 2 has .*“q”"),
        (["Step ID | KC (m)", "abc | a"], "No row matches.*The log has no Step IDs"),
        ([NAMES, "Unit 2 | p | x"], "no KC model column"),
        ([f"{NAMES} | KC (m)", "Unit 2 | p | x |  "], "Every KC model column is empty"),
        (["KC (m) | KC (n)", "a | b"], "No column names the items"),
    ],
)
def test_bad_files(log, write, lines, message):
    with pytest.raises(InputError, match=rf"^mine\.txt.*{message}"):
        read_kc_models(write(*lines), log.steps, name="mine.txt")


def test_unique_name():
    assert [unique_name("m", taken) for taken in ([], ["m"], ["m", "m-2"])] == ["m", "m-2", "m-3"]
