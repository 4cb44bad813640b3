"""Rounds of simultaneous uploads, from people who try again until theirs is accepted."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

_PIECES = 10
_PATIENCE_SECONDS = 120


class Uploaders:
    def __init__(self, site, logs, seed):
        self._site, self._logs, self._seed = site, logs, seed
        self.accepted, self.cut_off, self.faults, self.rounds = [], [], [], 0
        self.being_stored = set()
        """The logs whose last byte has been sent, and which have no answer yet."""
        self._stopping = threading.Event()

    def round(self, longest_seconds=0):
        """All start together. Each has a line of its own speed, so they arrive one after another."""
        self.rounds += 1
        chance = random.Random(f"{self._seed} {self.rounds}")
        seconds = [chance.uniform(0, longest_seconds) for _ in self._logs]
        with ThreadPoolExecutor(len(self._logs)) as pool:
            list(pool.map(self._upload, self._logs, seconds))

    def keep_coming(self, longest_seconds):
        while not self._stopping.is_set():
            self.round(longest_seconds)

    def stop(self):
        self._stopping.set()

    def _upload(self, log, seconds):
        form = httpx.Request("POST", self._site.web.url, files={"file": (log.name, log.read_bytes())})
        body, headers = form.read(), {name: form.headers[name] for name in ("Content-Type", "Content-Length")}

        def pieces():
            size = len(body) // _PIECES + 1
            for start in range(0, len(body), size):
                time.sleep(seconds / _PIECES)
                yield body[start : start + size]
            self.being_stored.add(log)

        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                answer = self._site.api.post("/api/datasets/", content=pieces(), headers=headers)
            except httpx.ConnectError:
                time.sleep(0.2)
                continue
            except httpx.TransportError:
                answer = None
            finally:
                self.being_stored.discard(log)
            if answer is not None and answer.status_code == 202:
                return self.accepted.append(answer.json()["id"])
            if answer is not None and answer.status_code != 503:
                return self.faults.append(f"An upload was answered {answer.status_code}: {answer.text[:200]}")
            self.cut_off.append(log)
            time.sleep(0.2)
        return self.faults.append(f"{log.name} was not accepted within {_PATIENCE_SECONDS} s.")
