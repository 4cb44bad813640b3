import gc
import os
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from celery import current_app
from django.contrib.auth.models import User

from evaluation.datasets import tasks  # noqa: F401  (registers them with Celery)
from evaluation.versions import importing  # noqa: F401
from jobs.models import Job
from jobs.s3_storage import S3Storage
from studentmodels.models import STUDENT_MODELS
from tests.processes import PATIENCE_SECONDS, Server
from tests.services import S3, Redis, find_program, new_database


@pytest.fixture(scope="session", autouse=True)
def _pauses_change_nothing():
    """Keeps the product's timers from firing in this process merely because the machine is busy."""
    with pytest.MonkeyPatch.context() as patch:
        # The heartbeat has its own connection, which cannot see the rows in a test's transaction.
        patch.setattr("jobs.attempts.HEARTBEAT_SECONDS", 3600)
        patch.setattr("jobs.s3_storage._SILENT_SECONDS", PATIENCE_SECONDS)
        patch.setattr("kcboard.status.health._PATIENCE_SECONDS", PATIENCE_SECONDS)
        patch.setattr("kcboard.serving.pausing.LONGEST_PAUSE_SECONDS_WHILE_OTHERS_WAIT", PATIENCE_SECONDS)
        patch.setattr("studentmodels.search.clock.monotonic", time.process_time)
        yield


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
        if found := next(filter(None, map(find_program, names)), None):
            return found
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")

    return find


@contextmanager
def _installation(folder):
    """With DATABASE_URL set, it has a new database on that server, and its workers use a Redis of its own."""
    server = Server(folder, KCBOARD_WORKERS="1")
    with ExitStack() as stack:
        if url := os.environ.get("DATABASE_URL"):
            server.environment |= stack.enter_context(Redis(folder)).environment
            server.environment |= {"DATABASE_URL": new_database(url)}
        stack.callback(server.kill)
        yield server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real `kcboard serve`, shared by all tests."""
    with _installation(tmp_path_factory.mktemp("server")) as shared:
        yield shared.start()


@pytest.fixture
def own_server(tmp_path):
    """A `Server` that is not yet started, for a test that kills or configures it."""
    with _installation(tmp_path) as own:
        yield own


@pytest.fixture
def laptop(tmp_path_factory):
    """The same, but always on SQLite and the queue in its data folder."""
    own = Server(tmp_path_factory.mktemp("laptop"))
    yield own
    own.kill()


@pytest.fixture
def redis_url(program, tmp_path):
    program(Redis.program)
    with Redis(tmp_path / "broker") as broker:
        yield broker.url


@pytest.fixture(scope="session")
def s3(program, tmp_path_factory):
    """Shared, since it is slow to start. `new_bucket` gives a test room of its own."""
    program(S3.program)
    with S3(tmp_path_factory.mktemp("s3")) as service:
        yield service


@pytest.fixture
def s3_storage(s3, monkeypatch):
    """Call it for a storage on an empty bucket, with any options changed."""
    variables = s3.new_bucket()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    options = {
        "bucket_name": s3.bucket,
        "endpoint_url": variables["KCBOARD_S3_ENDPOINT"],
        "access_key": variables["AWS_ACCESS_KEY_ID"],
        "secret_key": variables["AWS_SECRET_ACCESS_KEY"],
    }
    return lambda **changes: S3Storage(**options | changes)


@pytest.fixture
def stored_files(settings, tmp_path):
    """Gives the test an empty storage. Call it for the names of the files in there."""
    root = settings.MEDIA_ROOT = tmp_path / "stored"
    return lambda: {path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def few_models():
    """Leaves only some quick student models registered in this process, and gives their names."""
    every, names = dict(STUDENT_MODELS), ["afm", "pfa", "ifa", "elo", "step_average"]
    STUDENT_MODELS.clear()
    STUDENT_MODELS.update({name: every[name] for name in names})
    yield names
    STUDENT_MODELS.clear()
    STUDENT_MODELS.update(every)


@pytest.fixture
def owner(db, stored_files):
    return User.objects.create_user("ada")


@pytest.fixture
def outsider(db):
    return User.objects.create_user("mallory")


@pytest.fixture
def run_jobs(db):
    """Call it to run the waiting jobs in this process, and those that they submit."""

    def run(most=None):
        done = 0
        while done != most and (job := Job.objects.filter(state=Job.State.WAITING).order_by("pk").first()):
            current_app.tasks[job.task](job.pk)
            done += 1

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # The science's short tests go last, so that parallel runs end together.
    items.sort(key=lambda item: item.nodeid.startswith("tests/studentmodels/"))
    for item in items:
        fixtures = set(item.fixturenames)
        uses_database = {"db", "transactional_db", "server", "own_server"} & fixtures
        # What a browser adds to a page's other tests is the same on any database.
        once_is_enough = "browser" in fixtures or item.get_closest_marker("one_database")
        if (uses_database or item.get_closest_marker("django_db")) and not once_is_enough:
            item.add_marker("database")
            # These packages hold what differs between the databases, so their quick tests run on both.
            is_about_storage = item.path.parent.name in ("jobs", "registry") and "own_server" not in fixtures
            if not (is_about_storage or item.get_closest_marker("both_databases")):
                item.add_marker("postgres_in_ci")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """What outlives a test is mostly libraries, so the garbage collector need not walk it again and again."""
    gc.collect()
    gc.freeze()
