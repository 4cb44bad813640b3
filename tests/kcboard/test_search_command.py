import io
import json
import signal
from dataclasses import replace

import pandas as pd
import pytest
from typer.testing import CliRunner

from kcboard.cli import app
from studentmodels.simulation import simulate_log, write_student_steps


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def log(tmp_path):
    log = simulate_log(students=30, steps=20, kcs=4, rows=1500).log
    models = {name: replace(log.kc_model("True"), name=name) for name in ("Odd, even", "Search-1")}
    write_student_steps(replace(log, kc_models=models), path := tmp_path / "log.txt")
    return path


def test_every_format_gives_the_rows_and_the_saved_winner_has_its_aic(log, tmp_path):
    options = ["--start=Single-KC", "--factors=Odd, even", "--save", saved := tmp_path / "winner.txt"]
    as_json, as_csv, table = (
        run("search", log, *options, "--format", each) for each in ("json", "csv", "table")
    )
    rows = json.loads(as_json.stdout)
    assert list(pd.read_csv(io.StringIO(as_csv.stdout)).bic) == pytest.approx([row["bic"] for row in rows])
    assert f"{rows[0]['aic']:,.2f}" in table.stdout
    assert rows[0]["honest_gain"]["sentence"] in as_json.stderr
    afresh = run("evaluate", log, "--kc-models", saved, "--model=Search-2", "--format=json")
    (row,) = json.loads(afresh.stdout)
    assert (row["name"], row["kcs"], row["aic"]) == (
        rows[0]["name"],
        rows[0]["kcs"],
        pytest.approx(rows[0]["aic"]),
    )


def test_a_start_that_nothing_beats_is_the_winner(log):
    result = run("search", log, "--start=Single-KC", "--factors=Single-KC, Single-KC", "--format=json")
    assert [row["name"] for row in json.loads(result.stdout)] == ["Single-KC"]
    assert "Found no model" in result.stderr


def test_ctrl_c_prints_and_saves_what_was_found(log, tmp_path, monkeypatch):
    monkeypatch.setattr("kcboard.cli.search._tell", lambda _: signal.raise_signal(signal.SIGINT))
    monkeypatch.setattr("studentmodels.search.clock._SECONDS_BETWEEN_ASKING", 0)
    result = run("search", log, "--start=Single-KC", "--format=json", "--save", tmp_path / "kept.txt")
    assert (result.exit_code, json.loads(result.stdout)[0]["kcs"]) == (130, 2)
    assert "Single-KC × " in (tmp_path / "kept.txt").read_text()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--factors=Search-1,Nope", "Nope"),
        ("--seconds=0", "above 0"),
        ("--save={log}", "overwrite"),
        ("--save={log}.d/winner.txt", "folder"),
    ],
)
def test_bad_options_are_explained(log, option, cause):
    result = run("search", log, option.format(log=log))
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
