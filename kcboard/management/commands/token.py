from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from kcboard.accounts.forms import TokenForm
from kcboard.database import migrate
from registry import credentials


class Command(BaseCommand):
    help = "Prints a new API token for the local owner."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--name", default="")

    def handle(self, *, name: str, **options: Any) -> None:
        migrate()
        name = name.strip()
        if name and (errors := TokenForm({"name": name}).errors):
            raise CommandError(f"--name: {errors['name'][0]}")
        self.stdout.write(credentials.issue(credentials.local_owner(), credentials.Kind.API_TOKEN, name))
