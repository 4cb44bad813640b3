import errno
import os
import shutil
import signal
import socket
import sys
import threading
import webbrowser
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import BaseCommand, CommandError
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

from evaluation.datasets.uploads import load_demo
from evaluation.warm_up import warm_up
from jobs import reserve
from jobs.storage import StorageError
from jobs.sweeper import resume_all
from kcboard.accounts.sign_in import sign_in_path
from kcboard.data_folder import locked
from kcboard.database import migrate
from kcboard.serving.address import record_address
from kcboard.serving.scratch import use_own_scratch_folder
from kcboard.serving.supervisor import running_workers
from kcboard.serving.web_server import web_server
from registry import credentials
from studentmodels.ranking.uncertainty import holm
from studentmodels.support.threads import usable_cores

_MOST_WORKERS_BY_DEFAULT = 4  # Each holds a log in memory. Further cores go to a fit's threads.


class Command(BaseCommand):
    help = "Starts the web server and its workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--demo", action="store_true")
        parser.add_argument("--browser", action=BooleanOptionalAction, default=True)
        parser.add_argument("--link", action=BooleanOptionalAction)

    def handle(
        self, *, host: str, port: int, demo: bool, browser: bool, link: bool | None, **options: Any
    ) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), _listen(host, port) as listener, _data_folder_in_order():
            own_lock = use_own_scratch_folder()
            workers = _worker_count()
            with running_workers(workers, own_lock):
                server = web_server(get_wsgi_application(), listener)
                owner = credentials.local_owner()
                destination = reverse("dataset-detail", args=[load_demo(owner).pk]) if demo else ""
                address = settings.SITE_URL if settings.HTTPS else record_address(listener)

                def link_of(kind: credentials.Kind) -> str:
                    return address + sign_in_path(credentials.issue(owner, kind), destination)

                credentials.revoke_sign_in_keys()
                # Behind HTTPS there is no link by default, since many can read a team server's output.
                gives_link = not settings.HTTPS if link is None else link
                self._announce(address, link_of(credentials.Kind.SIGN_IN) if gives_link else None, workers)
                if gives_link and browser and _has_desktop():
                    # Other users of the machine can read a browser's command line, so this link works once.
                    once = link_of(credentials.Kind.SIGN_IN_ONCE)
                    threading.Thread(target=webbrowser.open, args=[once], daemon=True).start()
                # Load statsmodels now, while the workers start, since the first leaderboard needs it.
                threading.Thread(target=holm, args=[[1.0, 1.0]], daemon=True).start()
                # Load the kernels a little later, so that the workers are the ones to compile them.
                warming = threading.Timer(3, warm_up)
                warming.daemon = True
                warming.start()
                # Each query or write gives up the GIL, and then waits this long for a thread that computes.
                sys.setswitchinterval(0.001)
                server.run()

    def _announce(self, address: str, link: str | None, workers: int) -> None:
        self.stdout.write(f"KCBoard is running, with its data in {settings.DATA_DIR}. Ctrl-C stops it.")
        if not workers:
            self.stdout.write("Imports and fits wait for a worker. Start one with: celery -A kcboard worker")
        if link:
            self.stdout.write(f"Sign in with this link, and keep it to yourself:\n\n    {link}\n\n")
        else:
            self.stdout.write(f"KCBoard is at {address}. Add an account with: kcboard user add NAME")
        self.stdout.flush()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is in use. Stop the program that has it, or choose another with --port."
            ) from error
        raise CommandError(f"Cannot listen on {host}, port {port}: {error.strerror}") from error


@contextmanager
def _data_folder_in_order() -> Iterator[None]:
    try:
        cast(Any, default_storage).check()
    except StorageError as error:
        raise CommandError(error) from error
    reserve.tend()  # On a full disk, this makes the room to start in.
    if settings.BROKER_URL:  # Other servers and workers may be at work.
        migrate()
        yield
        return
    with locked(settings.DATA_DIR / "serve.lock", wait=False) as is_ours:
        if not is_ours:
            raise CommandError(
                f"Another KCBoard is serving {settings.DATA_DIR}. Stop it, or set KCBOARD_DATA_DIR."
            )
        migrate()
        for leftovers in (settings.QUEUE_DIR, settings.FILE_UPLOAD_TEMP_DIR):
            shutil.rmtree(leftovers, ignore_errors=True)
            leftovers.mkdir(mode=0o700, exist_ok=True)
        resume_all()
        yield


def _worker_count() -> int:
    if settings.WORKERS is not None:
        return settings.WORKERS
    return 0 if settings.BROKER_URL else min(usable_cores(), _MOST_WORKERS_BY_DEFAULT)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    if sys.platform in ("darwin", "win32"):
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
