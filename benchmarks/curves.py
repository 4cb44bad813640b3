"""The first visit to a model's curves, from the request to a drawn chart in Chromium."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.harness import Bench, Timing, first_time
from benchmarks.inputs import COURSE
from benchmarks.serving import running_server, signed_in_page, uploaded
from studentmodels.simulation import TRUE_MODEL

_REAL = {"statics.txt.gz": "Skills", "assistments09.txt.gz": "Unique-step"}


def run(bench: Bench) -> Iterator[Timing]:
    logs = [(bench.simulated("course", **COURSE), TRUE_MODEL)]
    logs += [(path, model) for name, model in _REAL.items() for path in bench.real(name)]
    with running_server(bench) as server, signed_in_page(server) as page:
        for path, model in logs if page else ():
            seconds = first_time(partial(_draw, page, uploaded(server, path)[1][model]))
            yield Timing("curves, first visit", "page", f"{bench.label(path)}, {model}", seconds)


def _draw(page: Any, model_id: int) -> None:
    page.goto(f"/kc-models/{model_id}/curves/", wait_until="commit")
    page.wait_for_function("() => document.querySelector('#main-curve .mark-symbol path') !== null")
