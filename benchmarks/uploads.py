"""From an upload to its finished board, beside the baseline's time for the fits and folds alone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

from playwright.sync_api import Page

from benchmarks.baseline import fit_with_folds
from benchmarks.harness import Bench, Timing, first_time, one_core
from benchmarks.inputs import GEOMETRY, LARGE, with_models
from benchmarks.serving import running_server, signed_in_page, uploaded
from studentmodels import read_log
from studentmodels.simulation import simulate_log, write_student_steps

_FEATURE, _REFERENCE = "upload to finished board", "baseline, fits and folds alone"
_PATIENCE_MS = 600_000


def run(bench: Bench) -> Iterator[Timing]:
    many, real = bench.folder / "many-models.txt", bench.real(GEOMETRY)
    write_student_steps(with_models(simulate_log().log, total=60, kcs=12), many)
    with running_server(bench) as server, signed_in_page(server) as page:
        for path in (*real, many, bench.simulated("large", **LARGE)):
            names = list(read_log(path).kc_models)
            label = f"{bench.label(path)}, {len(names)} models"
            # The baseline needs columns for Single-KC and Unique-step, which only the real file has.
            theirs = _baseline_time(bench.baseline, path, names) if bench.baseline and path in real else None
            seconds = first_time(partial(uploaded, server, path))
            yield Timing(_FEATURE, "API", label, seconds, _REFERENCE, theirs)
            if page:
                yield Timing(_FEATURE, "page", label, page_time(page, path, len(names)), _REFERENCE, theirs)


def _baseline_time(baseline: ModuleType, path: Path, names: list[str]) -> float:

    with one_core():
        return sum(
            first_time(partial(fit_with_folds, baseline, baseline.read_steps(path, name))) for name in names
        )


def page_time(page: Page, path: Path, models: int) -> float:
    page.goto("/datasets/new/")
    page.set_input_files("input[type=file]", path)

    def send() -> None:
        page.get_by_role("button", name="Upload and evaluate").click()
        page.wait_for_function(
            "count => document.querySelectorAll('#board tr[id^=model-]').length === count",
            arg=models,
            timeout=_PATIENCE_MS,
        )

    return first_time(send)
