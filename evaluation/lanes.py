"""The workers' lanes, with what they need to know of this product's memory."""

import gc
import sys

import pyarrow as pa

from jobs import lanes
from registry.memory import remembered


class Lanes(lanes.Lanes):
    def free_memory(self) -> None:
        # A value that claims the whole budget pushes out all others.
        remembered(object(), lambda: None, lambda _: sys.maxsize)
        gc.collect()
        pa.default_memory_pool().release_unused()
