"""A real `celery -A kcboard worker`, with no options."""

import json
import os
import subprocess

import pytest

from kcboard import data_folder
from tests.processes import PATIENCE_SECONDS, SCRIPTS, wait_for
from tests.services import Postgres, Redis
from tests.small_files import log_file

USUAL_LEASE_SECONDS = 15


@pytest.fixture
def log(tmp_path):
    (path := tmp_path / "log.txt").write_bytes(log_file().read())
    return path


def stuck_long_fit(server, log):
    """Returns a dataset whose fit runs as a long job, and cannot end."""
    dataset = server.upload(log)
    server.finished_board(dataset)
    for (name,) in server.sql("SELECT file FROM registry_kcmodel"):
        stored = server.data_folder / data_folder.FILES / name
        stored.unlink()
        os.mkfifo(stored)  # Opening a pipe blocks until someone writes.
    server.sql(
        "UPDATE jobs_job SET cost = 60, state = 'cancelled'"
        " WHERE id = (SELECT min(id) FROM jobs_job WHERE task = 'fit')"
    )
    server.api(f"datasets/{dataset}/retry/", "POST")
    wait_for(lambda: server.sql("SELECT 1 FROM jobs_job WHERE state = 'running'"))
    return dataset


def test_small_uploads_pass_a_stuck_long_fit_and_a_job_of_no_known_task(laptop, log):
    server = laptop
    # If a pause ended the stuck fit's lease, the fit would be shown as waiting.
    server.environment |= {"KCBOARD_WORKERS": "0", "KCBOARD_LEASE_SECONDS": str(PATIENCE_SECONDS)}
    unknown = server.start().upload(log)
    server.sql("UPDATE jobs_job SET task = 'no_such_task'")
    for message in (server.data_folder / data_folder.QUEUE).iterdir():
        message.write_text(message.read_text().replace("import_log", "no_such_task"))
    (server.folder / "jobs.py").write_text("raise SystemExit")  # A user's script must not shadow ours.
    server.spawn("celery", "-A", "kcboard", "worker")
    (job,) = server.finished_board(unknown)["jobs"]
    assert (job["state"], "does not know this kind of job" in job["error"]) == ("failed", True)

    long = stuck_long_fit(server, log)
    # The next long job must wait, and not take the quick slot.
    server.sql("UPDATE jobs_job SET task = 'import_log', cost = 60 WHERE id = %s", job["id"])
    server.api(f"datasets/{unknown}/retry/", "POST")
    assert server.finished_board(server.upload(log))["results"]
    unfinished = server.sql("SELECT task, state FROM jobs_job WHERE state != 'done' ORDER BY id")
    assert unfinished == [("import_log", "waiting"), ("fit", "running")]
    assert server.api(f"datasets/{long}/cancel/", "POST") == {"cancelled": 1}


@pytest.mark.slow
def test_a_teams_worker_idles_quietly_shows_its_fit_and_outlasts_the_broker(laptop, log, program, tmp_path):
    server = laptop
    program(Postgres.program), program(Redis.program)
    with Postgres(tmp_path) as database, Redis(tmp_path) as broker:
        server.environment |= database.environment | broker.environment
        server.environment |= {"KCBOARD_WORKERS": "0", "KCBOARD_LEASE_SECONDS": "1.5"}
        server.start().sql("ALTER DATABASE postgres SET log_statement = 'all'")
        server.spawn("celery", "-A", "kcboard", "worker")
        wait_for(lambda: any(client["cmd"] == "brpop" for client in broker.client.client_list()))
        assert 0 < queries_in_a_lease(database) <= USUAL_LEASE_SECONDS

        stuck_long_fit(server, log)
        command = [SCRIPTS / "celery", "-A", "kcboard", "inspect", "active", "--json"]
        options = {"env": server.environment, "cwd": server.folder, "capture_output": True}
        ((active,),) = json.loads(wait_for(lambda: subprocess.run(command, **options).stdout)).values()
        ((running,),) = server.sql("SELECT id FROM jobs_job WHERE state = 'running'")
        assert (active["name"], active["args"]) == ("fit", [running])

        broker.kill()
        assert server.finished_board(server.upload(log))["results"]


def queries_in_a_lease(database):
    """By PostgreSQL's log. The clock is the worker's own: it renews its row three times in a lease."""
    start = len(database.output.read_text())

    def between_renewals():
        parts = database.output.read_text()[start:].split('UPDATE "jobs_worker"')
        return len(parts) >= 6 and parts[2:5]

    return sum(part.count("LOG:") for part in wait_for(between_renewals))
