import pytest
from typer.testing import CliRunner

from kcboard.cli import app
from kcboard.limits import limits_from_environment
from studentmodels import InputError
from studentmodels.reading import Limits
from tests.small_files import kc_file, log_file


def test_each_variable_sets_its_limit(monkeypatch):
    assert limits_from_environment() == Limits()
    chosen = {"file_bytes": 1, "rows": 2, "columns": 3, "line_bytes": 4, "kcs_per_step": 5}
    for name, value in chosen.items():
        monkeypatch.setenv(f"KCBOARD_MAX_{name.upper()}", str(value))
    assert limits_from_environment() == Limits(**chosen)


@pytest.mark.parametrize("text", ["0", "-1", "10 GB", "1.5", "9" * 30])
def test_a_bad_value_is_refused_by_name(monkeypatch, text):
    monkeypatch.setenv("KCBOARD_MAX_ROWS", text)
    with pytest.raises(InputError, match="KCBOARD_MAX_ROWS"):
        limits_from_environment()


def test_the_command_applies_them_to_logs_and_kc_files(tmp_path):
    log, kcs = tmp_path / "log.txt", tmp_path / "kcs.txt"
    log.write_bytes(log_file().read())
    kcs.write_bytes(kc_file(steps=300).read())
    for rows, refused in (("100", "log.txt"), ("200", "kcs.txt")):
        done = CliRunner().invoke(
            app, ["evaluate", str(log), "--kc-models", str(kcs)], env={"KCBOARD_MAX_ROWS": rows}
        )
        assert done.exit_code == 1
        assert f"Error: {refused}" in done.stderr
        assert rows in done.stderr


def test_the_server_does_not_start_with_a_bad_value(own_server):
    own_server.environment["KCBOARD_MAX_COLUMNS"] = "many"
    done = own_server.run("token")
    assert done.returncode == 1
    assert done.stderr.startswith("kcboard: KCBOARD_MAX_COLUMNS must be")
