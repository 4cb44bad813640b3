"""What follows a fit: in Python beside the fit with its folds, and on a server beside Python."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from benchmarks.harness import Bench, Timing, first_time
from benchmarks.inputs import GEOMETRY, LARGE
from benchmarks.serving import running_server, signed_in_page, uploaded
from studentmodels import compare, evaluate, exporting, learning_curves, model_values, read_log
from studentmodels.data.kc_sets import SINGLE_KC
from studentmodels.fitting.design import build_design
from studentmodels.simulation import TRUE_MODEL


def run(bench: Bench) -> Iterator[Timing]:
    small = [(path, "Original") for path in bench.real(GEOMETRY)] or [(bench.simulated("small"), TRUE_MODEL)]
    with running_server(bench) as server, signed_in_page(server) as page:
        for path, name in (*small, (bench.simulated("large", **LARGE), TRUE_MODEL)):
            yield from time_log(f"{bench.label(path)}, {name}", path, name, server, page)


def time_log(label: str, path: Path, name: str, server: Any, page: Page | None) -> Iterator[Timing]:
    """Each is timed once, since results and the server remember some of their work."""
    log, (dataset_id, ids) = read_log(path), uploaded(server, path)
    model, models = log.kc_model(name), list(log.kc_models.values())
    result, rival = evaluate(log, model), evaluate(log, SINGLE_KC)
    fit = first_time(lambda: evaluate(log, model))
    dataset, stored = f"datasets/{dataset_id}", f"kc-models/{ids[name]}"
    comparison = f"{dataset}/compare/?a={ids[name]}&b={ids[SINGLE_KC]}"

    def export(write: Callable[..., Iterator[bytes]], *arguments: object) -> Callable[[], object]:
        return lambda: deque(write(log, *arguments), maxlen=0)

    features: dict[str, tuple[Callable[[], object], str | None]] = {
        "build a design": (lambda: build_design(log, model), None),
        "curves": (lambda: learning_curves(result), f"{stored}/curves/"),
        "model values": (lambda: model_values(result), f"{stored}/values/"),
        "comparison": (lambda: compare(result, rival).verdict, comparison),
        "export a template": (export(exporting.template_file), f"{dataset}/export/template/"),
        "export all KC models": (export(exporting.kc_model_file, models), f"{dataset}/export/kc-models/"),
        "export rows": (export(exporting.student_steps_file, models), f"{dataset}/export/student-steps/"),
        "export a KC model": (export(exporting.kc_model_file, [model]), f"{stored}/export/kc-model/"),
        "export a Q-matrix": (export(exporting.q_matrix_file, model), f"{stored}/export/q-matrix/"),
        "export predictions": (
            export(exporting.predictions_file, model, result.estimates, result.seed),
            f"{stored}/export/student-steps/",
        ),
    }
    for feature, (work, address) in features.items():
        python = first_time(work)
        yield Timing(feature, "Python", label, python, "fit and 40 folds", fit)
        if address:
            yield Timing(feature, "API", label, first_time(partial(server.fetch, address)), "Python", python)
    for kind in ("csv", "json", "latex"):
        seconds = first_time(partial(server.fetch, f"{dataset}/leaderboard/{kind}/"))
        yield Timing(f"export the board, {kind}", "API", label, seconds)
    if page:
        # The other way round, so that it is not the comparison that the server has just made.
        address = f"/{dataset}/compare/?a={ids[SINGLE_KC]}&b={ids[name]}"
        yield Timing("comparison", "page", label, first_time(partial(_visit, page, address)))


def _visit(page: Page, address: str) -> None:
    response = page.goto(address)
    if not (response and response.ok):
        raise RuntimeError(f"{address} did not open.")
