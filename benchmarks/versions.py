"""Adding a tenth more rows to a dataset, beside a fresh upload of the whole."""

from collections.abc import Iterator
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.harness import Bench, Timing, best_time, first_time
from benchmarks.inputs import COURSE, GEOMETRY, LARGE
from benchmarks.serving import running_server, uploaded, whole_board
from studentmodels import append_log, read_log
from tests.processes import wait_for

_FEATURE = "add 10% more rows"
_RUNS, _PATIENCE_SECONDS = 3, 600


def run(bench: Bench) -> Iterator[Timing]:
    wholes = (*bench.real(GEOMETRY), bench.simulated("course", **COURSE), bench.simulated("large", **LARGE))
    with running_server(bench) as server:
        for whole in wholes:
            yield from timings(bench, server, whole)


def timings(bench: Bench, server: Any, whole: Path) -> Iterator[Timing]:
    first, rest = cut_by_time(whole, bench.folder)
    label, log = bench.label(whole), read_log(first)
    adding = best_time(lambda: append_log(log, read_log(rest)))
    yield Timing(_FEATURE, "Python", label, adding, "reading the whole", best_time(partial(read_log, whole)))

    datasets, adding, fresh = [uploaded(server, first)[0] for _ in range(_RUNS)], inf, inf
    for dataset in datasets:
        adding = min(adding, first_time(partial(_add, server, dataset, rest)))
        _wait_for_the_comparison(server, dataset)
        fresh = min(fresh, first_time(partial(uploaded, server, whole)))
    yield Timing(f"{_FEATURE}, to finished board", "API", label, adding, "a fresh upload of the whole", fresh)


def cut_by_time(whole: Path, folder: Path) -> tuple[Path, Path]:
    """The second file has the latest rows, a tenth as many as the first."""
    rows = pd.read_csv(whole, sep="\t", dtype=str, keep_default_na=False)
    is_early = pd.to_datetime(rows["Step End Time"]).rank(method="max") <= len(rows) / 1.1
    paths = folder / "first-rows.txt", folder / "later-rows.txt"
    for path, chosen in zip(paths, (is_early, ~is_early), strict=True):
        rows[chosen].to_csv(path, sep="\t", index=False)
    return paths


def _add(server: Any, dataset: int, path: Path) -> None:
    server.api(f"datasets/{dataset}/versions/", "POST", path, mode="add")
    whole_board(server, dataset)


def _wait_for_the_comparison(server: Any, dataset: int) -> None:
    """It follows the board, and would slow whatever is timed next."""
    wait_for(lambda: not server.api(f"datasets/{dataset}/changes/")["pending"], _PATIENCE_SECONDS)
