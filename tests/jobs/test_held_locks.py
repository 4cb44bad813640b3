"""A PostgreSQL client that stalls in a transaction, holding the locks of some rows."""

from contextlib import ExitStack
from datetime import timedelta

import psycopg
import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.utils import timezone

from evaluation.datasets.uploads import create_dataset
from jobs import presence, queue, sweeper
from jobs.attempts import claim, job_task, record_outcomes
from jobs.models import Job, LooseFile, Worker
from tests.processes import wait_for
from tests.small_files import log_file

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL locks rows"),
]
LONG_AGO = timezone.now() - timedelta(hours=1)


@job_task("rename_groups")
def rename_groups(attempt):
    with attempt.finishing():
        Group.objects.update(name="renamed")


@pytest.fixture
def stall():
    """Call it with rows to lock. It returns the stalled client, whose `rollback` frees them."""
    with ExitStack() as stack:

        def lock(*rows):
            client = stack.enter_context(psycopg.connect(**connection.get_connection_params()))
            for row in rows:
                query = f"SELECT FROM {row._meta.db_table} WHERE {row._meta.pk.column} = %s FOR UPDATE"
                client.execute(query, [row.pk])
            return client

        run_sql("SET lock_timeout = '100ms'")
        yield lock
    connection.close()


def run_sql(query):
    with connection.cursor() as cursor:
        cursor.execute(query)


def states():
    return list(Job.objects.order_by("pk").values_list("state", flat=True))


def test_a_sweep_passes_over_locked_rows_and_takes_them_later(stall):
    jobs = queue.submit(rename_groups, [0] * 2)
    for number, job in enumerate(jobs):
        claim(job.pk)
        presence.expect(number)
        LooseFile.objects.create(name=str(number), keep_until=LONG_AGO)
    Job.objects.update(lease_until=LONG_AGO)
    Worker.objects.update(alive_until=LONG_AGO)
    stalled = stall(jobs[0], Worker.objects.first(), LooseFile.objects.first())
    sweeper.sweep()
    assert (states(), Worker.objects.count(), LooseFile.objects.count()) == (["running", "waiting"], 1, 1)
    stalled.rollback()
    sweeper.sweep()
    assert (states(), Worker.objects.count(), LooseFile.objects.count()) == (["waiting", "waiting"], 0, 0)


def test_a_job_that_meets_a_lock_lets_the_others_go_first(stall):
    blocked, *others = queue.submit(rename_groups, [0] * 3)
    stalled = stall(Group.objects.create(name="held"))
    rename_groups(blocked.pk)
    stalled.rollback()
    for expected in (*others, blocked):
        assert Job.objects.waiting().first() == expected
        rename_groups(expected.pk)
    assert set(Job.objects.values_list("state", "interruptions")) == {("done", 0)}


def test_an_outcome_that_cannot_be_written_holds_up_no_other_job(stall):
    stalled = []

    @job_task("get_locked")
    def get_locked(attempt):
        stalled.append(stall(Job(pk=attempt.job_id)))
        with attempt.finishing():
            pass

    (locked,), (other,) = queue.submit(get_locked, [0]), queue.submit(rename_groups, [0])
    get_locked(locked.pk)
    rename_groups(other.pk)
    assert states() == ["running", "done"]
    stalled[0].rollback()
    record_outcomes()
    assert states() == ["waiting", "done"]


def test_a_job_whose_own_stall_ended_its_session_runs_again(stall):
    @job_task("stall_while_finishing")
    def stall_while_finishing(attempt):
        with attempt.finishing():
            run_sql("SET idle_in_transaction_session_timeout = '50ms'")
            watcher, pid = stall(), connection.connection.info.backend_pid
            watcher.autocommit = True
            sessions = "SELECT 1 FROM pg_stat_activity WHERE pid = %s"
            wait_for(lambda: not watcher.execute(sessions, [pid]).fetchall())

    (job,) = queue.submit(stall_while_finishing, [0])
    stall_while_finishing(job.pk)
    assert list(Job.objects.values_list("state", "interruptions")) == [("waiting", 0)]


def test_only_the_requests_that_need_a_locked_row_are_refused(stall, client, owner):
    client.force_login(owner)
    held, free = (create_dataset(owner, log_file()) for _ in range(2))
    stall(held, held.job)
    client.raise_request_exception = False
    answer = client.delete(f"/api/datasets/{held.pk}/")
    assert (answer.status_code, answer["Retry-After"]) == (503, "10")
    assert "in use" in answer.json()["detail"]
    for path in ("/", "/queue/", "/health/", f"/api/datasets/{held.pk}/"):
        assert client.get(path).status_code == 200
    assert client.delete(f"/api/datasets/{free.pk}/").status_code == 204


def test_a_worker_recovers_and_runs_the_jobs_behind_locked_ones(own_server, tmp_path):
    server, log = own_server, tmp_path / "log.txt"
    # With no limit on waiting, a worker that waited for a lock even once would never go on.
    server.environment["DATABASE_URL"] += "?options=-c%20lock_timeout%3D0"
    server.environment |= {"KCBOARD_WORKERS": "0", "KCBOARD_LEASE_SECONDS": "2"}
    log.write_bytes(log_file().read())
    server.start()
    *held, dropped = (server.upload(log) for _ in range(3))
    for job in (2, 3):
        server.sql("UPDATE jobs_job SET state = 'running', lease_until = %s WHERE id = %s", LONG_AGO, job)
    with psycopg.connect(server.environment["DATABASE_URL"]) as stalled:
        stalled.execute("SELECT FROM jobs_job WHERE id IN (1, 2) FOR UPDATE")
        server.spawn("celery", "-A", "kcboard", "worker")
        assert server.finished_board(dropped)["results"]
    assert all(server.finished_board(dataset)["results"] for dataset in held)
