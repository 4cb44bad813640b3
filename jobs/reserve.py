"""A file that holds some of the disk back, and is given up when the rest is full.

SQLite then still has room to record a failure, sign someone in and delete a dataset. No file is stored
until the reserve is back, so that nothing else of ours takes that room.
"""

import os
import shutil
from contextlib import suppress

from django.conf import settings

NAME = "kcboard-reserve"
BYTES = 8 * 2**20  # Twice the size at which SQLite starts to reuse its write-ahead log.
_NEARLY_FULL_BYTES = 2**20


def tend() -> bool:
    """Gives the reserve up or takes it back, as the free space demands. Returns whether it is held."""
    path, free = settings.DATA_DIR / NAME, shutil.disk_usage(settings.DATA_DIR).free
    with suppress(OSError):
        if free < _NEARLY_FULL_BYTES:
            path.unlink(missing_ok=True)
        elif path.exists() and path.stat().st_size == BYTES:
            return True
        elif free >= 2 * BYTES:
            path.write_bytes(os.urandom(BYTES))  # Some file systems would compress zeros away.
            return True
    return False
