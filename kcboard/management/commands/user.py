from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from kcboard.accounts import users
from kcboard.database import migrate


class Command(BaseCommand):
    help = "Adds, resets, disables or enables an account."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("action", choices=["add", "reset", "disable", "enable"])
        parser.add_argument("name")
        parser.add_argument("--email", default="")

    def handle(self, *, action: str, name: str, email: str, **options: Any) -> None:
        migrate()
        try:
            user = users.add(name, email) if action == "add" else users.find(name)
            if action == "disable":
                users.disable(user)
                self.stdout.write(f"{user} is disabled. The password, sessions and tokens no longer work.")
                return
            if action == "enable":
                users.enable(user)
            link = users.password_link(user)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
        days = settings.PASSWORD_RESET_TIMEOUT // (24 * 3600)
        self.stdout.write(f"Give {user} this link to choose a password. It works once, within {days} days:")
        self.stdout.write(f"\n    {link}\n")
