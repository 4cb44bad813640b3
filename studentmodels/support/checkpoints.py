"""Lets a caller stop long work that takes no `progress`, however deep in it the time goes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None]] = ContextVar("check", default=lambda: None)


class StoppedError(Exception):
    """What a check raises. It is no fault of the input, so code that goes on after one must let it pass."""


def checkpoint() -> None:
    """Call it in each round of a loop that may run for long."""
    _check.get()()


@contextmanager
def checking(check: Callable[[], None]) -> Iterator[None]:
    """Within this, each checkpoint in this thread calls `check`."""
    token = _check.set(check)
    try:
        yield
    finally:
        _check.reset(token)
