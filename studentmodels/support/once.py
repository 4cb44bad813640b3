"""Lets one thread work a value out while the others that want it wait."""

import threading
from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Any
from weakref import WeakValueDictionary

_locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_guard = threading.Lock()


def lock_for(key: Hashable) -> AbstractContextManager[Any]:
    """The same lock for equal keys, for as long as any thread holds or awaits it."""
    with _guard:
        return _locks.setdefault(key, threading.RLock())
