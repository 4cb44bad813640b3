"""Real KCBoard processes on a temporary data folder."""

import hashlib
import json
import os
import re
import secrets
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from kcboard.data_folder import DATABASE

PATIENCE_SECONDS = 120
"""For every limit that only ends a hung test. A busy machine may pause any process for several seconds."""
SCRIPTS = Path(sys.executable).parent
# The headless shell draws pages as Chromium does, but has no windows or toolbars to start.
CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
_STILL = (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition, seconds=PATIENCE_SECONDS, pause=0.05, slow_down=False):
    """The first true value of `condition()`. The limit only ends a hung test.

    `slow_down` asks less and less often, for a question that takes processor time from the awaited work.
    """
    started = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, "gave up waiting"
        time.sleep(max(pause, min(waited / 4, 1)) if slow_down else pause)
    return value


def free_ports(count):
    """From below the range that the system hands out, so that none is taken while its server is down."""
    ports = set()
    while len(ports) < count:
        port = 10_000 + secrets.randbelow(22_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


def free_port():
    return free_ports(1)[0]


def status_of(url):
    try:
        with _OPENER.open(url) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def freeze(process):
    """Returns once every thread has stopped. On a busy machine, they run on for a while after SIGSTOP."""
    process.suspend()
    wait_for(lambda: not any(map(_is_awake, Path(f"/proc/{process.pid}/task").glob("*"))), pause=0.001)


def _is_awake(thread_folder):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(thread_folder.name)).status() not in _STILL
    return False


def kill_families(processes):
    """SIGKILL for each `psutil.Popen` and its descendants."""
    living = [process for process in processes if process.poll() is None]
    for process in living:
        freeze(process)  # So that it starts no child after they are listed.
    family = living + [child for process in living for child in process.children(recursive=True)]
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(lambda: not any(map(is_alive, family)))
    for process in living:
        process.wait()


def _streamed_form(file, fields):
    """The chunks of a multipart form, and their length. The file is never in memory whole."""
    marker = b"<the file goes here>"
    form = encode_multipart(BOUNDARY, fields | {"file": SimpleUploadedFile(file.name, marker)})
    head, _, tail = form.rpartition(marker)

    def chunks():
        yield head
        with file.open("rb") as content:
            yield from iter(lambda: content.read(2**20), b"")
        yield tail

    return chunks(), str(len(head) + file.stat().st_size + len(tail))


class Server:
    """`kcboard serve`. After `start()` it has a `url`, a `sign_in_link` and a `token`."""

    def __init__(self, folder, **environment):
        self.folder, self.data_folder, self.output = folder, folder / "data", folder / "output.txt"
        inherited = ("KCBOARD_", "DJANGO_", "CELERY_", "DATABASE_URL", "AWS_", "DISPLAY", "WAYLAND_DISPLAY")
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(inherited)
        }
        self.environment |= {"KCBOARD_DATA_DIR": str(self.data_folder), **environment}
        self.processes = []
        self._token = None

    def start(self, *options):
        self.output.write_text("")
        self.process = self.spawn("kcboard", "serve", "--port", "0", *options)

        def link():
            assert self.process.poll() is None, self.output.read_text()
            return re.search(r"(http://\S+)\n", self.output.read_text())

        self.sign_in_link = wait_for(link)[1]
        self.url = f"http://{urlsplit(self.sign_in_link).netloc}"
        return self

    def spawn(self, script, *arguments):
        with self.output.open("a") as output:
            command = [SCRIPTS / script, *arguments]
            process = psutil.Popen(
                command, cwd=self.folder, env=self.environment, stdout=output, stderr=output
            )
        self.processes.append(process)
        return process

    def run(self, *arguments):
        command = [SCRIPTS / "kcboard", *arguments]
        return subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)

    def kill(self):
        """SIGKILL for every process."""
        kill_families(self.processes)

    def sql(self, query, *values):
        """Runs one statement on the server's database, and returns its rows. `%s` stands for a value."""
        if url := self.environment.get("DATABASE_URL"):
            database = psycopg.connect(url)
        else:
            database = sqlite3.connect(Path(self.environment["KCBOARD_DATA_DIR"], DATABASE), timeout=30)
            query = query.replace("%s", "?")
        with closing(database), database:
            cursor = database.execute(query, values)
            return cursor.fetchall() if cursor.description else []

    @property
    def token(self):
        """The local owner's, once the server has started. `kcboard token` would take two seconds more."""
        if not self._token:
            self._token = secrets.token_hex(24)
            self.sql(
                "INSERT INTO registry_credential (user_id, kind, name, digest, created_at) "
                "SELECT id, 'api-token', '', %s, CURRENT_TIMESTAMP FROM auth_user WHERE username = 'owner'",
                hashlib.sha256(self._token.encode()).hexdigest(),
            )
        return self._token

    def api(self, path, method="GET", file=None, **fields):
        """The JSON answer from `/api/<path>`. `file` is a path to upload."""
        return json.loads(self.fetch(path, method, file, **fields) or "null")

    def fetch(self, path, method="GET", file=None, **fields):
        """The same answer as bytes."""
        headers = {"Authorization": f"Token {self.token}", "Content-Type": MULTIPART_CONTENT}
        if file:
            body, headers["Content-Length"] = _streamed_form(file, fields)
        else:
            body = encode_multipart(BOUNDARY, fields) if fields else None
        request = urllib.request.Request(f"{self.url}/api/{path}", body, headers, method=method)
        try:
            with _OPENER.open(request) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{error}: {error.read()}\n{self.output.read_text()}") from None

    def upload(self, file, **fields):
        return self.api("datasets/", "POST", file, **fields)["id"]

    def finished_board(self, dataset_id, seconds=PATIENCE_SECONDS, pause=None):
        """With a `pause`, it asks at that steady rate, as a measurement needs."""

        def board():
            answer = self.api(f"datasets/{dataset_id}/leaderboard/")
            return answer["pending"] == 0 and answer

        return wait_for(board, seconds, pause or 0.05, slow_down=pause is None)
