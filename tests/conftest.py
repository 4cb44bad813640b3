import os
import shutil
import subprocess
from pathlib import Path

import pytest
import redis
from celery import current_app
from django.contrib.auth.models import User

from evaluation import tasks  # noqa: F401  (registers them with Celery)
from jobs.models import Job
from tests.processes import Server, free_port, wait_for


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("KCBOARD_REAL_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real data: set KCBOARD_REAL_DATA to its folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def program():
    """Finds a program. Without it the test is skipped, except in CI, where it fails."""

    def find(*names):
        if found := next(filter(None, map(shutil.which, names)), None):
            return found
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")

    return find


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `kcboard serve`, shared by all tests."""
    shared = Server(tmp_path_factory.mktemp("server"))
    try:
        yield shared.start()
    finally:
        shared.kill()


@pytest.fixture
def own_server(tmp_path):
    """A `Server` that is not yet started, for a test that kills or configures it."""
    own = Server(tmp_path)
    yield own
    own.kill()


@pytest.fixture
def redis_url(program, tmp_path):
    port = free_port()
    command = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]

    def answers():
        try:
            return redis.Redis("127.0.0.1", port, retry=None).ping()
        except redis.ConnectionError:
            return False

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(answers)
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            process.kill()


@pytest.fixture
def stored_files(settings, tmp_path):
    """Gives the test an empty storage. Call it for the names of the files in there."""
    root = settings.MEDIA_ROOT = tmp_path / "stored"
    return lambda: {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def owner(db, stored_files):
    return User.objects.create_user("ada")


@pytest.fixture
def outsider(db):
    return User.objects.create_user("mallory")


@pytest.fixture
def run_jobs(db, monkeypatch):
    """Call it to run the waiting jobs in this process, and those that they submit."""
    # The heartbeat has its own connection, which cannot see the rows in a test's transaction.
    monkeypatch.setattr("jobs.attempts.HEARTBEAT_SECONDS", 3600)

    def run(most=None):
        done = 0
        while done != most and (job := Job.objects.filter(state=Job.State.WAITING).order_by("pk").first()):
            current_app.tasks[job.task](job.pk)
            done += 1

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & set(item.fixturenames):
            item.add_marker("database")
