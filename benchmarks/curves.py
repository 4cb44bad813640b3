"""The first visit to a model's curves, from the request to a drawn chart in Chromium."""

import shutil
import time
from collections.abc import Iterator

from django.conf import settings
from playwright.sync_api import sync_playwright

from benchmarks.harness import Bench, Timing
from studentmodels.simulation import TRUE_MODEL
from tests.processes import Server

_REAL = {"statics.txt.gz": "Skills", "assistments09.txt.gz": "Unique-step"}


def run(bench: Bench) -> Iterator[Timing]:
    if not settings.configured:
        settings.configure()  # Django encodes the upload.
    logs = [(bench.simulated("course", students=300, steps=600, kcs=60, rows=60_000), TRUE_MODEL)]
    logs += [(path, model) for name, model in _REAL.items() for path in bench.real(name)]
    (bench.folder / "curves").mkdir()
    server = Server(bench.folder / "curves")
    try:
        server.start()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(base_url=server.url)
            page.goto(server.sign_in_link)
            for path, model in logs:
                board = server.finished_board(server.upload(path))
                model_id = next(row["id"] for row in board["results"] if row["name"] == model)
                began = time.perf_counter()
                page.goto(f"/kc-models/{model_id}/curves/", wait_until="commit")
                page.wait_for_function(
                    "() => document.querySelector('#main-curve .mark-symbol path') !== null"
                )
                seconds = time.perf_counter() - began
                yield Timing("curves page, first visit", "Chromium", f"{bench.label(path)}, {model}", seconds)
    finally:
        server.kill()
