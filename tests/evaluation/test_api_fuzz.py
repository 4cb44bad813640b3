"""Schemathesis, on a real server in which each id of 1 names something. Set FUZZ_EXAMPLES for a deep run."""

import os
import subprocess

import pytest

from tests.processes import SCRIPTS, wait_for
from tests.small_files import kc_file, log_file

DEEP = os.environ.get("FUZZ_EXAMPLES")


def with_one_of_everything(server):
    def saved(name, content):
        (server.folder / name).write_bytes(content)
        return server.folder / name

    server.finished_board(server.upload(saved("log.txt", log_file().read())))
    server.api("datasets/1/kc-models/", "POST", saved("models.txt", kc_file().read()))
    heading, *rows = server.fetch("datasets/1/observations/").splitlines()
    coin = b"\n".join([heading + b",held_out_student", *(row + b",0.5" for row in rows)])
    server.api("datasets/1/external-analyses/", "POST", saved("coin.csv", coin), name="Coin")
    server.run("user", "add", "colleague")
    server.api("datasets/1/elo-studies/", "POST")
    server.api("datasets/1/searches/", "POST", start="Unique-step")
    wait_for(lambda: {server.api(f"{kind}/1/")["status"] for kind in ("searches", "elo-studies")} == {"done"})


@pytest.mark.postgres_in_ci
@pytest.mark.slow
def test_schemathesis_finds_no_server_error(own_server):
    own_server.environment |= {"KCBOARD_UPLOADS_PER_HOUR": "1000000", "KCBOARD_SEARCHES_PER_HOUR": "1000000"}
    with_one_of_everything(own_server.start())
    (own_server.folder / "schemathesis.toml").write_text(
        '[parameters]\n"path.id" = 1\n"path.user" = "colleague"\n'
    )
    command = [SCRIPTS / "schemathesis", "run", f"{own_server.url}/api/schema/", "--no-color"]
    command += ["--header", f"Authorization: Token {own_server.token}", "--checks", "not_a_server_error"]
    command += [
        "--max-examples",
        DEEP or "5",
        "--suppress-health-check",
        "all",
        "--generation-database",
        "none",
    ]
    command += ["--phases", "coverage,fuzzing"] if DEEP else ["--phases", "fuzzing", "--seed", "0"]
    for selection in ("--exclude-method", "--include-method"):  # Deleting comes last.
        run = subprocess.run(
            [*command, selection, "DELETE"], cwd=own_server.folder, capture_output=True, text=True
        )
        print(run.stdout)
        assert run.returncode == 0, own_server.output.read_text()[-20_000:]
        own_server.run("user", "hand-over", "colleague", "owner")  # The fuzzer may have given it away.
    assert "Traceback" not in own_server.output.read_text()
