"""Keeps stored files in step with the rows that refer to them, wherever a process is killed.

A file is listed as loose before it is written, and again by the transaction that deletes its row. Sweeps
remove loose files and no others, so pointing KCBoard at the wrong database cannot destroy any.
"""

import errno
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO, Any, cast

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Exists, OuterRef
from django.db.models.fields.files import FieldFile
from django.db.models.functions import Now

from jobs import reserve
from jobs.attempts import Attempt
from jobs.models import Job, LooseFile
from jobs.outages import Outage, log_once, outage_of, storage_error
from jobs.row_locks import unlocked
from jobs.storage import LARGEST_IN_MEMORY, StorageOutageError

Content = File | Callable[[IO[bytes]], None]
"""A file to store, or a function that writes one."""

_LONGEST_REQUEST = timedelta(hours=6)
_LATEST_ARRIVAL = timedelta(minutes=10)


@contextmanager
def storing(contents: Sequence[Content], attempt: Attempt | None = None) -> Iterator[list[str]]:
    """Stores the files, then gives their names to a transaction that creates the rows referring to them.

    The transaction finishes `attempt`, if there is one. Unless it commits, the files are removed.
    """
    if not reserve.tend():
        raise OSError(errno.ENOSPC, "Too little room is left in the data folder")
    names = [uuid.uuid4().hex for _ in contents]
    writer = {"job_id": attempt.job_id, "attempt": attempt.number} if attempt else {}
    keep_until = Now() if attempt else Now() + _LONGEST_REQUEST
    LooseFile.objects.bulk_create(LooseFile(name=name, keep_until=keep_until, **writer) for name in names)
    try:
        for name, content in zip(names, contents, strict=True):
            _save(name, content)
        with attempt.finishing() if attempt else transaction.atomic():
            yield names
            LooseFile.objects.filter(name__in=names).delete()
    except Exception as error:
        # The commit may have gone through before the database went. If not, the files are still loose.
        is_in_doubt = isinstance(error, OperationalError | InterfaceError)
        if isinstance(storage_error(error), StorageOutageError):
            # A write that timed out may yet arrive, and would outlive a removal made now.
            with suppress(Exception):
                LooseFile.objects.filter(name__in=names).update(keep_until=Now() + _LATEST_ARRIVAL)
        elif not is_in_doubt or outage_of(error) in (Outage.DISK, Outage.LOCK):
            # If this fails too, a sweep finishes it, and the first error is the one to report.
            with suppress(Exception):
                _remove(names)
        raise


def discard(names: Iterable[str | None]) -> None:
    """Call this in the transaction that deletes the files' rows."""
    stored = [name for name in names if name]
    LooseFile.objects.bulk_create(LooseFile(name=name, keep_until=Now()) for name in stored)

    def remove() -> None:
        try:
            _remove(stored)
        except Exception as error:  # The deletion stands, and a sweep finishes it.
            log_once("remove deleted files", error)

    transaction.on_commit(remove)


def remove_abandoned(*, even_of_requests: bool = False) -> None:
    writer = Job.objects.filter(pk=OuterRef("job_id"), attempt=OuterRef("attempt"), state=Job.State.RUNNING)
    loose = LooseFile.objects.filter(~Exists(writer))
    due = loose if even_of_requests else loose.filter(keep_until__lte=Now())
    with unlocked(due) as free:
        names = list(free.values_list("name", flat=True))
    _remove(names)


@contextmanager
def local_path(file: File) -> Iterator[Path]:
    """A path to the content of an upload or a stored file. It is copied only if it is not on a disk here."""
    if hasattr(file, "temporary_file_path"):
        yield Path(file.temporary_file_path())
    elif isinstance(file, FieldFile) and isinstance(file.storage, FileSystemStorage):
        yield Path(file.path)
    else:
        # An error can keep the copy open, and Windows cannot remove it then. It goes with the scratch folder.
        scratch = settings.FILE_UPLOAD_TEMP_DIR
        with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
            path = Path(folder, "copy")
            with path.open("wb") as copy:
                if isinstance(file, FieldFile):
                    cast(Any, file.storage).download(file.name, copy)  # Opening it would make a second copy.
                else:
                    copy.writelines(file.chunks())
            yield path


def _save(name: str, content: Content) -> None:
    if isinstance(content, File):
        default_storage.save(name, content)
        return
    with tempfile.SpooledTemporaryFile(LARGEST_IN_MEMORY, dir=str(settings.FILE_UPLOAD_TEMP_DIR)) as written:
        content(written)
        default_storage.save(name, File(written))


def _remove(names: Sequence[str]) -> None:
    for name in names:
        default_storage.delete(name)
    if names:
        LooseFile.objects.filter(name__in=names).delete()
