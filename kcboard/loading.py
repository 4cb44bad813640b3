"""Starts a process sooner, by sparing the garbage collector what lives until exit anyway."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_libraries() -> Iterator[None]:
    """Nothing is collected during the block, and what it made is left out of every later collection."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
