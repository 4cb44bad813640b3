import errno
import io
import logging

import pytest
import redis
from django.db import OperationalError, connection
from django.test import Client

from jobs import outages, queue
from jobs.attempts import job_task
from jobs.storage import StorageError
from studentmodels import InputError

STUDENT = "Stu_" + "marker"  # In two parts, since a traceback quotes the code.


@pytest.fixture
def log(caplog):
    """Call it for what the real handler has written, at INFO."""
    (console,) = [handler for handler in logging.getLogger().handlers if handler.name == "console"]
    for name in ("kcboard", "jobs"):
        caplog.set_level(logging.INFO, name)
    outages._lately_logged.clear()
    text = io.StringIO()
    usual = console.setStream(text)
    yield text.getvalue
    console.setStream(usual)


@pytest.fixture
def visitor(owner):
    client = Client(raise_request_exception=False)
    client.force_login(owner)
    return client


def raising(error):
    def execute(*arguments):
        raise error

    return connection.execute_wrapper(execute)


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (OperationalError("db.internal is gone"), 503, "The database is not answering"),
        (StorageError("S3 has no such bucket."), 503, "S3 has no such bucket."),
        (OSError(errno.ENOSPC, "full"), 507, "disk is full"),
        (MemoryError(), 503, "ran out of memory"),
    ],
)
def test_an_outage_has_a_clear_answer_and_one_line_in_the_log(visitor, log, error, status, words):
    with raising(error):
        page, api = visitor.get("/"), visitor.get("/api/datasets/")
        script = visitor.post("/datasets/new/", headers={"Accept": "application/json"})
    assert {page.status_code, api.status_code, script.status_code} == {status}
    assert all(words in text for text in (page.text, api.json()["detail"], script.json()["errors"][0]))
    assert "db.internal" not in page.text + api.text
    assert (log().count("ERROR"), log().count("Traceback"), log().count(f" {status} ")) == (1, 0, 3)


def test_losing_redis_in_the_middle_of_a_message_logs_no_traceback(log):
    logging.getLogger("celery.worker.request").critical(
        "Couldn't ack", exc_info=redis.ConnectionError("reset")
    )
    assert log().endswith("Couldn't ack\nRedis is not answering: reset\n")


def test_no_line_has_a_query_a_password_link_or_a_value_from_an_error(visitor, log):
    link = "/account/reset/MQ/abc-secret/"
    visitor.get(f"/?search={STUDENT}")
    visitor.get(link)
    visitor.get(link.rstrip("/"))
    Client(enforce_csrf_checks=True).post(link)
    with raising(KeyError(STUDENT)):
        assert visitor.get(link).status_code == 500
        assert "log has the cause" in visitor.get("/api/datasets/7/").json()["detail"]
    for kept in (
        "GET /account/reset/<uidb64>/<token>/ 500",
        "GET /api/datasets/7/ 500",
        "Forbidden",
        "KeyError",
    ):
        assert kept in log()
    assert not any(secret in log() for secret in (STUDENT, "abc-secret"))


@pytest.mark.parametrize("kind", [InputError, ValueError])
def test_a_failed_job_logs_nothing_of_the_data(db, log, kind):
    def work(attempt):
        raise kind(f"{STUDENT} is wrong")

    task = job_task(f"quoting_{kind.__name__}")(work)
    task(queue.submit(task, [0])[0].pk)
    assert ": failed, " in log()
    assert ("Traceback" in log()) == (kind is ValueError)
    assert STUDENT not in log()
