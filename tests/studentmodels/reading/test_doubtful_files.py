"""Files that could be misread without a word."""

import pytest

from studentmodels import InputError, add_kc_models, exporting, preview_log, read_log
from studentmodels.reading import MappingNeededError

HEADINGS = "user_id,item_id,correct"


@pytest.mark.parametrize("mapping", [{}, {"student": "user_id"}])
def test_dates_under_an_unfamiliar_heading_are_asked_about(read, mapping):
    lines = f"{HEADINGS},when", "a,late,1,2024-03-02 10:00", "a,early,0,2024-03-01 10:00"
    with pytest.raises(MappingNeededError, match="If “when” orders"):
        read(*lines, mapping=mapping)
    assert read(*lines, mapping={"time": "when"}).column("outcome").tolist() == [0, 1]
    assert read(*lines, mapping={"time": ""}).column("outcome").tolist() == [1, 0]


def test_outcomes_in_other_words(read):
    assert read(HEADINGS, "a,1,Right", "a,2,wrong").column("outcome").tolist() == [1, 0]
    lines = HEADINGS, "a,1,correct", "a,2,falsch", "a,3,"
    with pytest.raises(MappingNeededError, match="correct_value"):
        read(*lines)
    assert read(*lines, mapping={"correct_value": "Correct"}).column("outcome").tolist() == [1, 0, 4]


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (("2024-03-01 10:00 IST", "2024-03-01 09:00 UTC"), "zone “IST”"),
        (("13/04/2024 10:00", "04/13/2024 10:00"), "has the day first, but"),
    ],
)
def test_times_that_disagree_are_refused(read, times, cause):
    with pytest.raises(InputError, match=cause):
        read(f"{HEADINGS},timestamp", f"a,1,1,{times[0]}", f"a,2,0,{times[1]}")


def test_equal_rows_on_one_day_are_practice(read):
    log = read(f"{HEADINGS},date", "a,1,0,2024-03-01", "a,1,0,2024-03-01", "a,1,1,2024-03-01")
    assert log.column("outcome").tolist() == [0, 0, 1]


@pytest.fixture
def add(read, write):
    log = read(HEADINGS, "a,1,1", "a,2,0", "a,3,1")
    return lambda *lines: add_kc_models(log, write(*lines, name="kcs.csv")).kc_models


def test_row_numbers_are_not_taken_for_items(add):
    with pytest.raises(InputError, match="could both name the items"):
        add("id,task_code,skill", "1,3,a", "2,2,a", "3,1,b")
    assert add("id,skill", "1,a", "2,a", "3,b")["kcs"].kcs == ("a", "b")


def test_a_list_without_headings_is_refused(add):
    with pytest.raises(InputError, match="Add headings"):
        add("1,a", "2,a", "3,b")


@pytest.mark.parametrize("last", ["3,0,1,1", "3,1,1,2"])
def test_a_q_matrixs_total_is_no_kc(add, last):
    assert add("item,A,B,Total", "1,1,0,1", "2,1,0,1", last)["kcs"].kcs == ("A", "B")


def test_the_student_step_table_guards_names_that_a_spreadsheet_would_respell(read, tmp_path):
    names = ["007", "7", "7.0", "3/4", "1e5", "=1"]
    log = read(HEADINGS, *(f"{name},{name},1" for name in names))
    exporting.save(exporting.student_steps_file(log, []), tmp_path / "steps.txt")
    written = [line.split("\t")[0] for line in (tmp_path / "steps.txt").read_text().splitlines()[1:]]
    assert written == ["'007", "7", "'7.0", "'3/4", "'1e5", "'=1"]
    assert read_log(tmp_path / "steps.txt").students.equals(log.students)


@pytest.mark.parametrize("title", ["", "My study,,\n\n"])
@pytest.mark.parametrize("third", ["bob,c1,correct", "student,question,correct"])
def test_a_row_that_holds_a_headings_word_is_not_taken_for_the_headings(tmp_path, title, third):
    path = tmp_path / "answers.csv"
    path.write_text(f"{title}who,card,ok\nann,c1,incorrect\nann,c2,incorrect\n{third}\ncat,c2,correct\n")
    preview = preview_log(path)
    assert preview.headings == ("who", "card", "ok")
    assert len(read_log(path, mapping=preview.proposal).rows) == 4
    with pytest.raises(InputError, match="no column"):
        read_log(path, mapping=dict(zip(("student", "item", "outcome"), third.split(","), strict=True)))


def test_a_title_as_wide_as_known_headings_is_still_a_title(tmp_path):
    (tmp_path / "answers.csv").write_text("Exported,by,hand\nstudent,item,correct\nann,c1,0\nann,c2,1\n")
    assert len(read_log(tmp_path / "answers.csv").rows) == 2
