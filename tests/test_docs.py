import re
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from studentmodels.exporting import kc_model_file, q_matrix_file, save
from studentmodels.simulation import demo_log, write_student_steps

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_python_examples_run_as_written(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = demo_log()
    for name in ("log.txt", "this-week.txt"):
        write_student_steps(log, name)
    save(kc_model_file(log, [log.kc_model("Too fine")]), "my-models.txt")
    save(q_matrix_file(log, log.kc_model("Too fine")), "q-matrix.csv")
    Path("answers.csv").write_text("who,card,ok,topic\na,x,1,k\na,y,0,k\n")
    names = {}
    with threadpool_limits(1):
        for example in examples(page):
            exec(example, names)
    assert names.keys() - {"__builtins__"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
