"""What this process has lately loaded or worked out. Stored files never change, so their names are keys."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

from studentmodels.support.once import lock_for

Value = TypeVar("Value")

_BYTES = 800_000_000
_LEAST_BYTES = 2_000_000  # Bounds the number of small values, whose sizes are rough.
_values: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_BYTES, getsizeof=lambda entry: entry[1])
_lock = threading.Lock()


def remembered(key: Hashable, make: Callable[[], Value], size: Callable[[Value], int]) -> Value:
    """The cached value for `key`, made on first use. Callers share it, so none may change it.

    A value that is larger than the whole budget is kept, and displaces all the others.

    Those who ask while it is being made wait for it.
    """
    with lock_for(key):
        with _lock:
            if key in _values:
                return _values[key][0]
        value = make()
        entry = value, min(max(size(value), _LEAST_BYTES), _BYTES)
        with _lock:
            _values[key] = entry
        return value


def is_remembered(key: Hashable) -> bool:
    with _lock:
        return key in _values


def forget_all() -> None:
    with _lock:
        _values.clear()
