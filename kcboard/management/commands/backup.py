from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from kcboard.backups.writing import write_backup
from studentmodels.support.wording import first_of


class Command(BaseCommand):
    help = "Writes the database and the stored files to one archive."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if not file.parent.is_dir():
            raise CommandError(f"There is no folder {file.parent}.")
        try:
            lacking = write_backup(file)
        except (OSError, OperationalError) as error:
            raise CommandError(f"Cannot back up to {file}: {error}") from error
        self.stdout.write(f"Wrote {file}. It holds student data and is not encrypted, so keep it private.")
        if lacking:
            named = first_of(lacking[:20], len(lacking))
            raise CommandError(
                f"The backup is incomplete: the storage has no files for {named}. "
                "Check the storage's settings. If the files are lost, delete those and add them again."
            )
