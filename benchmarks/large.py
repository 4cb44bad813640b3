"""Logs shaped like KDD Cup 2010's largest, through the API to a finished board, on a fresh server each."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench, Timing, first_time, peak_bytes
from benchmarks.serving import running_server, whole_board
from studentmodels.simulation import simulate_log, write_student_steps

_STUDENTS, _KCS, _ROWS_A_STEP = 6000, 900, 30
_PAUSE_SECONDS = 0.25


def run(bench: Bench) -> Iterator[Timing]:
    smallest = None
    for rows in sorted(bench.large_rows):
        timing = _time_size(bench, rows)
        if smallest:
            yield replace(
                timing,
                reference=smallest.input,
                reference_seconds=smallest.seconds,
                reference_peak_bytes=smallest.peak_bytes,
            )
        else:
            yield (smallest := timing)


def _time_size(bench: Bench, rows: int) -> Timing:
    # A child gives the simulation's memory back before the server needs it.
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        child.submit(_write, path := bench.folder / "largest.txt", rows).result()
    with ThreadPoolExecutor(1) as pool, running_server(bench) as server:
        timed = pool.submit(first_time, lambda: whole_board(server, server.upload(path), _PAUSE_SECONDS))
        peaks: list[int] = []
        finished = False
        while not finished:  # A worker that ends takes its peak with it.
            finished = bool(wait([timed], _PAUSE_SECONDS).done)
            peaks += _peaks(server)
    label, peak = f"simulated: {rows:,} rows", max(peaks, default=None)
    return Timing("upload to finished board", "API", label, timed.result(), peak_bytes=peak)


def _write(path: Path, rows: int) -> None:
    steps = max(rows // _ROWS_A_STEP, _KCS)
    log = simulate_log(students=_STUDENTS, steps=steps, kcs=_KCS, kcs_per_step=(1, 4), rows=rows).log
    write_student_steps(log, path)


def _peaks(server: Any) -> list[int]:
    processes = (server.process, *server.process.children(recursive=True))
    return [peak for process in processes if (peak := peak_bytes(process.pid))]
