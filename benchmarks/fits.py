"""A fit with its 40 folds, from a log in memory: on one core beside the baseline, and on two beside one."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.baseline import fit_with_folds
from benchmarks.harness import Bench, Timing, best_time, one_core
from studentmodels import evaluate, read_log
from studentmodels.data.kc_sets import UNIQUE_STEP
from studentmodels.fitting.schemes import CLASSIC_SCHEMES
from studentmodels.simulation import TRUE_MODEL, simulate_log, write_student_steps

_FEATURE = "fit and 40 folds"
_BASELINES_SCHEMES = [scheme.name for scheme in CLASSIC_SCHEMES]
_REAL = {
    "geometry/student-steps.txt.gz": ("Original", "Item", "Lasso Model"),
    "statics.txt.gz": ("Skills",),
    "assistments09.txt.gz": ("Skills",),
}
_USUAL: dict[str, Any] = {"students": 300, "steps": 600, "kcs": 60, "rows": 50_000, "times": False}
SHAPES: dict[str, dict[str, Any]] = {
    "60 KCs": {},
    "1-3 KCs a step": {"kcs_per_step": (1, 3)},
    "1-8 KCs a step": {"kcs_per_step": (1, 8)},
    "20,000 KCs": {"steps": 20_000, "kcs": 20_000, "students": 500, "rows": 100_000},
    "5 KCs, 30 students, runs of 1,100": {"students": 30, "kcs": 5, "rows": 165_000},
    "100,000 students": {"students": 100_000, "rows": 300_000},
    "10 KCs always correct": {"always_correct": 10},
    "skewed activity": {"skew": 1.5},
    "900 KCs, 1-4 a step": {"kcs": 900, "steps": 3000, "kcs_per_step": (1, 4), "rows": 80_000, "seed": 7},
    "5,000 skewed students, 2 KCs a step": {"students": 5000, "kcs_per_step": (2, 2), "skew": 1.0, "seed": 8},
    "8 of 20 KCs a step": {"kcs": 20, "kcs_per_step": (8, 8), "students": 1000, "seed": 9},
    "3-6 of 150 KCs a step": {
        "students": 800,
        "kcs": 150,
        "steps": 900,
        "kcs_per_step": (3, 6),
        "rows": 30_000,
        "skew": 0.7,
        "seed": 12,
    },
    "short runs of 400 KCs": {
        "students": 2000,
        "kcs": 400,
        "steps": 2400,
        "rows": 120_000,
        "skew": 0.8,
        "seed": 10,
    },
    "1,500 rare KCs, 1-2 a step": {
        "students": 150,
        "kcs": 1500,
        "steps": 4000,
        "kcs_per_step": (1, 2),
        "rows": 40_000,
        "skew": 0.5,
        "seed": 11,
    },
    "40 KCs, 1-2 a step": {
        "students": 500,
        "kcs": 40,
        "kcs_per_step": (1, 2),
        "rows": 200_000,
        "skew": 0.5,
        "seed": 13,
    },
}
UNTUNED_SHAPES: dict[str, dict[str, Any]] = {
    "untuned, 250 KCs, 1-3 a step": {
        "students": 1200,
        "kcs": 250,
        "steps": 1500,
        "kcs_per_step": (1, 3),
        "rows": 90_000,
        "skew": 1.0,
        "seed": 14,
    },
    "untuned, one class": {"students": 25, "kcs": 30, "steps": 200, "rows": 8000, "seed": 15},
    "untuned, short runs of 120 KCs": {
        "students": 3000,
        "kcs": 120,
        "steps": 700,
        "rows": 150_000,
        "skew": 1.2,
        "seed": 16,
    },
}
"""The solver's constants were not tuned on these."""


def run(bench: Bench) -> Iterator[Timing]:
    cases = [
        (bench.label(path), path, model)
        for name in _REAL
        for path in bench.real(name)
        for model in _REAL[name]
    ]
    for number, (name, shape) in enumerate((SHAPES | UNTUNED_SHAPES).items()):
        write_student_steps(simulate_log(**_USUAL | shape).log, path := bench.folder / f"fit-{number}.txt")
        cases.append((f"simulated: {name}", path, TRUE_MODEL))
    timings = []
    for label, path, model in cases:
        timings.append(
            _beside_baseline(bench, label if model == TRUE_MODEL else f"{label}, {model}", path, model)
        )
        yield timings[-1]
    theirs = [each.reference_seconds for each in timings if each.reference_seconds]
    ours = geometric_mean(each.seconds for each in timings)
    yield Timing(
        _FEATURE,
        "Python",
        "geometric mean of these",
        ours,
        "baseline",
        geometric_mean(theirs) if theirs else None,
    )
    for path in bench.real("assistments09.txt.gz"):
        yield from (
            _on_two_cores(f"{bench.label(path)}, {model}", path, model) for model in ("Skills", UNIQUE_STEP)
        )
    yield _on_two_cores(*next(case for case in cases if "1-8" in case[0]))


def _beside_baseline(bench: Bench, label: str, path: Path, model: str) -> Timing:
    log, baseline, theirs = read_log(path), bench.baseline, None
    with one_core():
        # A copy of the log has no folds yet, so dealing them is timed too.
        ours = best_time(lambda: evaluate(replace(log), model, schemes=_BASELINES_SCHEMES, threads=1))
        if baseline:
            steps = baseline.read_steps(path, model)
            theirs = best_time(lambda: fit_with_folds(baseline, steps))
    return Timing(_FEATURE, "Python", label, ours, "baseline", theirs)


def _on_two_cores(label: str, path: Path, model: str) -> Timing:
    log = read_log(path)
    if evaluate(log, model, threads=1).as_row() != evaluate(log, model, threads=2).as_row():
        raise AssertionError(f"The figures of {label} depend on the number of threads.")
    with one_core():
        one = best_time(lambda: evaluate(replace(log), model, schemes=_BASELINES_SCHEMES, threads=1))
    two = best_time(lambda: evaluate(replace(log), model, schemes=_BASELINES_SCHEMES, threads=2))
    return Timing(f"{_FEATURE}, two cores", "Python", label, two, "one core", one)
