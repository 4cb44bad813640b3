from typing import Any

from django.core.management import BaseCommand

from kcboard.database import migrate
from registry import credentials


class Command(BaseCommand):
    help = "Prints a new API token for the local owner."

    def handle(self, **options: Any) -> None:
        migrate()
        self.stdout.write(credentials.issue(credentials.local_owner(), credentials.Kind.API_TOKEN))
