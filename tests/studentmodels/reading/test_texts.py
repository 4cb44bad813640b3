import numpy as np
import pandas as pd
import pytest

from studentmodels import InputError, add_texts, append_log, read_log, take_sample
from studentmodels.data.texts import step_texts
from studentmodels.reading.text_cells.columns import LONGEST_TEXT
from studentmodels.reading.text_cells.markup import plain_text
from studentmodels.simulation import demo_log, write_demo_log

STEPS = [("circle", "area"), ("circle", "radius"), ("square", "side")]


def log_of(steps=STEPS, mapping=None, **columns):
    rows = [(student, *step, student % 2) for student in range(4) for step in steps]
    frame = pd.DataFrame(rows, columns=["student", "problem", "step", "correct"])
    return read_log(frame.assign(**columns), mapping=mapping)


def texts_of(log):
    return log.steps["text"].to_pylist()


@pytest.fixture
def add(tmp_path):
    def add(content, log=None, **options):
        (path := tmp_path / "texts.csv").write_text(content, "utf-8")
        return add_texts(log or log_of(), path, **options)

    return add


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<p>Find the <b>ra</b>dius</p><p>now&nbsp;&amp; here</p>", "Find the radius now & here"),
        ("<p>Is x < 3 and y > 2, or x &lt; 1?</p>", "Is x < 3 and y > 2, or x < 1?"),
        ("If a<b and c>d, is x<p or q>0?", "If a<b and c>d, is x<p or q>0?"),
        ("A List<String> in R&D, a&copy", "A List<String> in R&D, a&copy"),
        ("x<sup>2</sup><br>H<sub>2</sub>O", "x^2 H_2O"),
        (
            '<img src="data:a>b" alt="A cone"><script>alert(1<2)</script><!-- note -->Its volume',
            "A cone Its volume",
        ),
        ("<math><mfrac><mrow><mi>x</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math>", "(x+1)/2"),
        ("2<sup>n+1</sup> 10<sup>-3</sup> e<sup>(a+b)</sup>", "2^(n+1) 10^-3 e^(a+b)"),
        ("<b>Why</b> is a<b and c>d?", "Why is a<b and c>d?"),
        ('<![CDATA[<p>Solve <script type="math/tex">x^2=4</script></p>]]>', "Solve x^2=4"),
        ("<table><tr><td>1<td>2</table><o:p></o:p>", "1 2"),
    ],
)
def test_html_is_read_as_what_it_shows(written, read):
    assert plain_text(written) == read


@pytest.mark.parametrize("part", ["<", "<!--", '<a x="', "<a b ", "&", "</"])
def test_broken_markup_stays_text_unless_it_opens_a_comment(part):
    written = part * 50_000
    assert plain_text(written) == ("" if part == "<!--" else written.strip())


@pytest.mark.parametrize(
    "headings", ["Item,Text", "id,question", "problem_id,body", "Problem Name,Question Text", "Aufgabe,Frage"]
)
def test_a_problems_text_covers_its_steps(add, headings):
    log = add(f"{headings}\ncircle,A <i>round</i> pond\ncube,A box\n")
    assert texts_of(log) == ["A round pond", "A round pond", None]
    assert step_texts(log) == ["A round pond area", "A round pond radius", "square side"]
    notes = " ".join(log.report.notes)
    assert "text of 2 of 3 steps" in notes
    assert "line 3 has “cube”" in notes


def test_columns_may_come_in_any_order(add):
    assert texts_of(add("question,id\nA tile,square\n"))[2] == "A tile"
    assert add("e10,e2,item\n1,2,square\n").steps["embedding"].to_pylist()[2] == [2, 1]


def test_a_steps_text_follows_its_problems(add):
    log = add("Problem,Step,Text\ncircle,area,Its area?\ncircle,,A pond.\nsquare,side,NA\n")
    assert texts_of(log) == ["A pond. Its area?", "A pond.", None]


def test_choices_follow_the_question_unless_columns_are_named(add):
    content = "item,skill,stem,option_a,option_b\nsquare,shapes,How many sides?,three,four\n"
    assert texts_of(add(content))[2] == "How many sides? three four"
    assert texts_of(add(content, columns=["stem"]))[2] == "How many sides?"


@pytest.mark.parametrize(
    "content",
    [
        "item,text,e0,e1\ncircle,A pond,0.5,-1\nsquare,A tile,,\n",
        'item,text,embedding\ncircle,A pond,"[0.5, -1]"\nsquare,A tile,\n',
    ],
)
def test_embeddings_last_until_their_text_changes(add, content):
    log = add(content)
    assert log.steps["embedding"].to_pylist() == [[0.5, -1], [0.5, -1], None]
    log = add("problem,step,text\ncircle,area,New\n", log)
    assert texts_of(log) == ["New", "A pond", "A tile"]
    assert log.steps["embedding"].to_pylist() == [None, [0.5, -1], None]
    assert add("item,e0,e1,e2\nsquare,1,2,3\n", log).steps["embedding"].to_pylist() == [None, None, [1, 2, 3]]


@pytest.mark.parametrize(
    ("headings", "cells", "size"),
    [
        ("D1,D2,D3", "3,5,six", 0),
        ("x1,x2", "3,5", 0),
        ("has_embedding", "yes", 0),
        ("ada_embedding", "3 5", 2),
        (",".join(map(str, range(12))), ",".join("7" * 12), 12),
    ],
)
def test_only_what_is_plainly_an_embedding_is_read_as_one(add, headings, cells, size):
    step = add(f"item,text,{headings}\nsquare,A tile,{cells}\n").steps.to_pylist()[2]
    assert (step["text"], len(step.get("embedding", ()))) == ("A tile", size)


def test_a_frame_may_hold_embeddings_as_arrays():
    frame = pd.DataFrame({"item": ["circle", "square"], "embedding": list(np.eye(2, 1500))})
    assert add_texts(log_of(), frame).steps["embedding"].to_pylist()[2][:2] == [0, 1]


def test_a_very_long_text_keeps_its_ends(add):
    log = add(f"item,text\nsquare,Start {'word ' * 5000}end?\n")
    text = texts_of(log)[2]
    assert (text[:5], text[-4:]) == ("Start", "end?")
    assert len(text) <= LONGEST_TEXT
    assert any("Cut the middle out of 1 text" in note for note in log.report.notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,text\ncube,A box\n", "No row matches a step"),
        ("item,text\ncircle,<p> </p>\n", "The text is empty"),
        ("circle,A pond\nsquare,A tile\n", "Add headings, such as “Item” and “Text”"),
        ("item,points\ncircle,3\n", "No column holds the items' text"),
        ("student,item,text\na,circle,Hello\n", "looks like a log"),
        ("item,e0,e1\ncircle,1,2\nsquare,1,x\n", "line 3.*“x” is not a usable number"),
        ("item,embedding\ncircle,1 2\nsquare,1 2 3\n", "line 3.*has 3 numbers"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(add, content, message):
    with pytest.raises(InputError, match=message):
        add(content)


@pytest.mark.parametrize("heading", ["question_text", "text", "CF (Problem Body)"])
def test_a_logs_column_gives_the_text(heading):
    assert texts_of(log_of(**{heading: ["<b>Area</b>?", "Radius?", ""] * 4})) == ["Area?", "Radius?", None]
    assert "text" not in log_of(mapping={"text": ""}, **{heading: ["a", "b", "c"] * 4}).steps.column_names


def test_what_students_wrote_is_not_taken_for_the_question():
    assert "text" not in log_of(text=[f"my answer {row}" for row in range(12)]).steps.column_names


def test_a_custom_field_gives_each_steps_commonest_value():
    log = log_of(**{"CF (Shown)": ["rare", "b", "c", *["usual", "b", "c"] * 3]})
    assert texts_of(add_texts(log, field="Shown")) == ["usual", "b", "c"]
    with pytest.raises(InputError, match=r"no custom field “Other”\. It has “Shown”"):
        add_texts(log, field="Other")


def test_texts_follow_versions_and_samples(add):
    log = add("item,text,e0,e1\ncircle,A pond,1,2\nsquare,A tile,3,4\n")
    more = log_of([("cone", "tip"), *STEPS[1:]], question_text=["A hat", "", "A board"] * 4)
    added = append_log(log, more, overlap="none")
    assert texts_of(added) == ["A pond", "A pond", "A hat", "A board"]
    assert added.steps["embedding"].to_pylist() == [[1, 2], [1, 2], None, None]
    assert texts_of(append_log(log, more, mode="replace")) == ["A pond", "A hat", "A board"]
    assert texts_of(take_sample(added, drop={"problem": ["circle"]})) == ["A hat", "A board"]


@pytest.mark.parametrize("week", [1, 2])
def test_every_step_of_the_demo_has_text(tmp_path, week):
    write_demo_log(tmp_path / "demo.txt", week=week)
    texts = texts_of(read_log(tmp_path / "demo.txt"))
    assert all(texts)
    assert texts == texts_of(demo_log(week=week))


def saved_in(tmp_path, encoding, circle, square):
    numbers = ",".join(["0.123456"] * 50)
    headings = ",".join(f"e{at}" for at in range(50))
    lines = f"Item,Text,{headings}\ncircle,{circle},{numbers}\nsquare,{square},{numbers}\n"
    (path := tmp_path / "texts.csv").write_text(lines, encoding)
    return path


@pytest.mark.parametrize(
    ("encoding", "circle", "square"),
    [
        ("gbk", "求圆的面积", "正方形的边长是多少"),
        ("cp1251", "Найдите площадь круга", "Чему равна сторона?"),
        ("cp1253", "Βρείτε το εμβαδόν του κύκλου", "Find the side"),
    ],
)
def test_texts_in_another_script_are_refused_until_their_encoding_is_given(
    tmp_path, encoding, circle, square
):
    path = saved_in(tmp_path, encoding, circle, square)
    with pytest.raises(InputError, match=r"texts.csv: It is not in UTF-8.* name its encoding"):
        add_texts(log_of(), path)
    assert texts_of(add_texts(log_of(), path, encoding=encoding)) == [circle, circle, square]


@pytest.mark.parametrize(
    ("circle", "square"),
    [
        ("Calculez l’aire du cercle", "Où est le côté du carré ?"),
        ("Größe der “Fläche”", "5 × 3 ÷ 2"),
        ("½", "90°"),
    ],
)
def test_western_texts_from_excel_need_no_encoding(tmp_path, circle, square):
    assert texts_of(add_texts(log_of(), saved_in(tmp_path, "cp1252", circle, square))) == [
        circle,
        circle,
        square,
    ]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ({"circle": "Round", "square": None}, ["Round", "Round", None]),
        ({";circle;radius": "Half", ";cube;edge": "Not in the log"}, [None, "Half", None]),
        ({("circle", "area"): "Inside", ("square", "side"): "Edge"}, ["Inside", None, "Edge"]),
        ({("", "circle", "radius"): "Half"}, [None, "Half", None]),
    ],
)
def test_a_dict_gives_texts(texts, expected):
    assert texts_of(add_texts(log_of(), texts)) == expected


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({}, "keys of one kind"),
        ({"circle": "Round", ("square", "side"): "Edge"}, "keys of one kind"),
        ({"Item": ["circle"], "Text": ["Round"]}, "gives “Item” no text, but the type list"),
        (["Round", "Half", "Edge"], "path or a pandas DataFrame, not the type list"),
    ],
)
def test_texts_in_another_shape_are_refused(texts, cause):
    with pytest.raises(InputError, match=cause):
        add_texts(log_of(), texts)
