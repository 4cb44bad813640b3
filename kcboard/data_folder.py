"""The folder that holds an installation's database, files, queue and secret key."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks

# Named so that they cannot be mistaken for the user's own, if the folder holds other things too.
DATABASE, FILES, INCOMING, QUEUE = "kcboard.sqlite3", "kcboard-files", "kcboard-incoming", "kcboard-queue"


def prepare(folder: Path) -> Path:
    """Creates the folder, closed to other users. Of a folder with other uses, only our part is closed."""
    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            folder.chmod(0o700)
        for name in (FILES, INCOMING, QUEUE):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        # SQLite gives its journals the same mode. An existing database is not opened here, because
        # closing it would drop this process's locks on it.
        with suppress(FileExistsError):
            (folder / DATABASE).touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot keep private data in {folder}: {error.strerror}. "
            "Set KCBOARD_DATA_DIR to a folder of yours."
        ) from error
    return folder


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Tries to lock the file, and yields whether it did. The lock ends if the process dies."""
    with path.open("ab") as file:
        yield locks.lock(file, locks.LOCK_EX if wait else locks.LOCK_EX | locks.LOCK_NB)


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    with locked(folder / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text(encoding="utf-8"):
            path.write_text(secrets.token_urlsafe(50), encoding="utf-8")
        return path.read_text(encoding="utf-8")
