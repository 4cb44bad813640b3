"""Writes an installation's rows and files to one ZIP archive. docs/server/backup.md describes its members."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps.registry import Apps
from django.core import serializers
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, FileField, QuerySet

from jobs.flushing import flush_to_drive
from kcboard.database_timeouts import without_timeouts

FORMAT = 1
MANIFEST = "manifest.json"

_TRIES = 5
_LEFT_OUT = {"sessions.session", "jobs.loosefile", "jobs.worker", "registry.usage", "registry.submission"}


def write_backup(target: Path) -> list[str]:
    """Writes the archive. Returns a description of each thing whose file the storage has lost."""
    if os.path.lexists(target):
        raise CommandError(f"{target} exists already. Choose another name.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".kcboard-backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        missing: dict[str, str] = {}
        for _ in range(_TRIES):
            before = missing
            with draft.open("wb") as file:
                missing = _write_archive(file)
            # A file that was deleted meanwhile has no row in the next snapshot. One that is lost still has.
            if missing.keys() <= before.keys():
                break
        flush_to_drive(draft)  # Or a power cut could leave the name on half an archive.
        target.touch(mode=0o600, exist_ok=False)  # Claims the name, since renaming would overwrite.
        draft.replace(target)
        flush_to_drive(target)
    return sorted(set(missing.values()))


def carried_models(apps: Apps) -> list[Any]:
    models = apps.get_models(include_auto_created=True)
    return [model for model in models if not model._meta.proxy and model._meta.label_lower not in _LEFT_OUT]


def rows_member(model: Any) -> str:
    return f"rows/{model._meta.label_lower}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


def _write_archive(file: IO[bytes]) -> dict[str, str]:
    """Returns the missing files, with what each belongs to."""
    missing = {}
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with without_timeouts(), _snapshot():
            loader = MigrationLoader(connection)
            applied = sorted(loader.applied_migrations)
            if not applied:
                raise CommandError("There is nothing to back up. Check KCBOARD_DATA_DIR and DATABASE_URL.")
            if set(applied) - set(loader.graph.nodes):
                raise CommandError("A newer release of KCBoard has used this database. Back it up with that.")
            # The models as the database has them, so that a backup needs no upgrade first.
            models = carried_models(loader.project_state(applied).apps)
            owners = {name: owner for model in models for name, owner in _write_rows(archive, model).items()}
            last_ids = {model._meta.label_lower: _last_id(model) for model in models}
        for name in sorted(owners):
            try:
                with (
                    default_storage.open(name) as stored,
                    archive.open(file_member(name), "w", force_zip64=True) as member,
                ):
                    shutil.copyfileobj(stored, member)
            except FileNotFoundError:
                missing[name] = owners[name]
        contents = {"migrations": applied, "last_ids": last_ids, "files": sorted(owners.keys() - missing)}
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "release": version("kcboard"), **contents}))
    return missing


@contextmanager
def _snapshot() -> Iterator[None]:
    """Unlike `atomic`, this sees one moment on PostgreSQL, and holds up no writer on SQLite."""
    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_rows(archive: ZipFile, model: Any) -> dict[str, str]:
    """Returns the names of the files that the rows refer to, with what each belongs to."""
    fields = model._meta.local_fields  # Many-to-many tables go as models of their own.
    field_names = [field.name for field in fields]
    file_fields = [field.name for field in fields if isinstance(field, FileField)]
    owners: dict[str, str] = {}
    with archive.open(rows_member(model), "w", force_zip64=True) as member:
        for row in _carried_rows(model).iterator(chunk_size=100):
            # Django's own JSON would round times to milliseconds.
            (record,) = serializers.serialize("python", [row], fields=field_names)
            member.write(json.dumps(record, default=str).encode() + b"\n")
            names = filter(None, (getattr(row, field).name for field in file_fields))
            owners |= dict.fromkeys(names, _owner(row))
    return owners


def _owner(row: Any) -> str:
    """Names the row as a user knows it, for the message about a lost file."""
    if row._meta.label_lower == "evaluation.run" and row.kc_model_id:
        return f"kc model {row.kc_model_id}"
    if row._meta.label_lower == "registry.version":
        return f"dataset {row.dataset_id}"
    return f"{row._meta.verbose_name} {row.pk}"


def _carried_rows(model: Any) -> QuerySet:
    rows = model._base_manager.order_by("pk")
    return rows.filter(kind="api-token") if model._meta.label_lower == "registry.credential" else rows


def _last_id(model: Any) -> int | None:
    """The last id that the table gave out. Reusing a deleted row's id would misdirect old links."""
    if not isinstance(model._meta.pk, AutoField):
        return None
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)"
            cursor.execute(query, [table, model._meta.pk.column])
        return cursor.fetchone()[0]
