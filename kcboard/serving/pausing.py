"""Waitress waits without end for a client that has stopped reading its answer. Here it is hung up on."""

import time
from typing import Any

from kcboard.serving.spooling import DrainingChannel

LONGEST_PAUSE_SECONDS = 600
LONGEST_PAUSE_SECONDS_WHILE_OTHERS_WAIT = 15


class ImpatientChannel(DrainingChannel):
    def write_soon(self, data: Any) -> int:
        if not self.total_outbufs_len:  # Until now, the client was waiting for the server.
            self.last_activity = time.time()
        return super().write_soon(data)

    def writable(self) -> bool:
        """Waitress asks this of every connection, at least once a second."""
        if self.total_outbufs_len and self._has_paused_too_long():
            self.handle_close()
            return False
        return bool(super().writable())

    def _has_paused_too_long(self) -> bool:
        paused = time.time() - self.last_activity
        return paused > LONGEST_PAUSE_SECONDS or (
            paused > LONGEST_PAUSE_SECONDS_WHILE_OTHERS_WAIT
            and self.server.task_dispatcher.keeps_others_waiting(self)
        )
