"""Ids, Unix times and the items of a matrix are read in quicker ways, which must not show in the log."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from studentmodels import InputError
from studentmodels.reading.tables import source
from studentmodels.reading.tables.column_parser import whole_numbers
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import group_rows, in_use, look_up, rank_rows, sort_order


@pytest.fixture(params=[40, 2**20], ids=["many blocks", "one block"])
def read(read, request, monkeypatch):
    monkeypatch.setattr(source, "BLOCK_BYTES", request.param)
    return read


@pytest.mark.parametrize("odd", ["0x10", "x", "9" * 17, "9" * 25])
def test_ids_keep_their_spelling_where_one_is_no_number_that_a_float_holds(read, odd):
    ids = [*map(str, range(1, 20)), "020", odd]
    log = read("order_id,user_id,problem_id,correct", *(f"{each},ann,a,1" for each in ids))
    assert log.rows["attempt_id"].to_pylist() == ids


@pytest.mark.parametrize("odd", ["", None, "007", "+7", "-7", " 7", "7.0", "0x5AF3107A4000", "٧", "9" * 19])
def test_whole_numbers_are_only_those_that_give_back_their_text(odd):
    texts = pa.array([odd, "0", "10", str(2**63 - 1)], pa.string())
    assert whole_numbers(texts) is None
    assert whole_numbers(texts[1:]).tolist() == [0, 10, 2**63 - 1]


def test_whole_numbers_order_practice(read, answers):
    log = read("order_id,user_id,problem_id,correct", "100,ann,c,1", "9,ann,a,0", "0,bob,a,1", "10,ann,b,1")
    assert answers(log) == ["ann a 0", "ann b 1", "ann c 1", "bob a 1"]
    assert log.column("order").tolist() == [1, 2, 3, 0]


@pytest.mark.parametrize(("last", "seconds"), [("1700000020", 20), ("2023-11-14 22:13:50", 30)])
def test_unix_times_may_be_followed_by_dates(read, last, seconds):
    times = [*range(1_700_000_000, 1_700_000_010), last]
    log = read("student,item,correct,time", *(f"ann,q{at},1,{time}" for at, time in enumerate(times)))
    assert (log.column("time").astype(np.int64) // 1000 - 1_700_000_000).tolist() == [*range(10), seconds]


@pytest.mark.parametrize("spellings", [["0", "1"], ["0", "1", ""], ["0.0", "1", "NA"]])
def test_each_cell_of_a_matrix_stays_with_its_student_and_item(read, answers, spellings):
    cells = np.random.default_rng(0).integers(len(spellings), size=(20, 3)).tolist()
    lines = [
        ",".join([f"s{student}", *(spellings[each] for each in row)]) for student, row in enumerate(cells)
    ]
    assert answers(read("student,a,b,c", *lines)) == [
        f"s{student} {item} {cell}"
        for student, row in enumerate(cells)
        for item, cell in zip("abc", row, strict=True)
        if cell < 2
    ]


@pytest.mark.parametrize("most", [3, 12])
def test_each_attempt_gets_the_kcs_of_its_own_rows(read, kcs_of_rows, most):
    random = np.random.default_rng(0)
    kcs = [random.choice(list("abcdefghijkl")[:most], random.integers(most) + 1, False) for _ in range(40)]
    lines = [f"{attempt},ann,q,1,{kc}" for attempt, each in enumerate(kcs) for kc in each]
    log = read("order_id,user_id,problem_id,correct,skill_name", *lines)
    assert kcs_of_rows(log, "skill_name") == [tuple(sorted(each)) for each in kcs]


@pytest.mark.parametrize("span", [3, 10**6, 2**55])
def test_sorting_and_grouping_agree_with_numpy(span):
    keys = np.random.default_rng(0).integers(-span, span, size=(2, 200)).repeat(2, axis=1)
    assert np.array_equal(sort_order(*keys), np.lexsort(keys[::-1]))
    ranks = np.unique(keys, axis=1, return_inverse=True)[1]
    assert np.array_equal(rank_rows(*keys).of_row, ranks)
    groups = group_rows(*keys)
    assert groups.count == ranks.max() + 1
    assert np.array_equal(ranks[groups.first_rows()][groups.of_row], ranks)


def test_a_code_that_first_appears_late_is_found():
    codes = np.append(np.zeros(200_000, np.int8), np.int8(2))
    assert in_use(codes, 3).tolist() == [True, False, True]
    assert group_rows(codes).first_rows().tolist() == [0, 200_000]
    assert np.array_equal(look_up(np.array([5, 6, 7]), codes), codes + 5)


@pytest.mark.parametrize("prefix", ["", "student "])
def test_many_texts_sort_by_code_point(prefix):
    random = np.random.default_rng(0)
    letters = ["", "\0", *"019aZ~é"]
    texts = [prefix + "".join(letters[at] for at in row) for row in random.integers(8, size=(3000, 7))]
    texts += [prefix + letters[-1]]
    for each in (texts, sorted(texts)):
        assert Coded.of(pa.array(each)).sorted().values.to_pylist() == sorted(set(texts))


@pytest.mark.parametrize("ending", ["10:00:01.250999", "10:00:01.25Z", "11:30:01.250+01:30"])
def test_iso_times_with_microseconds_or_a_zone(read, ending):
    log = read("student,item,correct,time", f"ann,a,1,2024-03-28T{ending}", "ann,b,1,null")
    assert log.column("time").astype(str).tolist() == ["2024-03-28T10:00:01.250", "NaT"]


@pytest.mark.parametrize(
    "spelling",
    ["%m/%d/%Y %H:%M:%S", "%d.%m.%Y, %I:%M:%S %p", "%d %b %Y %H:%M:%S GMT", "%m/%d/%Y %H:%M:%S.%f"],
)
@pytest.mark.parametrize("last", ["", "NA", "2025-01-01 10:00"])
def test_times_of_one_spelling_keep_their_minutes_and_seconds(read, spelling, last):
    times = [datetime(2024, 9, 16) + timedelta(seconds=1777 * at) for at in range(60)]
    cells = [*(time.strftime(spelling).replace(" 0", " ") for time in times), last]
    log = read(
        "student | item | correct | time", *(f"ann | q{at} | 1 | {cell}" for at, cell in enumerate(cells))
    )
    assert log.rows["time"].to_pylist() == [*times, datetime(2025, 1, 1, 10) if ":" in last else None]


@pytest.mark.parametrize(
    "bad", ["09/16/2024 25:08:36", "09/16/2024 09:68:36", "09/31/2024 09:08:36", ":08:36"]
)
def test_an_impossible_time_among_those_of_one_spelling_is_named(read, bad):
    with pytest.raises(InputError, match=f"line 3.*{bad}"):
        read("student,item,correct,time", "ann,a,1,09/16/2024 09:08:36", f"ann,b,1,{bad}")
