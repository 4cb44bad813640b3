"""What differs on macOS and Windows, as far as Linux can show it."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from typer.testing import CliRunner

from jobs.files import local_path
from kcboard.cli import app
from kcboard.serving import launching
from studentmodels import InputError
from tests.processes import SCRIPTS
from tests.small_files import log_file, own_log_file

PROJECT = Path(__file__).parents[2]
OUR_ENCODING_WARNING = rf"{re.escape(str(PROJECT))}/(?!\.venv)\S+ EncodingWarning"


@pytest.fixture
def western_windows(laptop):
    """Redirected output is in Windows-1252, and a text file opened with no encoding gives a warning."""
    laptop.environment |= {"PYTHONIOENCODING": "cp1252", "PYTHONWARNDEFAULTENCODING": "1"}
    (laptop.folder / "žáci.txt").write_bytes(log_file().read().replace(b"Parity", "Řád".encode()))
    return laptop


@pytest.mark.parametrize(
    ("command", "printed"),
    [
        ("evaluate žáci.txt", "ΔAIC"),
        ("evaluate žáci.txt --format csv", "Řád"),
        ("search žáci.txt --start Řád", "“Řád”"),
        ("--help", "╭"),
        ("user add Jiří", "Jiří"),
        ("user reset Jiří", "no account named Jiří"),
    ],
)
def test_redirected_output_is_utf8(western_windows, command, printed):
    done = western_windows.run(*command.split())
    assert printed in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert not re.search(OUR_ENCODING_WARNING, done.stderr)


def test_a_server_and_its_workers_rely_on_no_code_page_or_piped_input(western_windows):
    server = western_windows
    server.environment |= {"KCBOARD_WORKERS": "1", "KCBOARD_DATA_DIR": str(server.folder / "Jiří")}
    board = server.start().finished_board(server.upload(server.folder / "žáci.txt"))
    assert "Řád" in [row["name"] for row in board["results"]]
    assert "Jiří" in server.output.read_text()
    assert not re.search(OUR_ENCODING_WARNING, server.output.read_text())
    (worker,) = server.process.children()
    assert os.getsid(worker.pid) == worker.pid
    if psutil.LINUX:
        assert Path(f"/proc/{worker.pid}/fd/0").readlink() == Path(os.devnull)


def test_a_worker_whose_server_is_gone_ends(laptop):
    command = [sys.executable, "-m", "kcboard.serving.worker", laptop.folder / "cleared" / "in-use.lock"]
    assert subprocess.run(command, env=laptop.environment, timeout=120).returncode == 0


def test_on_windows_a_worker_skips_the_launcher_and_has_a_group_of_its_own(monkeypatch, tmp_path):
    in_venv = {"executable": "launcher.exe", "_base_executable": "python.exe", "prefix": "venv"}
    monkeypatch.setattr(launching, "sys", SimpleNamespace(platform="win32", base_prefix="base", **in_venv))
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: (command, options))
    command, options = launching.start_python(["-V"], tmp_path, {})
    assert (command, options["creationflags"]) == (["python.exe", "-V"], 0x200)
    assert options["env"]["__PYVENV_LAUNCHER__"] == "launcher.exe"


def test_on_windows_suggested_options_have_double_quotes(monkeypatch, tmp_path):
    (tmp_path / "answers.csv").write_bytes(own_log_file().read().replace(b"place,", b"the place,"))
    monkeypatch.setattr("kcboard.cli.inputs.sys", SimpleNamespace(platform="win32"))
    assert '--map "item=the place"' in CliRunner().invoke(app, ["evaluate", f"{tmp_path}/answers.csv"]).stderr


def test_on_windows_a_copy_that_is_still_open_does_not_hide_why_it_was_refused(monkeypatch):
    def in_use(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(os, "unlink", in_use)
    with pytest.raises(InputError), local_path(log_file()):
        raise InputError("A heading is missing.")


@pytest.mark.parametrize("command", ["evaluate", "elo", "search", "backup", "restore", "user add"])
def test_a_missing_argument_is_named(command):
    done = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert done.exit_code == 2
    assert "Missing argument" in done.stderr


@pytest.mark.slow
def test_links_have_the_servers_port_unless_an_address_is_set(laptop):
    def link(*arguments):
        return re.search(r"http\S+", laptop.run("user", *arguments).stdout)[0]

    laptop.environment["KCBOARD_WORKERS"] = "0"
    laptop.start()
    assert laptop.run("serve", "--port", "0").returncode == 1
    assert link("add", "ada").startswith(f"{laptop.url}/account/")
    assert link("link").startswith(f"{laptop.url}/sign-in/")
    laptop.environment["KCBOARD_URL"] = "http://lab.example.edu"
    assert link("reset", "ada").startswith("http://lab.example.edu/account/")


@pytest.mark.slow
def test_only_postgresql_needs_its_driver(laptop):
    without_driver = "import sys; sys.modules['psycopg'] = None; from kcboard.__main__ import main; main()"

    def run(**variables):
        command = [sys.executable, "-c", without_driver, "user", "list"]
        return subprocess.run(command, env=laptop.environment | variables, capture_output=True, text=True)

    assert "Last sign-in" in run().stdout
    refused = run(DATABASE_URL="postgres:///kcboard")
    assert refused.returncode == 1
    assert refused.stderr == "kcboard: DATABASE_URL needs KCBoard to be installed with its postgres extra.\n"


def pretend_python(path, version, system="linux", machine="x86_64"):
    """An interpreter that gives this account of itself when it is asked with `-c`."""
    code = (
        f"import platform, sys; sys.version_info, sys.platform = {version}, {system!r}; "
        f"platform.machine = lambda: {machine!r}; exec(sys.argv[2])"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", code])} "$@"\n')
    path.chmod(0o755)
    return path


def create_venv(folder, *pythons):
    command = ["sh", PROJECT / "scripts/create-venv.sh", *pythons]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("account", [[(3, 9, 6)], [(3, 14, 0), "darwin", "x86_64"]])
def test_make_says_which_python_it_needs(tmp_path, account):
    refused = create_venv(tmp_path, pretend_python(tmp_path / "python3", *account), "absent")
    assert refused.returncode == 1
    assert "needs Python 3.11 or later" in refused.stderr
    assert not (tmp_path / ".venv").exists()


def test_make_replaces_an_old_pythons_environment_and_keeps_a_usable_one(tmp_path):
    old = pretend_python(tmp_path / ".venv/bin/python", (3, 9, 6))
    assert create_venv(tmp_path, old, SCRIPTS / "python").returncode == 0
    assert old.resolve() == Path(sys.executable).resolve()
    (tmp_path / ".venv/mine").touch()
    assert create_venv(tmp_path, "absent").returncode == 0
    assert (tmp_path / ".venv/mine").exists()
