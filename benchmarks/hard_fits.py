"""The shapes that are hardest for the solver, on one core: nearly separable answers, and many KCs a step."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks.harness import Bench, Timing, best_time, one_core
from studentmodels import Log, evaluate
from studentmodels.data.log import Outcome
from studentmodels.runs.full_fit import fit_afm
from studentmodels.simulation import TRUE_MODEL, simulate_log, write_student_steps

_SEPARATED_SEEDS = range(200, 211)
_FEW_KCS, _MANY_KCS = 10, 100


def run(bench: Bench) -> Iterator[Timing]:
    with one_core():
        separated = [_separated_times(bench, seed) for seed in _SEPARATED_SEEDS]
        few, many = (best_time(partial(_evaluate, _with_kcs_a_step(kcs))) for kcs in (_FEW_KCS, _MANY_KCS))
    ours, theirs = (sum(each) for each in zip(*separated, strict=True))
    label = f"simulated: {len(separated)} logs of 1,500 random answers, 5 of 400 KCs a step"
    yield Timing("fit near separation", "Python", label, ours, "baseline", theirs or None)
    label = f"simulated: 5,000 rows, {_MANY_KCS} of 400 KCs a step"
    yield Timing("fit and its folds", "Python", label, many, f"{_FEW_KCS} a step", few)


def _separated_times(bench: Bench, seed: int) -> tuple[float, float]:
    """Ours and the baseline's, which is 0 without one."""
    log = simulate_log(
        students=30, steps=1000, kcs=400, kcs_per_step=(5, 5), rows=1500, seed=seed, times=False
    ).log
    right = np.random.default_rng([seed, 1]).random(len(log.rows)) < 0.8
    outcomes = pa.array(np.where(right, Outcome.CORRECT.value, Outcome.INCORRECT.value), pa.int8())
    log = replace(log, rows=log.rows.set_column(log.rows.column_names.index("outcome"), "outcome", outcomes))
    fit = partial(fit_afm, log, log.kc_model(TRUE_MODEL))
    if not fit()[1]["converged"]:
        raise AssertionError(f"The fit of seed {seed} did not converge.")
    if not (baseline := bench.baseline):
        return best_time(fit), 0.0
    write_student_steps(log, path := bench.folder / "separated.txt")
    design = baseline.build_design(baseline.read_steps(path, TRUE_MODEL))
    return best_time(fit), best_time(partial(baseline.fit, design, 0.0, np.zeros(design.x.shape[1]), False))


def _with_kcs_a_step(kcs: int) -> Log:
    return simulate_log(steps=1000, kcs=400, kcs_per_step=(kcs, kcs), rows=5000, seed=100, times=False).log


def _evaluate(log: Log) -> None:
    evaluate(replace(log), TRUE_MODEL, threads=1)
