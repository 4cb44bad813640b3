"""Arrays that grow with the keys in use, for when most keys never will be."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Slots:
    """Numbers keys as they come. Slot 0 stands for each key that has none yet."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, int] = {}

    @property
    def count(self) -> int:
        return len(self._slots) + 1

    def find(self, key: Hashable) -> int:
        return self._slots.get(key, 0)

    def take(self, key: Hashable) -> int:
        """Gives the key a slot if it has none."""
        return self._slots.setdefault(key, len(self._slots) + 1)


def with_room(array: NDArray[Any], length: int, fill: float, axis: int = 0) -> NDArray[Any]:
    """At least this long. It grows to twice that, so copying costs a constant for each element."""
    if array.shape[axis] >= length:
        return array
    shape = list(array.shape)
    shape[axis] = 2 * length - shape[axis]
    return np.concatenate([array, np.full(shape, fill, array.dtype)], axis)
