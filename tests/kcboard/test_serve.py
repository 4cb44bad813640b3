"""Real processes, real brokers and real SIGKILL, on simulated data."""

from urllib.parse import urlsplit

import psutil
import pytest
import redis

import studentmodels
from kcboard import data_folder
from studentmodels.reading import read_log
from studentmodels.simulation import DEMO_TRUE_MODEL, simulate_log, write_student_steps
from tests.processes import freeze, is_alive, wait_for


@pytest.fixture(scope="module")
def slow_log(tmp_path_factory):
    """Large enough to be caught in the middle of its import and of a fit."""
    path = tmp_path_factory.mktemp("logs") / "slow.txt"
    write_student_steps(simulate_log(rows=150_000, students=300, steps=600, kcs=40).log, path)
    return path


@pytest.fixture(scope="module")
def undisturbed(slow_log):
    log = read_log(slow_log)
    return sorted((name, studentmodels.evaluate(log, name).aic) for name in log.kc_models)


def kill_during(kind, server, workers, dataset):
    """Freezes the workers to look, so that the job is certain to be running when the kill lands."""

    def caught():
        for worker in workers:
            freeze(worker)
        jobs = server.api(f"datasets/{dataset}/leaderboard/")["jobs"]
        assert jobs, "the work ended before it was caught"
        if any(job["kind"] == kind and job["state"] == "running" for job in jobs):
            return True
        for worker in workers:
            worker.resume()
        return False

    wait_for(caught, pause=0.01)
    server.kill()


def unreferenced_files(server):
    columns = {
        "registry_dataset": ["file"],
        "registry_version": ["rows_file", "steps_file", "students_file"],
        "registry_versionupload": ["file"],
        "registry_kcmodel": ["file"],
        "evaluation_run": ["estimates_file"],
    }
    query = " UNION ".join(
        f"SELECT {name} FROM {table}" for table, names in columns.items() for name in names
    )
    referenced = {name for (name,) in server.sql(query)}
    return {path.name for path in (server.data_folder / data_folder.FILES).iterdir()} ^ referenced


@pytest.mark.parametrize(
    "broker",
    [pytest.param("folder", marks=pytest.mark.one_database), "redis"],
)
@pytest.mark.slow
def test_an_upload_survives_sigkill_in_mid_import_mid_fit_and_mid_append(
    broker, own_server, slow_log, undisturbed, request
):
    server = own_server
    (server.folder / "evaluation.py").write_text("raise SystemExit('the wrong evaluation was imported')")
    if broker == "redis" and "CELERY_BROKER_URL" not in server.environment:
        server.environment["CELERY_BROKER_URL"] = request.getfixturevalue("redis_url")
    elif broker == "folder":
        server.environment.pop("CELERY_BROKER_URL", None)
    if url := server.environment.get("CELERY_BROKER_URL"):
        server.environment["KCBOARD_LEASE_SECONDS"] = "3"

    def start():
        server.start()
        if broker == "folder":
            return wait_for(server.process.children)
        redis.Redis.from_url(url).flushall()
        return [server.spawn("celery", "-A", "kcboard", "worker")]

    server.environment["KCBOARD_WORKERS"] = "1" if broker == "folder" else "0"
    workers = start()
    dataset = server.upload(slow_log)
    kill_during("import", server, workers, dataset)
    kill_during("fit", server, start(), dataset)
    workers = start()
    board = server.finished_board(dataset)
    assert sorted((row["name"], row["aic"]) for row in board["results"]) == undisturbed
    if broker == "folder":
        server.api(f"datasets/{dataset}/versions/", "POST", slow_log)
        kill_during("version", server, workers, dataset)
        start()
        second = server.finished_board(dataset)
        assert sorted((row["name"], row["aic"]) for row in second["results"]) == undisturbed
        assert [each["number"] for each in server.api(f"datasets/{dataset}/versions/")] == [1, 2]
        assert server.api(f"datasets/{dataset}/leaderboard/?version=1") == board
    wait_for(lambda: not unreferenced_files(server), seconds=30)


@pytest.mark.slow
def test_the_demo_loads_once_and_workers_live_and_die_with_the_server(own_server):
    server = own_server
    server.environment["KCBOARD_WORKERS"] = "1"
    server.start("--demo")
    (first,) = wait_for(server.process.children)
    first.kill()
    (demo,) = server.api("datasets/")
    assert "simulated" in demo["name"]
    assert server.sign_in_link.endswith(f"/datasets/{demo['id']}/")
    best = server.finished_board(demo["id"])["results"][0]
    assert best["name"] == DEMO_TRUE_MODEL
    assert best["description"]

    (second,) = server.process.children()
    server.process.kill()
    wait_for(lambda: not is_alive(second), seconds=30)

    server.start("--demo")
    assert len(server.api("datasets/")) == 1
    (third,) = wait_for(server.process.children)
    server.process.terminate()
    assert server.process.wait(30) == 0
    assert not is_alive(third)
    assert "Traceback" not in server.output.read_text()


def test_the_server_listens_on_loopback_only(server):
    listening = [each for each in server.process.net_connections() if each.status == psutil.CONN_LISTEN]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]


def test_a_busy_port_or_data_folder_is_refused_in_one_line(server):
    port = urlsplit(server.url).port
    causes = {port: f"Port {port} is in use"}
    if "CELERY_BROKER_URL" not in server.environment:  # With a broker, servers may share a folder.
        causes[0] = "Another KCBoard is serving"
    for option, cause in causes.items():
        refused = server.run("serve", "--port", str(option))
        assert refused.returncode == 1
        (line,) = refused.stderr.splitlines()
        assert cause in line
