"""The mixed models beside AFM, on one core."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Bench, Timing, best_time, one_core
from benchmarks.inputs import COURSE, GEOMETRY
from studentmodels import evaluate, read_log
from studentmodels.models import AFM_STEPS, IAFM, RASCH
from studentmodels.simulation import TRUE_MODEL


def run(bench: Bench) -> Iterator[Timing]:
    inputs = [(path, "Original") for path in bench.real(GEOMETRY)]
    inputs += [(path, "Skills") for path in bench.real("statics.txt.gz", "assistments09.txt.gz")]
    for path, kc_model in [*inputs, (bench.simulated("course", **COURSE), TRUE_MODEL)]:
        log = read_log(path)
        for feature, schemes in (("fit", ()), ("fit and its folds", None)):
            work = partial(evaluate, log, kc_model, schemes=schemes, threads=1)
            with one_core():
                afm = best_time(work)
                times = {
                    kind.traits.label: best_time(partial(work, statistical_model=kind))
                    for kind in (RASCH, AFM_STEPS, IAFM)
                }
            for label, seconds in times.items():
                yield Timing(f"{label} {feature}", "Python", bench.label(path), seconds, "AFM", afm)
