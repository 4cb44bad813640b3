"""Limits on how long a PostgreSQL session waits for a lock, or keeps its own while it is silent.

They are set once connected, since PgBouncer refuses them as options of the connection.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django import db
from django.db.backends.base.base import BaseDatabaseWrapper

_TIMEOUTS = {
    "lock_timeout": "10s",
    "idle_in_transaction_session_timeout": "5min",  # A transaction may read a file from S3.
}
_KEEPALIVES = {"tcp_keepalives_idle": "30", "tcp_keepalives_interval": "10", "tcp_keepalives_count": "3"}
# A value from the URL, the role or the database has another source than these, and so is kept.
_SET_UNLESS_CHOSEN = """
    SELECT set_config(name, wanted, false)
    FROM pg_settings JOIN unnest(%s::text[], %s::text[]) AS ours (name, wanted) USING (name)
    WHERE source IN ('default', 'configuration file', 'session')
"""


def set_timeouts(connection: BaseDatabaseWrapper, **signal: Any) -> None:
    _set(connection, _TIMEOUTS | _KEEPALIVES)


@contextmanager
def without_timeouts() -> Iterator[None]:
    """For work that may rightly wait or pause for long: migrating, backing up and restoring."""
    connection = db.connections[db.DEFAULT_DB_ALIAS]
    is_nested = connection.in_atomic_block  # A restore migrates, and goes on afterwards.
    _set(connection, dict.fromkeys(_TIMEOUTS, "0"))
    try:
        yield
    finally:
        if not is_nested:
            with suppress(db.Error):  # The session is gone, and the next one sets its own.
                _set(connection, _TIMEOUTS)


def _set(connection: BaseDatabaseWrapper, values: dict[str, str]) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_SET_UNLESS_CHOSEN, [list(values), list(values.values())])
