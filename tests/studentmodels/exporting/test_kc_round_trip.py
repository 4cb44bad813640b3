import csv
import subprocess
from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studentmodels import evaluate, read_log
from studentmodels.data.hierarchy import with_step_ids
from studentmodels.data.kc_sets import model_from_lists
from studentmodels.exporting.delimited import delimited, save
from studentmodels.exporting.kc_models import (
    datashop_names,
    kc_model_file,
    pairs_file,
    q_matrix_file,
    template_file,
)
from studentmodels.reading import read_kc_models
from studentmodels.simulation import simulate_log
from studentmodels.support.spreadsheet import guard, unguard

AWKWARD = [
    *("NA", "null", "007", "7", "7.0", "'007", "'7", "1e5", "1,000", "12345678901234567890", "TRUE", "true"),
    *("=SUM(A1)", "'=x", "-x", "+1", "@a", "3/4", "1-2", "Jan 2", "12:30", "50%", "$5", "(5)", "2024-03-01"),
    *("a (b) [c]", "x^2", '"quoted"', 'a"b', "it's", "'a'", "a\tb", "a,b;c", "a\\", "#DIV/0!", "#N/A"),
    *("知识点", "дробь", "كسر", "é", "🙂", "item", "Step Name", "KC (m)", "KC: a", "Row", "a.1", "0", "1"),
]
EXPORTS = {
    "datashop": lambda log, model: kc_model_file(log, [model]),
    "q-matrix": q_matrix_file,
    "pairs": pairs_file,
}
ONE_LINE = st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff"), max_size=6)
NAMES = (st.sampled_from(AWKWARD) | ONE_LINE | st.text("'=-07.e\"\t,; ()", max_size=5)).map(str.strip)
KCS = NAMES.filter(lambda name: name not in ("", ".") and "~~" not in name)


def sets(model):
    names = [*model.set_names(), ()]
    return [names[number] for number in model.assigned]


def rows_of(chunks):
    return list(csv.DictReader(b"".join(chunks).decode().splitlines(), delimiter="\t"))


def log_of(folder, steps):
    headings = ["Anon Student Id", "First Attempt", "Problem Hierarchy", "Problem Name", "Step Name"]
    rows = [(f"s{n}", str(int((n + at) % 3 > 0)), *step) for n in range(4) for at, step in enumerate(steps)]
    save(delimited(headings, [[*map(pa.array, zip(*rows, strict=True))]], ","), folder / "log.csv")
    return read_log(folder / "log.csv")


def comes_back(folder, log, chunks):
    save(chunks, folder / "m.txt")
    added = read_kc_models(folder / "m.txt", log.steps)
    assert added.unmatched_count == 0
    return added.models[0]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trip")


@pytest.fixture(scope="module")
def awkward(folder):
    log = log_of(folder, [(f"Unit {name}", name, AWKWARD[at - 1]) for at, name in enumerate(AWKWARD)])
    assert set(log.steps["problem"].to_pylist()) == set(AWKWARD)
    ids = ["1" * 32, "1" * 31 + "2", "1" * 29 + "e10", "007", "7", "1e5"]
    log = replace(log, steps=with_step_ids(log.steps, ids + [None] * (len(AWKWARD) - len(ids))))
    return log, model_from_lists("m", [[], *(AWKWARD[at : at + 2] for at in range(len(AWKWARD) - 1))])


@pytest.mark.parametrize("kind", EXPORTS)
def test_the_same_model_and_figures(folder, awkward, kind):
    log, model = awkward
    back = comes_back(folder, log, EXPORTS[kind](log, model))
    assert (back.name, sets(back)) == ("m", sets(model))
    assert evaluate(log, back).aic == evaluate(log, model).aic
    unique = log.kc_models["Unique-step"]
    assert sets(comes_back(folder, log, EXPORTS[kind](log, unique))) == sets(unique)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(NAMES, KCS, KCS), min_size=1, max_size=5), st.data())
def test_any_names_come_back(folder, steps, data):
    log = log_of(folder, steps)
    lists = st.lists(st.lists(KCS, max_size=3), min_size=len(log.steps), max_size=len(log.steps))
    model = model_from_lists("m", data.draw(lists.filter(any)))
    for export in EXPORTS.values():
        assert sets(comes_back(folder, log, export(log, model))) == sets(model)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.lists(NAMES, min_size=1), st.booleans())
def test_the_guard_can_be_undone(names, keep_spelling):
    guarded = guard(pa.array(names), keep_spelling=keep_spelling)
    assert not any(text.startswith(("=", "+", "-", "@")) for text in guarded.to_pylist())
    assert unguard(guarded).to_pylist() == names


@pytest.mark.parametrize("saved_as", ["xlsx", "csv:Text - txt - csv (StarCalc):44,34,76"])
def test_after_a_save_from_libreoffice(program, folder, tmp_path, awkward, saved_as):
    log, model = awkward
    save(kc_model_file(log, [model]), tmp_path / "datashop.csv")
    save(q_matrix_file(log, model), tmp_path / "matrix.csv")
    for stem, separator in (("datashop", 9), ("matrix", 44)):
        # The last option turns on the detection of dates and other special numbers.
        command = [program("soffice"), f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
        command += [f"--infilter=CSV:{separator},34,76,1,,1033,false,true", "--convert-to", saved_as]
        command += ["--outdir", "saved", f"{stem}.csv"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)
        added = read_kc_models(tmp_path / "saved" / f"{stem}.{saved_as.split(':')[0]}", log.steps)
        assert (sets(added.models[0]), added.unmatched_count) == (sets(model), 0)
        if stem == "datashop":
            assert list(added.step_ids[:6]) == log.steps["step_id"].to_pylist()[:6]


def test_a_filled_template_is_a_model(folder):
    log = simulate_log(students=5, steps=8, kcs=2, rows=40)[0]
    header, *lines = b"".join(template_file(log)).splitlines()
    model = comes_back(folder, log, [header + b"\n", *(line + b"kc\n" for line in lines)])
    assert (model.name, sets(model)) == ("new KC model name", [("kc",)] * len(log.steps))


def test_a_line_break_in_a_kc_keeps_it_distinct(folder):
    log = log_of(folder, [("", "p", "x"), ("", "p", "y")])
    model = model_from_lists("m", [["a\nb"], ["a b"]])
    assert sets(comes_back(folder, log, kc_model_file(log, [model]))) == sets(model)
    assert sets(comes_back(folder, log, q_matrix_file(log, model))) == [("a b-2",), ("a b",)]


def test_model_names_follow_datashops_rule():
    names = ["Größe (v2)", "知识", "Model", "a" * 60, "a" * 51, "Fine_1-2 b"]
    assert datashop_names(names) == [
        "Gro_e _v2_",
        "Model-2",
        "Model",
        "a" * 50,
        "a" * 48 + "-2",
        "Fine_1-2 b",
    ]


def test_cells_are_guarded_and_quoted_only_where_needed():
    texts = pa.array(["=a", 'b"', "007", None])
    batch = [texts, texts.dictionary_encode(), pa.array([-1.5, float("nan"), None, 2]), pa.array([True] * 4)]
    written = b"".join(delimited(["-h", "a,b", "n", "f"], [batch, [each[:0] for each in batch]], ","))
    assert written == b'\'-h,"a,b",n,f\n\'=a,\'=a,-1.5,1\n"b""","b""",,1\n007,007,,1\n,,2,1\n'


def test_steps_are_described_as_datashop_does(real_data):
    ours = {
        row["Step ID"]: row
        for row in rows_of(template_file(read_log(real_data / "geometry/transactions.txt.gz")))
    }
    theirs = rows_of([(real_data / "geometry/kc-model-new.txt").read_bytes()])
    assert len(theirs) == len(ours) == 139
    for heading in list(theirs[0])[:-1]:
        if "Duration" not in heading:  # The log's times are simulated.
            assert [ours[row["Step ID"]][heading] for row in theirs] == [row[heading] for row in theirs]
