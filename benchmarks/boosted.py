"""The boosted trees' default evaluation, on one core, beside AFM's, and the whole comparison of models."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Bench, Timing, best_time, one_core
from studentmodels import compare_student_models, evaluate, read_log
from studentmodels.simulation import TRUE_MODEL, simulate_log


def run(bench: Bench) -> Iterator[Timing]:
    small = simulate_log().log
    evaluate(small, TRUE_MODEL, statistical_model="boosted", schemes=["future"])  # Loads what it needs.
    real = bench.real("statics.txt.gz", "assistments09.txt.gz")
    logs = [(bench.label(path), read_log(path), "Skills") for path in real]
    for label, log, model in [("simulated: 5,000 rows", small, TRUE_MODEL), *logs]:
        with one_core():
            ours, afm = (
                best_time(partial(evaluate, log, model, statistical_model=name, threads=1))
                for name in ("boosted", "afm")
            )
        yield Timing("boosted trees, fit and its folds", "Python", label, ours, "AFM", afm)
        whole = best_time(partial(compare_student_models, log, model))
        yield Timing("compare student models, all cores", "Python", label, whole, "boosted, one core", ours)
