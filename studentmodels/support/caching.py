import functools
from typing import Any, TypeVar

from studentmodels.support.once import lock_for

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):  # noqa: N801
    """Locked by instance. Python 3.11 has one for all, so small jobs would wait for huge ones."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        with lock_for((id(instance), self)):
            if self.attrname not in vars(instance):
                vars(instance)[self.attrname] = self.func(instance)
            return vars(instance)[self.attrname]
