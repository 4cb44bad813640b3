"""The workers' lanes, with what they need to know of this product's memory."""

import gc

import pyarrow as pa

from jobs import lanes
from registry.memory import forget_all


class Lanes(lanes.Lanes):
    def free_memory(self) -> None:
        forget_all()
        gc.collect()
        pa.default_memory_pool().release_unused()
