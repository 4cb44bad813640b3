"""What reaches the broker, and in which order. The broker is the real folder of messages."""

import threading
from datetime import timedelta

import pytest
from celery import current_app
from django.utils import timezone

from jobs import LONG_QUEUE, QUICK_QUEUE, presence, queue, slots, sweeper
from jobs.attempts import claim, job_task
from jobs.models import ALONE_AFTER_INTERRUPTIONS, Job
from tests.processes import wait_for

pytestmark = pytest.mark.django_db
LONG_AGO = timezone.now() - timedelta(hours=1)


@job_task("do_nothing")
def do_nothing(attempt):
    with attempt.finishing():
        pass


def take(name, most=None):
    """Removes messages as a worker would, and returns their jobs' ids."""
    ids = []
    with current_app.connection_for_read() as broker:
        while len(ids) != most and (message := broker.default_channel.basic_get(name, no_ack=True)):
            ids += message.payload[0]
    return ids


@pytest.fixture(autouse=True)
def empty_queues(settings):
    for path in settings.QUEUE_DIR.iterdir():
        path.unlink()


@pytest.fixture
def committing(django_capture_on_commit_callbacks):
    return lambda: django_capture_on_commit_callbacks(execute=True)


@pytest.fixture
def submit(committing):
    def ids(costs):
        with committing():
            return [job.pk for job in queue.submit(do_nothing, costs)]

    return ids


def test_jobs_go_to_the_queue_for_their_cost_and_only_after_the_commit(committing):
    with committing():
        quick, long = queue.submit(do_nothing, [0.1, 60])
        assert take(QUICK_QUEUE) == []
    assert (take(QUICK_QUEUE), take(LONG_QUEUE)) == ([quick.pk], [long.pk])


def test_a_small_batch_passes_a_large_one(submit):
    large, small = submit([0] * 20), submit([0] * 2)
    assert take(QUICK_QUEUE) == [large[0], small[0], large[1], small[1], *large[2:]]


def test_a_backlog_is_sent_again_only_when_the_broker_has_lost_it(submit):
    ids = submit([0] * 20)
    Job.objects.update(created_at=LONG_AGO)
    presence.expect(1)
    assert take(QUICK_QUEUE, 1) == ids[:1]  # That worker is about to claim it.
    sweeper.send_lost_jobs()
    assert take(QUICK_QUEUE) == ids[1:]

    newer = submit([0])  # So the queue is not empty.
    for _ in range(3):
        sweeper.send_lost_jobs()
    assert take(QUICK_QUEUE) == newer + ids


def test_a_job_is_sent_again_when_it_is_retried_or_taken_back_and_at_last_to_run_alone(submit, committing):
    ids = submit([0])
    queue.cancel(take(QUICK_QUEUE))
    with committing():
        queue.retry(Job.objects.all())
    for _ in range(ALONE_AFTER_INTERRUPTIONS):
        assert take(QUICK_QUEUE) == ids
        claim(*ids)
        Job.objects.update(lease_until=LONG_AGO)
        with committing():
            sweeper.sweep()
    assert (take(QUICK_QUEUE), take(LONG_QUEUE)) == ([], ids)


@pytest.mark.parametrize("interruptions", [(ALONE_AFTER_INTERRUPTIONS, 0), (0, ALONE_AFTER_INTERRUPTIONS)])
def test_a_job_that_keeps_losing_its_worker_runs_beside_no_other(interruptions):
    first, second = (Job(interruptions=count) for count in interruptions)
    order = []

    def run_second():
        with slots.occupying(second):
            order.append("second")

    other_slot = threading.Thread(target=run_second)
    with slots.occupying(first):
        other_slot.start()
        wait_for(lambda: order or not slots.is_free(second.queue), pause=0.001)
        order.append("first")
    other_slot.join()
    assert order == ["first", "second"]


def test_memory_is_freed_between_batches_of_long_jobs_and_not_within_one(submit, monkeypatch):
    monkeypatch.setattr(slots, "_batch_in_memory", None)  # Another test may have left a batch unfinished.
    events = []

    def note(**_):
        events.append("freed")

    slots.memory_wanted.connect(note)
    (first, second, third), (other,), (quick,) = submit([60] * 3), submit([60]), submit([0])
    for job in (first, quick, second, other, third):
        do_nothing(job)
        events.append(job)
    slots.memory_wanted.disconnect(note)
    assert events == [first, quick, second, "freed", "freed", other, "freed", third]
