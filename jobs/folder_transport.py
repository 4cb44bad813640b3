"""A Kombu transport that keeps each message as a file, for workers on one machine.

Kombu's own filesystem transport lets a worker take a message that is still being written, which stops the
worker, and needs pywin32 on Windows. Here a message appears by a rename and is claimed by its removal.
"""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json


class Channel(virtual.Channel):
    @property
    def _folder(self) -> Path:
        return Path(self.connection.client.transport_options["folder"])

    def _messages(self, queue: str) -> list[str]:
        """By priority, then by age."""
        names = os.listdir(self._folder)  # noqa: PTH208  (a Path for each would slow a long queue)
        return sorted(name for name in names if name.endswith(f".{queue}"))

    def _put(self, queue: str, message: dict[str, Any], **kwargs: Any) -> None:
        draft = (
            self._folder / f"{self._get_message_priority(message)}-{time.time_ns():020}-{uuid.uuid4().hex}"
        )
        draft.write_text(json.dumps(message), encoding="utf-8")
        draft.rename(f"{draft}.{queue}")

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for name in self._messages(queue):
            # Another worker was first, or a power cut emptied the file.
            with suppress(FileNotFoundError, PermissionError, ValueError):
                content = (self._folder / name).read_bytes()
                (self._folder / name).unlink()
                return json.loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        names = self._messages(queue)
        for name in names:
            (self._folder / name).unlink(missing_ok=True)
        return len(names)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
