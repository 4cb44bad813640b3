import errno
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import OperationalError, connection
from django.utils import timezone

from jobs import files, presence, queue, sweeper
from jobs.attempts import HEARTBEAT_SECONDS, LeaseLostError, claim, job_task, record_outcomes, spare_threads
from jobs.models import Job, LooseFile, Worker
from jobs.storage import StorageError, StorageOutageError
from studentmodels import InputError
from studentmodels.support.threads import usable_cores
from tests.processes import wait_for

pytestmark = pytest.mark.django_db
LONG_AGO = timezone.now() - timedelta(hours=1)


class Killed(BaseException):
    """Skips the clean-up that an ordinary error gets."""


@job_task("add_group")
def add_group(attempt):
    with attempt.finishing():
        Group.objects.create(name=f"attempt {attempt.number}")


@pytest.fixture
def job():
    return queue.submit(add_group, [0])[0]


def now(job):
    return Job.objects.get(pk=job.pk)


def expire_leases():
    Job.objects.update(lease_until=LONG_AGO)
    sweeper.sweep()


def test_a_repeated_message_does_the_work_once(job):
    add_group(job.pk)
    add_group(job.pk)
    assert (now(job).state, now(job).progress, Group.objects.count()) == ("done", 1, 1)


def test_a_running_job_is_neither_claimed_nor_swept(job):
    assert claim(job.pk)
    sweeper.sweep()
    assert claim(job.pk) is None
    assert now(job).state == "running"


def test_a_worker_that_lost_its_lease_can_neither_commit_nor_fail_the_job(job):
    stale = claim(job.pk)
    expire_leases()
    assert claim(job.pk).number == 2
    with pytest.raises(LeaseLostError), stale.finishing():
        Group.objects.create(name="stale")
    assert not stale.fail("late")
    assert (now(job).state, Group.objects.count()) == ("running", 0)


def test_a_job_that_keeps_killing_workers_fails_and_can_be_retried(job):
    for _ in range(sweeper.MOST_INTERRUPTIONS):
        assert claim(job.pk)
        expire_leases()
    assert now(job).state == "failed"
    assert "memory" in now(job).error
    assert queue.retry(Job.objects.all()) == 1
    add_group(job.pk)
    assert (now(job).state, now(job).error) == ("done", "")
    assert queue.retry(Job.objects.all()) == 0


def test_a_cancelled_job_stops_at_its_next_report(job):
    attempt = claim(job.pk)
    queue.cancel([job.pk])
    attempt.renew()
    with pytest.raises(LeaseLostError):
        attempt.report(0.5)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (InputError("Line 3 is wrong."), "Line 3 is wrong."),
        (OSError(errno.ENOSPC, "full"), "disk is full"),
        (StorageError("S3 has no such bucket."), "S3 has no such bucket."),
        (KeyError("private"), "unexpected KeyError"),
    ],
)
def test_a_failure_shows_its_cause_and_stores_nothing(error, cause, stored_files):
    def work(attempt):
        with files.storing([ContentFile(b"half")], attempt):
            Group.objects.create(name="half")
            raise error

    task = job_task(type(error).__name__)(work)
    (job,) = queue.submit(task, [0])
    task(job.pk)
    assert now(job).state == "failed"
    assert cause in now(job).error
    assert "private" not in now(job).error
    assert (Group.objects.count(), LooseFile.objects.count(), stored_files()) == (0, 0, set())


@pytest.mark.django_db(transaction=True)
def test_the_heartbeat_renews_the_lease_and_writes_the_progress(monkeypatch):
    monkeypatch.setattr("jobs.attempts.HEARTBEAT_SECONDS", HEARTBEAT_SECONDS)

    @job_task("wait_for_a_heartbeat")
    def wait_for_a_heartbeat(attempt):
        Job.objects.update(lease_until=LONG_AGO)
        attempt.report(0.25)
        wait_for(Job.objects.filter(progress=0.25, lease_until__gt=timezone.now()).exists)
        with attempt.finishing():
            pass

    (job,) = queue.submit(wait_for_a_heartbeat, [0])
    wait_for_a_heartbeat(job.pk)
    assert now(job).state == "done"


def test_the_files_of_a_killed_attempt_go_when_its_lease_ends(job, stored_files):
    with pytest.raises(Killed), files.storing([ContentFile(b"half")], claim(job.pk)):
        raise Killed
    sweeper.sweep()
    assert len(stored_files()) == 1
    expire_leases()
    assert stored_files() == set()


def test_the_files_of_a_killed_attempt_go_when_its_job_is_deleted(job, stored_files):
    with pytest.raises(Killed), files.storing([ContentFile(b"half")], claim(job.pk)):
        raise Killed
    job.delete()
    sweeper.sweep()
    assert stored_files() == set()


def test_the_files_of_a_killed_request_go_at_the_next_start_and_committed_ones_stay(stored_files):
    with files.storing([ContentFile(b"whole")]) as kept:
        pass
    with pytest.raises(Killed), files.storing([ContentFile(b"half")]):
        raise Killed
    sweeper.sweep()
    assert len(stored_files()) == 2
    sweeper.resume_all()
    assert stored_files() == set(kept)


def test_a_lone_job_gets_every_core_and_busy_workers_share_them(job, settings):
    settings.WORKERS = usable_cores()
    assert spare_threads() == usable_cores()
    queue.submit(add_group, [0] * usable_cores())
    assert spare_threads() == 1


def wrapped(error):
    """As a reader that blames the file would raise it."""
    blame = InputError("The workbook is damaged.")
    blame.__context__ = error
    return blame


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "no"),
        RuntimeError("can't start new thread"),
        wrapped(MemoryError()),
    ],
    ids=repr,
)
def test_a_job_fails_for_memory_only_once_it_has_run_alone(error):
    def work(attempt):
        raise error

    task = job_task(f"short_of_memory_{type(error).__name__}")(work)
    (job,) = queue.submit(task, [0])
    task(job.pk)
    assert (now(job).state, now(job).runs_alone) == ("waiting", True)
    task(job.pk)
    assert (now(job).state, now(job).error) == (
        "failed",
        "The worker ran out of memory. Free some, then retry.",
    )


@pytest.mark.django_db(transaction=True)
def test_losing_the_database_is_not_held_against_a_job():
    def refuse(*arguments):
        raise OperationalError("the connection is lost")

    @job_task("lose_the_database")
    def lose_the_database(attempt):
        connection.execute_wrappers.append(refuse)
        Job.objects.count()

    (job,) = queue.submit(lose_the_database, [0])
    for _ in range(sweeper.MOST_INTERRUPTIONS + 1):
        try:
            lose_the_database(job.pk)
        finally:
            connection.execute_wrappers.remove(refuse)
        assert now(job).state == "running"
        record_outcomes()
    assert (now(job).state, now(job).interruptions) == ("waiting", 0)


def test_a_job_waits_for_a_storage_that_is_not_answering(monkeypatch):
    monkeypatch.setattr("jobs.attempts._PAUSE_FOR_STORAGE_SECONDS", 0)

    @job_task("lose_the_storage")
    def lose_the_storage(attempt):
        raise StorageOutageError("S3 is not answering.")

    (job,) = queue.submit(lose_the_storage, [0])
    lose_the_storage(job.pk)
    assert (now(job).state, now(job).attempt, now(job).interruptions) == ("waiting", 1, 0)


def test_a_write_that_arrives_after_its_timeout_is_removed(job, stored_files):
    with pytest.raises(StorageOutageError), files.storing([ContentFile(b"late")], claim(job.pk)) as (name,):
        raise StorageOutageError("S3 is not answering.")
    default_storage.delete(name)
    expire_leases()
    default_storage.save(name, ContentFile(b"late"))
    LooseFile.objects.update(keep_until=LONG_AGO)
    sweeper.sweep()
    assert stored_files() == set()


def test_a_restart_counts_against_a_job_only_if_its_worker_was_killed(job):
    claim(job.pk)
    sweeper.resume_all()
    assert (now(job).state, now(job).interruptions) == ("waiting", 0)
    presence.expect(1)
    claim(job.pk)
    sweeper.resume_all()
    assert (now(job).state, now(job).interruptions, presence.any_worker_alive()) == ("waiting", 1, False)


def test_a_silent_worker_is_not_alive_and_is_swept_away():
    presence.expect(1)
    sweeper.sweep()
    assert presence.any_worker_alive()
    Worker.objects.update(alive_until=LONG_AGO)
    assert not presence.any_worker_alive()
    sweeper.sweep()
    assert not Worker.objects.exists()
