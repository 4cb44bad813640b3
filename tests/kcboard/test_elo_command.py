import io
import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from kcboard.cli import app
from tests.small_files import log_file


def elo(*arguments):
    return CliRunner().invoke(app, ["elo", *map(str, arguments)])


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "log.txt").write_bytes(log_file().read().replace(b"Parity", b"Odd, even"))
    return path


def test_every_format_gives_the_rows_and_notes_stay_apart(log):
    as_json, as_csv, table = (elo(log, "--tune", "--format", each) for each in ("json", "csv", "table"))
    rows = json.loads(as_json.stdout)
    assert list(pd.read_csv(io.StringIO(as_csv.stdout)).auc) == pytest.approx([row["auc"] for row in rows])
    assert f"{rows[0]['auc_low']:.4f} to {rows[0]['auc_high']:.4f}" in table.stdout
    assert "no response times" in as_json.stderr


@pytest.mark.parametrize(
    ("given", "used"), [("Odd, even", "Odd, even"), ("Single-KC, Unique-step", "Single-KC > Unique-step")]
)
def test_levels_split_on_commas_unless_they_are_one_name(log, given, used):
    assert f"Levels: {used}." in elo(log, "--levels", given, "--protocol", "online").stderr


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--concepts=Nope", "Nope"), ("--fast-seconds=nan", "at least 0.001"), ("--alpha=-1", "Alpha")],
)
def test_bad_settings_are_explained(log, option, cause):
    result = elo(log, option)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("options", "rates"),
    [
        ([], "α and β tuned"),
        (["--answer-options=4"], "The guessing floor is 1 in 4."),
        (["--no-tune"], "α = 1 and β = 0.1, not tuned"),
        (["--alpha=0.4", "--beta=0.05"], "α = 0.4 and β = 0.05, not tuned"),
    ],
)
def test_the_notes_give_the_rates_and_the_guessing_floor(log, options, rates):
    result = elo(log, *options)
    assert rates in result.stderr
    assert "item_average (baseline)" in result.stdout


def test_geography_matches_the_papers_own_models(real_data):
    folder = real_data / "geography"
    options = ["--concepts=level 1", "--levels=level 1,level 2", "--protocol=online", "--fast-seconds=7"]
    result = elo(folder / "answers.csv.gz", "--kc-models", folder / "concepts.csv", *options, "--format=json")
    rows = {(row["domain"], row["time"]): row for row in json.loads(result.stdout) if not row["skips"]}
    for expected in pd.read_csv(folder / "elo-expected.tsv", sep="\t").to_dict("records"):
        for metric in ("rmse", "rmse_ternary", "auc"):
            assert rows[expected["domain"], expected["time"]][metric] == pytest.approx(
                expected[metric], abs=1e-6
            )
