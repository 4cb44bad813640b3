"""Fills an empty installation from a backup. All changes to the database are one transaction."""

import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.apps import apps as current_apps
from django.apps.registry import Apps
from django.contrib.auth.models import User
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.core.serializers import python
from django.core.serializers.base import DeserializationError
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models.functions import Now

from jobs.files import remove_abandoned
from jobs.models import Job, LooseFile
from jobs.presence import any_worker_alive
from kcboard.backups.writing import FORMAT, MANIFEST, carried_models, file_member, rows_member
from kcboard.database import migrate
from kcboard.database_timeouts import without_timeouts
from registry.credentials import LOCAL_OWNER
from registry.models import Dataset
from studentmodels.support.wording import counted

_BAD_ARCHIVE = (BadZipFile, zlib.error, EOFError, NotImplementedError)
_DAMAGE = (*_BAD_ARCHIVE, KeyError, ValueError, DeserializationError, IntegrityError)
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
_LONGEST_RESTORE = timedelta(days=1)


def restore_backup(source: Path, replace_accounts: bool) -> None:
    try:
        with ZipFile(source) as archive:
            manifest = _manifest(archive)
            migrate()
            _require_empty(replace_accounts)
            # SQLite can change tables in a transaction only if its checks were turned off beforehand.
            with (
                without_timeouts(),
                _files_stored(archive, manifest["files"]),
                connection.constraint_checks_disabled(),
                transaction.atomic(),
            ):
                _require_empty(replace_accounts)  # Copying the files may have taken long.
                _load_rows(archive, _rebuild_tables(manifest["migrations"]), manifest["last_ids"])
                _upgrade()
                running = Job.objects.filter(state=Job.State.RUNNING)
                running.update(state=Job.State.WAITING, progress=0, lease_until=None)
    except _DAMAGE as error:
        raise CommandError(
            f"{source} is damaged, or is not a KCBoard backup ({error}). Nothing was restored."
        ) from error


def _manifest(archive: ZipFile) -> dict[str, Any]:
    manifest = json.loads(archive.read(MANIFEST))
    known = MigrationLoader(None).graph.nodes
    if manifest["format"] != FORMAT or any(tuple(key) not in known for key in manifest["migrations"]):
        raise CommandError(
            f"This backup is from a newer release of KCBoard ({manifest['release']}). Upgrade, then restore."
        )
    for name in manifest["files"]:
        if not _PLAIN_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a stored file")
    return manifest


def _require_empty(replace_accounts: bool) -> None:
    if Dataset.objects.exists():
        raise CommandError(
            "This installation has datasets. Name an empty one with KCBOARD_DATA_DIR or DATABASE_URL."
        )
    if any_worker_alive():
        raise CommandError("A worker is using this database. Stop the workers and the server, then restore.")
    if not replace_accounts and (others := User.objects.exclude(username=LOCAL_OWNER).count()):
        raise CommandError(
            f"Restoring would delete this installation's {counted(others, 'account')}. "
            "To do that, add --replace-accounts."
        )


@contextmanager
def _files_stored(archive: ZipFile, names: list[str]) -> Iterator[None]:
    """The files are loose until the new tables are committed, so that a killed restore leaves none behind."""
    remove_abandoned(even_of_requests=True)
    new = [name for name in names if not _is_stored(archive, name)]
    LooseFile.objects.bulk_create(LooseFile(name=name, keep_until=Now() + _LONGEST_RESTORE) for name in new)
    try:
        for name in new:
            with archive.open(file_member(name)) as member:
                content = File(member)
                content.size = archive.getinfo(file_member(name)).file_size
                default_storage.save(name, content)
        yield
    except BaseException:
        remove_abandoned(even_of_requests=True)
        raise


def _is_stored(archive: ZipFile, name: str) -> bool:
    """Whether the storage already has this file, as it may if only the database was lost."""
    if not default_storage.exists(name):
        return False
    stored: Any = default_storage.open(name)
    member: Any = archive.open(file_member(name))
    with stored, member:
        if hashlib.file_digest(stored, "sha256").digest() != hashlib.file_digest(member, "sha256").digest():
            raise CommandError(f"The storage has another file named {name}. Restore into an empty one.")
    return True


def _rebuild_tables(migrations: list[list[str]]) -> Apps:
    """Replaces the tables with empty ones of the backup's release, and returns that release's models."""
    with connection.schema_editor() as editor:
        for model in current_apps.get_models():
            if model._meta.managed and not model._meta.proxy:
                editor.delete_model(model)
    MigrationRecorder(connection).flush()
    executor = _executor()
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [step for step in everything if [step[0].app_label, step[0].name] in migrations]
    state = executor.migrate([], plan=plan)
    state.clear_delayed_apps_cache()
    return state.apps


def _upgrade() -> None:
    executor = _executor()
    executor.migrate(executor.loader.graph.leaf_nodes())
    migrate()  # Adds the content types and permissions of any new tables.


def _executor() -> MigrationExecutor:
    """Checks foreign keys after each migration and defers them again, as its own commit would have.

    Otherwise PostgreSQL checks a newly added key at once, and refuses to alter a table with checks pending.
    """

    def settle(action: str, *details: Any) -> None:
        if action == "apply_success":
            connection.check_constraints()

    return MigrationExecutor(connection, progress_callback=settle)


def _load_rows(archive: ZipFile, apps: Apps, last_ids: dict[str, int | None]) -> None:
    class HistoricalDeserializer(python.Deserializer):
        _get_model_from_node = staticmethod(apps.get_model)

    for model in carried_models(apps):
        with archive.open(rows_member(model)) as lines:
            for row in HistoricalDeserializer(map(json.loads, lines)):
                row.save(force_insert=True)
        if last_id := last_ids[model._meta.label_lower]:
            _continue_ids(model, last_id)
    connection.check_constraints()


def _continue_ids(model: Any, last_id: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last_id])
        else:
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(query, [table, model._meta.pk.column, last_id])
