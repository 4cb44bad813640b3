"""`kcboard health`. It runs every few seconds in a container, so it loads as little as it can."""

import http.client
import os
import socket
from contextlib import closing
from pkgutil import resolve_name
from typing import Annotated, NoReturn

import typer


def health(
    worker: Annotated[
        bool, typer.Option("--worker", help="Check for a worker on this host instead.")
    ] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The web server's port.")] = 8000,
) -> None:
    """Exit with 0 if the web server on this host and its database work, and otherwise with 1."""
    typer.echo(_check_worker() if worker else _check_web_server(port))


def main() -> None:
    group = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    group.callback()(lambda: None)
    group.command()(health)
    group()


def _check_web_server(port: int) -> str:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
            connection.request("GET", "/health/")
            response = connection.getresponse()
            report = response.read(500).decode(errors="replace")
    except (OSError, http.client.HTTPException) as error:
        _fail(f"No web server answers on port {port}: {error}")
    return report if response.status == 200 else _fail(f"The web server answers {response.status}: {report}")


def _check_worker() -> str:
    os.environ["DJANGO_SETTINGS_MODULE"] = "kcboard.settings"
    host = socket.gethostname()
    problems = ("django.core.exceptions:ImproperlyConfigured", "django.db:Error")
    try:
        resolve_name("django.apps:apps").populate(["jobs"])
        is_alive = resolve_name("jobs.models:Worker").objects.alive().filter(host=host).exists()
    except tuple(map(resolve_name, problems)) as error:
        _fail(f"Cannot read the database: {error}".partition("\n")[0])
    return f"A worker is alive on {host}." if is_alive else _fail(f"No worker is alive on {host}.")


def _fail(message: str) -> NoReturn:
    typer.echo(f"kcboard: {message}", err=True)
    raise typer.Exit(1)
