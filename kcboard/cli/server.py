"""The commands that need the server's settings. Each hands over to the management command of its name."""

import os
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from kcboard.loading import loading_libraries


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Add a simulated dataset, and open it.")] = False,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the sign-in link, if there is a desktop.")] = True,
    link: Annotated[
        bool | None,
        typer.Option(help="Print a sign-in link.", show_default="unless KCBOARD_HTTPS is set"),
    ] = None,
) -> None:
    """Start the web server and its workers."""
    _manage("serve", port=port, demo=demo, host=host, browser=browser, link=link)


def token(name: Annotated[str, typer.Option(help="What the token is for.")] = "") -> None:
    """Print a new API token for the local owner."""
    _manage("token", name=name)


user = typer.Typer(help="Manage the accounts that sign in with a password.", no_args_is_help=True)
_Name = Annotated[str, typer.Argument(help="The account's name.")]


@user.command()
def add(name: _Name, email: Annotated[str, typer.Option(help="Where reset links are sent.")] = "") -> None:
    """Create an account, and print a one-time link that sets its password."""
    _manage("user", "--", "add", name, email=email)


@user.command()
def reset(name: _Name) -> None:
    """Print a one-time link that sets a new password."""
    _manage("user", "--", "reset", name)


@user.command()
def disable(name: _Name) -> None:
    """End an account's password, sessions and tokens. Its datasets stay."""
    _manage("user", "--", "disable", name)


@user.command()
def enable(name: _Name) -> None:
    """Let a disabled account back in, and print a one-time link that sets its password."""
    _manage("user", "--", "enable", name)


@user.command()
def email(name: _Name, address: Annotated[str, typer.Argument(help='The new one, or "" for none.')]) -> None:
    """Change the address that an account's reset links are sent to."""
    _manage("user", "--", "email", name, email=address)


@user.command()
def hand_over(name: _Name, to: Annotated[str, typer.Argument(help="The new owner's name.")]) -> None:
    """Give all of an account's datasets to another, as when someone leaves."""
    _manage("user", "--", "hand-over", name, to=to)


@user.command("list")
def list_accounts() -> None:
    """Print every account, with its address, state, last sign-in and number of datasets."""
    _manage("user", "list")


@user.command("link")
def owners_link() -> None:
    """Print a one-time link that signs a browser in as the local owner."""
    _manage("user", "link")


def backup(file: Annotated[Path, typer.Argument(help="The archive to create.")]) -> None:
    """Write the database and the stored files to one archive. The server may keep running."""
    _manage("backup", "--", str(file))


def restore(
    file: Annotated[Path, typer.Argument(help="An archive from `kcboard backup`.")],
    replace_accounts: Annotated[
        bool, typer.Option("--replace-accounts", help="Delete the accounts that are there.")
    ] = False,
) -> None:
    """Fill an empty installation from a backup."""
    _manage("restore", "--", str(file), replace_accounts=replace_accounts)


def _manage(command: str, *arguments: str, **options: Any) -> None:
    # Django is named rather than imported, so that the commands which need no server start quickly.
    os.environ["DJANGO_SETTINGS_MODULE"] = "kcboard.settings"
    refusals = ("django.core.exceptions:ImproperlyConfigured", "django.core.management:CommandError")
    try:
        with loading_libraries():
            resolve_name("django:setup")()
        resolve_name("django.core.management:call_command")(command, *arguments, **options)
    except tuple(map(resolve_name, refusals)) as error:
        typer.echo(f"kcboard: {error}", err=True)
        raise typer.Exit(1) from None
