"""Loads the compiled kernels as a process starts, so that no upload or page waits for them."""

import gc
import logging
from typing import Any

from celery import bootsteps
from django.conf import settings
from django.core.files import locks

import studentmodels

logger = logging.getLogger(__name__)


def warm_up() -> None:
    # On the very first start, one process compiles while the others wait for its cache.
    with (settings.DATA_DIR / "compiling.lock").open("ab") as lock:
        locks.lock(lock, locks.LOCK_EX)
        studentmodels.warm_up()
    # Django and Numba now hold many objects for good. Walking them would pause every few large answers.
    gc.collect()
    gc.freeze()
    logger.info("The kernels are loaded.")


class WarmUp(bootsteps.Step):
    requires = ("jobs.presence:Presence",)  # So that a worker which compiles is known to be alive.

    def create(self, worker: Any) -> None:
        warm_up()
