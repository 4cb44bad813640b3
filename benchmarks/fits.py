"""A fit with its 40 folds, from a log in memory, on one core."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import Bench, Timing, best_time, one_core
from studentmodels import evaluate, read_log
from studentmodels.simulation import TRUE_MODEL

_REAL = {
    "geometry/student-steps.txt.gz": ("Original", "Lasso Model"),
    "statics.txt.gz": ("Skills",),
    "assistments09.txt.gz": ("Skills",),
}


def run(bench: Bench) -> Iterator[Timing]:
    for name, models in _REAL.items():
        for path in bench.real(name):
            yield from (_time_fit(bench, path, model) for model in models)
    course = bench.simulated("course", students=300, steps=600, kcs=60, rows=60_000)
    yield _time_fit(bench, course, TRUE_MODEL)


def _time_fit(bench: Bench, path: Path, model: str) -> Timing:
    log, baseline, theirs = read_log(path), bench.baseline, None
    with one_core():
        # A copy of the log has no folds yet, so dealing them is timed too.
        ours = best_time(lambda: evaluate(replace(log), model, threads=1))
        if baseline:
            steps = baseline.read_steps(path, model)
            theirs = best_time(
                lambda: baseline.evaluate(baseline.build_design(steps), baseline.draw_folds(steps))
            )
    return Timing("fit and 40 folds", "Python", f"{bench.label(path)}, {model}", ours, "baseline", theirs)
