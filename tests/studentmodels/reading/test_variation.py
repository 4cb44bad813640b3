"""A file as people save it gives the clean file's log."""

import csv
import gzip
import io
import random
import re

import pandas as pd
import pytest

from studentmodels import evaluate, read_log
from studentmodels.reading.tables import source
from studentmodels.simulation import simulate_log, write_student_steps, write_transactions


def rewritten(text, change=lambda rows: rows, **dialect):
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(change([line.split("\t") for line in text.splitlines()]))
    return output.getvalue()


def shuffled_within_students(rows):
    body = random.Random(0).sample(rows[1:], len(rows) - 1)
    return [rows[0], *sorted(body, key=lambda row: row[0])]


def with_headings(text, change):
    header, rest = text.split("\n", 1)
    return f"{change(header)}\n{rest}"


def with_dates(text, spelling):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", spelling, text)


VARIATIONS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "comma": rewritten,
    "semicolon, decimal comma": lambda text: rewritten(re.sub(r"(\t\d+)\t", r"\1,0\t", text), delimiter=";"),
    "all quoted": lambda text: rewritten(text, delimiter="\t", quoting=csv.QUOTE_ALL),
    "cell of several lines": lambda text: rewritten(
        text, lambda rows: [[*rows[0], "Notes"], *([*row, 'a\n"b"\nc'] for row in rows[1:])]
    ),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text[:-1],
    "case": lambda text: text.replace("correct\t", "Correct\t").replace("Step Name", "STEP NAME"),
    "spaces": lambda text: text.replace("\t", " \t "),
    "booleans": lambda text: re.sub(r"(?i)\tcorrect\t", "\tTRUE\t", text),
    "title": lambda text: f'My "study\nExported, today\n\n{text}',
    "empty rows": lambda text: text.replace("\n", "\n\n", 9).replace("\n", "\n\t\t\n", 3) + " \n",
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n"),
    "some trailing tabs": lambda text: text.replace("\n", "\t\n", 20),
    "trailing tabs stripped": lambda text: re.sub(r"\t+\n", "\n", text),
    "headings twice": lambda text: text + text.split("\n")[0] + "\n",
    "every row twice": lambda text: text + text.split("\n", 1)[1],
    "any order": lambda text: rewritten(text, shuffled_within_students),
    "pandas": lambda text: pd.read_csv(io.StringIO(text), sep="\t").to_csv(),
    "R": lambda text: with_headings(text, lambda header: re.sub(r"[ ()]", ".", header)),
    "month first": lambda text: with_dates(text, r"\2/\3/\1"),
    "day first": lambda text: with_dates(text, r"\3/\2/\1"),
    "one date unlike the rest": lambda text: text[:-300] + with_dates(text[-300:], r"\1/\2/\3"),
}


@pytest.fixture(scope="module", params=[write_student_steps, write_transactions])
def clean(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "log.txt"
    request.param(simulate_log(students=4, steps=12, kcs=4, kcs_per_step=(1, 2), rows=120).log, path)
    path.write_bytes(path.read_bytes().replace(b"kc2", "café’s".encode()))
    return path


@pytest.mark.parametrize("block_bytes", [source.BLOCK_BYTES, 3000])
@pytest.mark.parametrize("variation", VARIATIONS)
def test_variation_gives_the_clean_log(clean, variation, block_bytes, read, content, monkeypatch):
    expected = content(read_log(clean))
    monkeypatch.setattr(source, "BLOCK_BYTES", block_bytes)
    varied = VARIATIONS[variation](clean.read_text("utf-8"))
    assert content(read(varied if isinstance(varied, bytes) else varied.encode())) == expected


@pytest.fixture(scope="module")
def geometry_text(real_data):
    table = pd.read_csv(real_data / "geometry/student-steps.txt.gz", sep="\t", dtype=str, na_filter=False)
    kept = [name for name in table if "(" not in name or name.endswith("(sec)") or name == "KC (Original)"]
    return table[kept].to_csv(sep="\t", index=False, lineterminator="\n", quoting=csv.QUOTE_NONE)


@pytest.mark.parametrize("variation", VARIATIONS)
def test_geometry_keeps_its_aic(geometry_text, variation, read):
    varied = VARIATIONS[variation](geometry_text)
    log = read(varied if isinstance(varied, bytes) else varied.encode())
    assert evaluate(log, "Original").aic == pytest.approx(5180.0227, abs=1e-4)


@pytest.mark.parametrize("units", ["-,-,-,-,-", ",,-,(s),", "[id],[id],(right or wrong),s,ms"])
def test_a_row_of_units_is_no_answer(saved, content, units):
    rows = [f"{100 + at % 3},{at},{at % 2},{at + 1},{1_700_000_000 + at}" for at in range(12)]
    headings = "student,item,correct,duration,time"
    clean, log = read_log(saved(headings, *rows)), read_log(saved(headings, units, *rows))
    assert content(log) == content(clean)
    assert "Left out the row of units below the headings." in log.report.notes


def test_a_student_may_be_named_like_a_unit(read):
    assert len(read("student,item,correct", "s,s,-", "s,a,1", "t,a,0").rows) == 3
