"""The list and the leaderboard of a full registry: their 95th percentile during fits, and at rest."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np

from benchmarks.harness import Bench, Timing, first_time
from benchmarks.inputs import LARGE, random_models, with_models
from benchmarks.serving import running_server, uploaded
from studentmodels import read_log
from studentmodels.exporting import kc_model_file, save
from studentmodels.simulation import simulate_log, write_student_steps
from tests.processes import wait_for

_REQUESTS, _BUSY_MODELS = 20, 300


def run(bench: Bench, sizes: tuple[int, ...] = (100,) * 15 + (500,)) -> Iterator[Timing]:
    log = simulate_log(students=12, steps=20, kcs=3, rows=240, times=False).log
    for size in set(sizes):
        write_student_steps(with_models(log, size, kcs=3), bench.folder / f"registry-{size}.txt")
    label = f"simulated: {sum(sizes):,} models, {sizes[-1]} on the board"
    with running_server(bench) as server:
        *_, board = (uploaded(server, bench.folder / f"registry-{size}.txt")[0] for size in sizes)
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        browser.open(server.sign_in_link).close()

        def page(path: str) -> None:
            with browser.open(url := f"{server.url}/{path}") as response:
                response.read()
                if response.url != url:
                    raise RuntimeError(f"{url} led to {response.url}.")

        requests = {
            ("dataset list", "page"): partial(page, ""),
            ("dataset list", "API"): partial(server.fetch, "datasets/"),
            ("leaderboard", "page"): partial(page, f"datasets/{board}/"),
            ("leaderboard", "API"): partial(server.fetch, f"datasets/{board}/leaderboard/"),
        }
        at_rest = {key: _percentile(request) for key, request in requests.items()}
        busy = _start_fits(bench, server)
        for (feature, interface), request in requests.items():
            seconds, rest = _percentile(request), at_rest[feature, interface]
            if not _is_fitting(server, busy):
                raise RuntimeError("The fits ended before the requests did.")
            yield Timing(f"{feature} during fits, p95", interface, label, seconds, "at rest", rest)


def _percentile(request: Callable[[], object]) -> float:
    request()  # The first one also compiles templates.
    return float(np.percentile([first_time(request) for _ in range(_REQUESTS)], 95))


def _start_fits(bench: Bench, server: Any) -> int:
    path, models = bench.simulated("large", **LARGE), bench.folder / "busy-models.txt"
    log = read_log(path)
    save(kc_model_file(log, random_models(log, _BUSY_MODELS, kcs=200)), models)
    dataset = server.upload(path)
    server.api(f"datasets/{dataset}/kc-models/", "POST", models)
    wait_for(lambda: len(server.api(f"datasets/{dataset}/kc-models/")) > _BUSY_MODELS)
    wait_for(lambda: _is_fitting(server, dataset))
    return dataset


def _is_fitting(server: Any, dataset: int) -> bool:
    jobs = server.api(f"datasets/{dataset}/leaderboard/")["jobs"]
    return any(job["kind"] == "fit" and job["state"] != "failed" for job in jobs)
