"""Lists, spelled-out times and quotes are read as bytes. Plain Python must agree, on random texts."""

import re
from datetime import datetime, timedelta
from random import Random

import pyarrow as pa
import pytest

from studentmodels import InputError, read_log
from studentmodels.reading.tables import dialect, source
from studentmodels.reading.tables.limits import Limits
from studentmodels.reading.tables.lists import split_lists


@pytest.fixture(params=[300, 2**20], ids=["many blocks", "one block"])
def read(read, request, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", request.param)
    return read


@pytest.mark.parametrize("marks", ["01,", "ab,,, é", "aaaaaaaab,", "0123456789,"])
def test_lists_split_as_in_python(marks):
    random = Random(0)
    cells = ["".join(random.choices(marks, k=random.randrange(40))) for _ in range(3000)]
    entries, starts = split_lists(pa.array(cells)[5:])
    lists = pa.ListArray.from_arrays(starts, entries.texts())
    assert lists.to_pylist() == [cell.split(",") for cell in cells[5:]]


@pytest.mark.parametrize("seed", range(4))
def test_sequences_read_like_a_row_for_each_answer(read, answers, kcs_of_rows, seed):
    random, heading = Random(seed), "uid,questions,concepts,responses,timestamps"
    sequences, rows = [heading], ["student,item,kc,correct,time"]
    for student in range(30):
        timed = seed < 2 or student % 3
        given = [
            (
                random.choice(["7", "007", " 7", "12345678", "012345678", "112345678", "é", "e\u0301"]),
                random.choice(["area", "a long name of a concept"]),
                random.choice("01"),
                str(1_700_000_000_000 + 5000 * at) if timed else "",
            )
            for at in random.sample(range(9), random.randint(1, 6))
        ]
        rows += [",".join([str(student), *answer]) for answer in given]
        lists = [",".join([*each, *["-1"] * (seed % 2)]) for each in zip(*given, strict=True)]
        sequences.append('{},"{}","{}","{}","{}"'.format(student, *lists[:3], lists[3] if timed else "NA"))
        sequences += [heading, ",,,,"] * (seed == student == 3)
    packed, plain = read(*sequences), read(*rows, mapping={"same_item": "practice"})
    assert answers(packed) == answers(plain)
    assert packed.rows["time"].equals(plain.rows["time"])
    assert kcs_of_rows(packed, "concepts") == kcs_of_rows(plain, "kc")


def test_the_limit_on_answers_counts_every_entry(write):
    path = write("uid,concepts,responses", '1,"1,2","0,1"', '2,"1,2","0,1"')
    assert len(read_log(path, limits=Limits(rows=4)).rows) == 4
    with pytest.raises(InputError, match="more answers than the limit of 3"):
        read_log(path, limits=Limits(rows=3))


SPELLINGS = {
    "%m/%d/%Y %H:%M:%S": 1000,
    "%m/%d/%y %I:%M %p": 60_000,
    "%A, %d %B %Y, %I:%M:%S %p": 1000,
    "%a %b %d %H:%M:%S %Y": 1000,
    "%Y/%m/%d\u202f%H:%M:%S,%f UTC": 1,
    "%m/%d/%Y": 86_400_000,
}
"""Each with the milliseconds that it counts in."""


@pytest.mark.parametrize("repeats", [1, 2])
def test_times_of_many_spellings_in_one_column(read, repeats):
    random, times, cells = Random(0), [], []
    for spelling in random.choices(list(SPELLINGS), k=150):
        unit = SPELLINGS[spelling]
        times += [datetime(1999, 1, 1) + timedelta(milliseconds=random.randrange(10**11) // unit * unit)]
        cells += [
            re.sub(random.choice([r"(?<= )0|0+(?= UTC)(?<!,0{6})", "^$"]), "", times[-1].strftime(spelling))
        ]
    lines = (f"s{at:03} | q | 1 | {cell}" for at, cell in enumerate([*cells * repeats, "", "NA"]))
    log = read("student | item | correct | time", *lines)
    assert log.rows["time"].to_pylist() == [*times * repeats, None, None]


@pytest.mark.parametrize("partial", ["16 September", "September 2024", "Sunday September 2024", "Monday"])
def test_a_date_that_lacks_a_part_is_refused(read, partial):
    with pytest.raises(InputError, match=f"line 3.*{partial}"):
        read("student,item,correct,time", "ann,a,1,16 September 2024 9:08", f"ann,b,1,{partial} 9:08")


def test_rows_with_the_same_spelled_time_are_one_attempt(read, kcs_of_rows, monkeypatch):
    monkeypatch.setattr("studentmodels.reading.tables.column_parser._FEWEST_DISTINCT", 0)
    rows = ["ann,q,1,a,09/16/2024 09:08:36", "ann,q,1,b,09/16/2024 09:08:36", "ann,q,1,a,09/16/2024 09:08:37"]
    assert kcs_of_rows(read("student,item,correct,kc,time", *rows), "kc") == [("a", "b"), ("a",)]


def test_the_quick_check_of_quotes_agrees_with_the_pattern(monkeypatch):
    random = Random(0)
    blocks = ["".join(random.choices('""",,\na ', k=random.randrange(10))).encode() for _ in range(400)]
    lengths = [dialect.well_quoted_length(block, ",") for block in blocks]
    monkeypatch.setattr(dialect, "_quotes_enclose_cells", lambda *_: False)
    assert lengths == [dialect.well_quoted_length(block, ",") for block in blocks]
