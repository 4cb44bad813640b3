from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from kcboard.backups.writing import write_backup


class Command(BaseCommand):
    help = "Writes the database and the stored files to one archive."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if not file.parent.is_dir():
            raise CommandError(f"There is no folder {file.parent}.")
        try:
            write_backup(file)
        except (OSError, OperationalError) as error:
            raise CommandError(f"Cannot back up to {file}: {error}") from error
        self.stdout.write(f"Wrote {file}. It holds student data and is not encrypted, so keep it private.")
