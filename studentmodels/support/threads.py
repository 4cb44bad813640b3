import os
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _InThisThread(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


class _Threads(ThreadPoolExecutor):
    def __exit__(self, *failure: Any) -> None:
        # After Ctrl-C, a cancellation or an error, nobody wants the work that is still queued.
        self.shutdown(cancel_futures=failure[0] is not None)


def thread_pool(threads: int) -> Executor:
    return _Threads(threads) if threads > 1 else _InThisThread()
