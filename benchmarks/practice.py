"""The first visit to each page of a practice report, in Chromium."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.harness import Bench, Timing, first_time
from benchmarks.inputs import COURSE
from benchmarks.serving import running_server, signed_in_page, uploaded
from studentmodels.simulation import TRUE_MODEL

_VISITS = {
    "report": ("", "#headline"),
    "report, then its test of learning": (None, "#live:not([data-live])"),
    "steps": ("steps/", "#headline"),
    "heat map": ("students/", "#heat-map"),
    "wheel-spinning": ("wheel-spinning/", "#headline"),
}
"""The page to open, if another, and what to wait for."""


def run(bench: Bench) -> Iterator[Timing]:
    logs = [(bench.simulated("course", **COURSE), TRUE_MODEL)]
    logs += [(path, "Skills") for path in bench.real("assistments09.txt.gz")]
    with running_server(bench) as server, signed_in_page(server) as page:
        for path, model in logs if page else ():
            report = f"/kc-models/{uploaded(server, path)[1][model]}/practice/"
            for name, visit in _VISITS.items():
                seconds = first_time(partial(_open, page, report, *visit))
                yield Timing(f"practice {name}", "page", f"{bench.label(path)}, {model}", seconds)


def _open(page: Any, report: str, part: str | None, awaited: str) -> None:
    if part is not None:
        page.goto(report + part)
    page.wait_for_function("awaited => document.querySelector(awaited) !== null", arg=awaited)
