"""Errors that come from the surroundings rather than from the data or the code."""

import errno
import logging
import ssl
import threading
from collections.abc import Iterator
from enum import Enum

from cachetools import TTLCache
from django.db import InternalError, OperationalError

from jobs.storage import StorageError

logger = logging.getLogger(__name__)


class Outage(Enum):
    DATABASE = "The database is not answering."
    LOCK = "This data is in use by other work, which is slow or has stalled."
    STORAGE = "The file storage cannot be used."
    DISK = "The server's disk is full."
    MEMORY = "The server ran out of memory."


# The starts of PostgreSQL's SQLSTATEs, and of SQLite's error names.
_DATABASE_CODES = {
    Outage.DISK: ("53100", "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"),
    Outage.DATABASE: ("08", "40", "53300", "57P", "SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_IOERR"),
    Outage.LOCK: ("55P03",),
}
_ENDED_FOR_IDLING = "25P03"
_NO_CONNECTION = "08"
_SYSTEM_CODES = {errno.ENOSPC: Outage.DISK, errno.EDQUOT: Outage.DISK, errno.ENOMEM: Outage.MEMORY}
_UNTRUSTED_BROKER = (
    "Its certificate was refused. Check the host name, or name a private CA with ssl_ca_certs in "
    "CELERY_BROKER_URL."
)

_lately_logged: TTLCache[object, bool] = TTLCache(maxsize=100, ttl=60)
_logging = threading.Lock()


def outage_of(error: BaseException | None) -> Outage | None:
    """The kind of outage behind this error, if any, even where a library has wrapped it in its own."""
    return next(filter(None, map(_outage, chain_of(error))), None)


def storage_error(error: BaseException) -> StorageError | None:
    """The `StorageError` behind this error, if any. Its message tells the user what to do."""
    return next((each for each in chain_of(error) if isinstance(each, StorageError)), None)


def is_about_a_certificate(error: BaseException) -> bool:
    return any(isinstance(each, ssl.SSLCertVerificationError) for each in chain_of(error))


def log_once(doing: str, error: Exception, *, is_foreseen: bool = False) -> None:
    """For an error that is met over and over: each kind is logged at most once a minute."""
    outage = outage_of(error)
    kind = outage or (doing, type(error))
    with _logging:
        if kind in _lately_logged:
            return
        _lately_logged[kind] = True
    if outage:
        detail = next(filter(_outage, chain_of(error)))
        logger.error("Could not %s. %s (%s)", doing, outage.value, _first_line(detail))
    # An S3 certificate was handled above as an outage, so this one is Redis's.
    elif is_foreseen and is_about_a_certificate(error):
        logger.error("Could not %s. %s (%s)", doing, _UNTRUSTED_BROKER, _first_line(error))
    elif is_foreseen:
        logger.error("Could not %s. (%s)", doing, _first_line(error))
    else:
        logger.error("Could not %s.", doing, exc_info=error)


def chain_of(error: BaseException | None) -> Iterator[BaseException]:
    """The error, then those that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]


def _outage(error: BaseException) -> Outage | None:
    if isinstance(error, InternalError) and getattr(error.__cause__, "sqlstate", None) == _ENDED_FOR_IDLING:
        return Outage.DATABASE
    if isinstance(error, OperationalError):
        cause = error.__cause__
        code = getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorname", _NO_CONNECTION)
        return next((outage for outage, codes in _DATABASE_CODES.items() if code.startswith(codes)), None)
    # A thread's stack is memory too.
    if isinstance(error, MemoryError) or (type(error) is RuntimeError and "start new thread" in str(error)):
        return Outage.MEMORY
    if isinstance(error, StorageError):
        return Outage.STORAGE
    return _SYSTEM_CODES.get(error.errno or 0) if isinstance(error, OSError) else None
