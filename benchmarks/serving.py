"""A real server for benchmarks, and a browser where there is one."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from benchmarks.harness import Bench
from tests.processes import CHROMIUM_NAMES, QUIET_CHROMIUM, Server

_SETTLING_SECONDS, _LONGEST_SECONDS = 5, 4 * 3600


@contextmanager
def running_server(bench: Bench) -> Iterator[Any]:
    """Once its workers have started."""
    server = Server(Path(tempfile.mkdtemp(dir=bench.folder)))
    try:
        server.start()
        server.finished_board(server.upload(bench.simulated("first", rows=500)), pause=0.05)
        time.sleep(_SETTLING_SECONDS)
        yield server
    finally:
        server.kill()


@contextmanager
def signed_in_page(server: Any) -> Iterator[Page | None]:
    """None without Chromium."""
    chromium = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if chromium is None:
        yield None
        return
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM).new_page(
            base_url=server.url
        )
        page.goto(server.sign_in_link)
        yield page


def uploaded(server: Any, path: Path) -> tuple[int, dict[str, int]]:
    """The dataset's id, and its models' ids by name, once the board is finished."""
    dataset = server.upload(path)
    return dataset, {row["name"]: row["id"] for row in whole_board(server, dataset)}


def whole_board(server: Any, dataset: int, pause: float = 0.05) -> list[dict[str, Any]]:
    """The finished rows. Work that failed is an error, since it would pass for speed."""
    board = server.finished_board(dataset, _LONGEST_SECONDS, pause)
    if board["jobs"]:
        raise RuntimeError(f"The server's work failed: {board['jobs']}")
    return board["results"]
