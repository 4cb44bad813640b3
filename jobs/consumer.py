"""Receives the messages that wake a worker. Losing the broker must never end the worker."""

from typing import Any

from celery.worker import consumer
from kombu.exceptions import OperationalError


class Consumer(consumer.Consumer):
    def __init__(self, *args: Any, worker_options: dict[str, Any], **options: Any) -> None:
        # Workers know of each other through the database, so they need not talk through the broker.
        silent = {"without_mingle": True, "without_gossip": True, "without_heartbeat": True}
        super().__init__(*args, worker_options=worker_options | silent, **options)
        # What Kombu raises if the broker goes while a connection is being set up. Celery would exit.
        self.connection_errors += (OperationalError,)
