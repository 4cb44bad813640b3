"""Gives a worker's memory back when it has no more use for a large log."""

import gc
from typing import Any

import pyarrow as pa
from celery import bootsteps

from jobs.slots import memory_wanted
from registry.memory import forget_all


def _free_memory(**_: Any) -> None:
    forget_all()
    gc.collect()
    pa.default_memory_pool().release_unused()


class FreeMemory(bootsteps.Step):
    def create(self, worker: Any) -> None:
        memory_wanted.connect(_free_memory)
