"""PFA and IFA beside AFM, on one core."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.harness import Bench, Timing, best_time, one_core
from studentmodels import KCModel, Log, evaluate, read_log
from studentmodels.fitting.design import build_design
from studentmodels.models.logistic.family import AFM, FIT_TOLERANCE, IFA, PFA, Logistic
from studentmodels.simulation import TRUE_MODEL, simulate_log


def run(bench: Bench) -> Iterator[Timing]:
    logs = [
        (bench.label(path), read_log(path), "Skills")
        for path in bench.real("statics.txt.gz", "assistments09.txt.gz")
    ]
    simulated = simulate_log(
        students=500, steps=1000, kcs=80, kcs_per_step=(1, 3), rows=100_000, times=False
    ).log
    for label, log, name in [*logs, ("simulated: 1-3 KCs a step", simulated, TRUE_MODEL)]:
        for feature, work in (("fit", _fit), ("fit and its folds", _evaluate)):
            with one_core():
                times = {
                    kind: best_time(partial(work, log, log.kc_models[name], kind)) for kind in (AFM, PFA, IFA)
                }
            for kind in (PFA, IFA):
                yield Timing(
                    f"{kind.traits.label} {feature}", "Python", label, times[kind], "AFM", times[AFM]
                )


def _fit(log: Log, model: KCModel, kind: Logistic) -> None:
    design = build_design(log, model)
    solver = kind.solver(design, tuple(slope for slope in kind.slopes if slope != "study_slope"))
    solver.fit([np.ones(len(design), np.bool_)], kc_ridge=0.0, tolerance=FIT_TOLERANCE)


def _evaluate(log: Log, model: KCModel, kind: Logistic) -> None:
    evaluate(log, model, statistical_model=kind.name, threads=1)
