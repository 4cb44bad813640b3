from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from kcboard.backups.restoring import restore_backup
from kcboard.data_folder import locked


class Command(BaseCommand):
    help = "Fills an empty installation from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace-accounts", action="store_true")

    def handle(self, *, file: Path, replace_accounts: bool, **options: Any) -> None:
        with locked(settings.DATA_DIR / "serve.lock", wait=False) as is_ours:
            if not is_ours:
                raise CommandError(f"Another KCBoard is using {settings.DATA_DIR}. Stop it, then restore.")
            try:
                restore_backup(file, replace_accounts)
            except (OSError, OperationalError) as error:
                raise CommandError(f"Cannot restore {file}: {error}") from error
        self.stdout.write(f"Restored {file}. The accounts and API tokens are now those of the backup.")
