"""The manual's examples and links. Blocks marked `python` need no server, and those marked `py` do."""

import os
import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from kcboard.client import Client
from studentmodels import add_kc_models, add_texts, observations_file, read_log
from studentmodels.exporting import save
from tests.processes import SCRIPTS

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
REFERENCE = DOCS / "reference"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
# In the order of running. tests/kcboard/test_client.py runs client.md.
SHELL_PAGES = ["api.md", "sharing.md", "editor.md", "python.md", "search.md", "elo.md"]
CLIENT_PAGES = ["sharing.md", "versions.md"]


def examples(page, language="python"):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", re.sub(r"(?s)```.*?```", "", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        exec(examples(REFERENCE / "python.md")[0], {})
    return folder


@pytest.fixture
def _among_example_files(example_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example_files, tmp_path / "examples"))


@pytest.mark.usefixtures("_among_example_files")
@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_python_examples_run_as_written(page):
    names = {}
    with threadpool_limits(1):
        for example in examples(page):
            exec(example, names)
    assert names.keys() - {"__builtins__"}


def test_the_sample_files_are_read_as_described(tmp_path):
    def sample(name):
        block = re.search(r"(^    .+\n)+", (REFERENCE / f"{name}.md").read_text(), re.MULTILINE)[0]
        path = tmp_path / f"{name}.csv"
        path.write_text(textwrap.dedent(block))
        return path

    log = add_texts(add_kc_models(read_log(sample("files")), sample("kc-models")), sample("texts"))
    assert list(log.kc_model("skill").kcs) == ["fractions"]
    assert list(log.kc_model("kc-models").kcs) == ["add", "carry"]
    assert log.steps["text"][1].as_py() == "Solve for x: x + 2 < 7"


@pytest.mark.usefixtures("_among_example_files")
@pytest.mark.slow
def test_shell_and_sharing_examples_run_as_written(laptop, program, monkeypatch):
    assert {page.name for page in PAGES if examples(page, "sh")} == {*SHELL_PAGES, "client.md"}
    # A refusal is recorded, since the shell ignores the status of a pipe's first command.
    strict = f'curl() {{ {program("curl")} --fail-with-body -sS "$@" || echo "$*" >> refused; }}\n'
    script = strict + "".join(block for name in SHELL_PAGES for block in examples(REFERENCE / name, "sh"))
    monkeypatch.setenv("no_proxy", "*")
    laptop.start("--demo")
    save(observations_file(read_log("log.txt")), "rows.csv")
    pd.read_csv("rows.csv")[["observation"]].assign(held_out_student=0.5).to_csv("predictions.csv")
    with Client(laptop.url, laptop.token) as client:
        demo = client.wait(1).set_index("name")
        environment = laptop.environment | {
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "KCBOARD_URL": laptop.url,
            "KCBOARD_TOKEN": laptop.run("token").stdout.strip(),
            "MODEL": str(demo.id["Hidden difficulty"]),
            "no_proxy": "*",
        }
        shell = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)
        assert shell.returncode == 0, shell.stderr
        assert not Path("refused").exists(), Path("refused").read_text()

        assert client.wait(1).set_index("name").aic["Split"] == pytest.approx(demo.aic["True skills"])
        assert set(client.datasets().status) == {"ready"}
        assert len(pd.read_csv("board.csv")) == len(demo) + 1
        for example in (each for name in CLIENT_PAGES for each in examples(REFERENCE / name, "py")):
            exec(example, {"client": client, "dataset": 1})
        assert client.get("datasets/1/sharing/") == {
            "owner": "owner",
            "published": False,
            "shares": [],
            "related": [],
            "notice": "",
        }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def exists(path, anchor):
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not exists(*link)] == []


def test_the_table_of_contents_lists_every_page():
    contents = DOCS / "README.md"
    linked = {DOCS / path for path in re.findall(r"\]\((.+?)\)", contents.read_text())}
    assert set(DOCS.rglob("*.md")) - linked == {contents}
