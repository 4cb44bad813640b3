"""A batch of models on two workers, beside the same on one. They share only PostgreSQL, Redis and S3."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, Timing, first_time, one_core, own_cores
from benchmarks.inputs import LARGE, random_models
from benchmarks.serving import uploaded, whole_board
from studentmodels import read_log
from studentmodels.exporting import kc_model_file, save
from studentmodels.fitting.schemes import SCHEMES
from tests.processes import Server, wait_for
from tests.services import S3, Postgres, Redis, find_program

_MODELS, _KCS = 40, 100
_PAUSE_SECONDS, _LONGEST_SECONDS = 0.1, 3600
_COMPARED = ("aic", "bic", *(f"rmse_{scheme}" for scheme in SCHEMES))


def run(bench: Bench) -> Iterator[Timing]:
    missing = [service.program for service in (Postgres, Redis, S3) if not find_program(service.program)]
    if missing or len(own_cores()) < 2:
        print(f"workers is skipped: it needs {', '.join(missing) or 'two cores, on Linux'}.", file=sys.stderr)
        return
    with S3(bench.folder) as s3:
        yield time_batch(bench, bench.simulated("large", **LARGE), _MODELS, s3.environment)


def time_batch(bench: Bench, path: Path, models: int, storage: dict[str, str]) -> Timing:
    """From the upload of one file of KC models to the finished board. The figures must be equal."""
    log, batch = read_log(path), bench.folder / "batch.txt"
    save(kc_model_file(log, random_models(log, models, _KCS)), batch)
    (one, expected), (two, figures) = (_on_workers(bench, count, path, batch, storage) for count in (1, 2))
    if figures != expected or len(figures) < models:
        raise RuntimeError("One worker and two gave different boards.")
    label = f"{bench.label(path)}, {models} models"
    return Timing("batch on two workers, one core each", "API", label, two, "one worker", one)


def _on_workers(
    bench: Bench, count: int, path: Path, batch: Path, storage: dict[str, str]
) -> tuple[float, dict[str, list[float]]]:
    with _team(bench, count, storage) as web:
        dataset, _ = uploaded(web, path)

        def work() -> None:
            web.api(f"datasets/{dataset}/kc-models/", "POST", batch)
            # Asking for the board again and again would take from the workers' cores.
            wait_for(lambda: not _is_busy(web), _LONGEST_SECONDS, _PAUSE_SECONDS)
            whole_board(web, dataset)

        seconds = first_time(work)
        return seconds, {row["name"]: [row[name] for name in _COMPARED] for row in whole_board(web, dataset)}


def _is_busy(web: Any) -> bool:
    queue = web.api("queue/")
    return bool(queue["running"]["count"] or queue["waiting"]["count"])


@contextmanager
def _team(bench: Bench, count: int, storage: dict[str, str]) -> Iterator[Any]:
    """The web server, once its workers are ready. Each has a data folder of its own."""
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    with Postgres(folder) as database, Redis(folder) as broker, ExitStack() as stack:
        shared = database.environment | broker.environment | storage
        web, *workers = hosts = [
            Server(Path(tempfile.mkdtemp(dir=folder)), **shared) for _ in range(count + 1)
        ]
        for host in hosts:
            stack.callback(host.kill)
        web.start()
        for worker, core in zip(workers, own_cores(), strict=False):
            with one_core(core):
                worker.spawn("celery", "-A", "kcboard", "worker")
        wait_for(lambda: sum(each["is_ready"] for each in web.api("queue/")["workers"]) == count, 600, 0.5)
        yield web
