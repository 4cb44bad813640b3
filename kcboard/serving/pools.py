"""Gives heavy requests and downloads threads of their own, so that the rest of the site always has some.

A request that waits for its turn holds no thread. docs/failures.md states the numbers for users.
"""

import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from typing import Any

from waitress.task import ThreadedTaskDispatcher
from waitress.utilities import Error

from kcboard.serving.weights import Weight, weight_of

THREADS = {Weight.HEAVY: 3, Weight.DOWNLOAD: 4}
THREADS_OF_ONE_ADDRESS = 2
MOST_REQUESTS, MOST_REQUESTS_OF_ONE_ADDRESS = 64, 32
"""In one pool, running or waiting."""


class _BusyError(Error):
    code, reason = 429, "Too Many Requests"

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:
        headers = [("Content-Type", "text/plain; charset=utf-8"), ("Retry-After", "10")]
        return f"{self.code} {self.reason}", headers, self.body.encode()


class _Pool:
    def __init__(self, threads: int) -> None:
        self.dispatcher = ThreadedTaskDispatcher()
        self.dispatcher.set_thread_count(threads)
        self._lock = threading.Lock()
        # An address's first requests are with the dispatcher, and the others wait here.
        self._by_address: defaultdict[str, deque[_Turn]] = defaultdict(deque)

    def admit(self, channel: Any, address: str) -> bool:
        with self._lock:
            own, total = len(self._by_address.get(address, ())), sum(map(len, self._by_address.values()))
            if own >= MOST_REQUESTS_OF_ONE_ADDRESS or total >= MOST_REQUESTS:
                return False
            self._by_address[address].append(turn := _Turn(self, channel, address))
            if own < THREADS_OF_ONE_ADDRESS:
                self.dispatcher.add_task(turn)
            return True

    def finish(self, turn: "_Turn") -> None:
        with self._lock:
            own = self._by_address[turn.address]
            own.remove(turn)
            if len(own) >= THREADS_OF_ONE_ADDRESS:
                self.dispatcher.add_task(own[THREADS_OF_ONE_ADDRESS - 1])
            elif not own:
                del self._by_address[turn.address]

    def keeps_others_waiting(self, channel: Any) -> bool:
        with self._lock:
            for turns in self._by_address.values():
                if any(turn.channel is channel for turn in turns):
                    return len(turns) > THREADS_OF_ONE_ADDRESS or bool(self.dispatcher.queue)
        return False


@dataclass(eq=False)
class _Turn:
    pool: _Pool
    channel: Any
    address: str

    def service(self) -> None:
        try:
            self.channel.service()
        finally:
            self.pool.finish(self)

    def cancel(self) -> None:
        self.channel.cancel()


class Pools:
    """Stands in for Waitress's dispatcher, which keeps the light requests."""

    def __init__(self, light: ThreadedTaskDispatcher, trusted_proxy: str | None) -> None:
        self._light, self._trusted_proxy = light, trusted_proxy
        self._pools = {weight: _Pool(THREADS[weight]) for weight in THREADS}

    def add_task(self, channel: Any) -> None:
        request = channel.requests[0]
        if pool := None if request.error else self._pools.get(weight_of(request.command, request.path)):
            if pool.admit(channel, self._address(channel)):
                return
            request.error = _BusyError("Too many large requests are waiting. Try again in a moment.\n")
        self._light.add_task(channel)

    def keeps_others_waiting(self, channel: Any) -> bool:
        return any(pool.keeps_others_waiting(channel) for pool in self._pools.values())

    def shutdown(self) -> None:
        for pool in self._pools.values():
            pool.dispatcher.set_thread_count(0)  # Without waiting for them, as they are daemons.
        self._light.shutdown()

    def _address(self, channel: Any) -> str:
        peer = channel.addr[0]
        forwarded = channel.requests[0].headers.get("X_FORWARDED_FOR", "").rpartition(",")[2].strip()
        return forwarded if forwarded and self._trusted_proxy in (peer, "*") else peer
