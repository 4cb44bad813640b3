"""How a Celery worker takes messages: from each queue only while that queue's slot is free."""

import os
import threading
from contextlib import ExitStack
from functools import partial
from typing import Any, cast

import kombu
from celery import bootsteps
from celery.concurrency import thread
from celery.worker import consumer, state
from django.core.files.storage import default_storage
from kombu.exceptions import OperationalError

from jobs import QUEUES, presence, slots
from jobs.storage import StorageError

_IDLE_SECONDS, _GLANCE_SECONDS, _BETWEEN_GLANCES_SECONDS = 1, 0.003, 0.035

_task_ended = threading.Event()


class Consumer(consumer.Consumer):
    def __init__(self, *args: Any, worker_options: dict[str, Any], **options: Any) -> None:
        # Workers know of each other through the database, so they need not talk through the broker.
        silent = {"without_mingle": True, "without_gossip": True, "without_heartbeat": True}
        super().__init__(*args, worker_options=worker_options | silent, **options)
        # What Kombu raises if the broker goes while a connection is being set up. Celery would exit.
        self.connection_errors += (OperationalError,)

    def loop(self, *_: Any) -> None:
        """Replaces Celery's loop, which has one limit for all queues and does not wake when a task ends."""
        on_message = self.create_task_handler()
        with ExitStack() as listening:
            for name, queue in self.app.amqp.queues.consume_from.items():
                channel = self.connection.channel()
                channel.qos.can_consume = partial(slots.is_free, name)
                listening.enter_context(kombu.Consumer(channel, [queue], on_message=on_message))
            self.on_ready()
            while self.blueprint.state == bootsteps.RUN:
                state.maybe_shutdown()
                self.perform_pending_operations()
                self._take_a_message()

    def _take_a_message(self) -> None:
        # Waiting on the broker cannot be interrupted, so it is kept short while a slot may come free.
        _task_ended.clear()
        is_busy = bool(state.requests)
        try:
            self.connection.drain_events(timeout=_GLANCE_SECONDS if is_busy else _IDLE_SECONDS)
        except TimeoutError:
            if is_busy:
                _task_ended.wait(_BETWEEN_GLANCES_SECONDS)


class Pool(thread.TaskPool):
    """A thread for each slot. Threads share loaded logs and kernels, and work on every system."""

    def __init__(self, _concurrency: int, **options: Any) -> None:
        super().__init__(len(QUEUES), **options)

    def on_start(self) -> None:
        # Start every thread now: once a job has taken the memory, there may be none for a stack.
        all_started = threading.Barrier(self.limit)
        for _ in range(self.limit):
            self.executor.submit(all_started.wait)

    def on_apply(self, *args: Any, **options: Any) -> thread.ApplyResult:
        result = super().on_apply(*args, **options)
        result.f.add_done_callback(lambda _: _task_ended.set())
        return result

    def terminate_job(self, pid: int, signal: int | None = None) -> None:
        """A thread cannot be killed. A job stops when its row is cancelled."""

    def on_stop(self) -> None:
        if state.should_terminate:  # A cold shutdown must not wait. The jobs run again when their leases end.
            presence.forget(os.getpid())
            os._exit(1)
        super().on_stop()


class Setup(bootsteps.Step):
    def __init__(self, worker: Any, **options: Any) -> None:
        super().__init__(worker, **options)
        try:
            cast(Any, default_storage).check()
        except StorageError as error:  # This worker would fail every job that it took.
            raise SystemExit(f"kcboard: {error}") from None
        # Set here so that `--pool` and `--concurrency` cannot take a slot away.
        worker.pool_cls, worker.consumer_cls, worker.use_eventloop = Pool, Consumer, False
        # By default, all the workers of a host have one name, and `celery inspect` would show only one.
        if worker.hostname.startswith("celery@"):
            worker.hostname = worker.hostname.replace("celery", f"kcboard-{os.getpid()}", 1)
