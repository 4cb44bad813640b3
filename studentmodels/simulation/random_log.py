"""Logs of any size and shape that follow AFM exactly."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.hierarchy import levels_column
from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import BUILT_IN_MODELS, model_from_pairs
from studentmodels.data.log import Log
from studentmodels.data.report import ImportReport
from studentmodels.errors import InputError
from studentmodels.simulation.students import (
    TrueParameters,
    draw_attempts,
    draw_outcomes,
    numbered_names,
    required_columns,
    true_logits,
)
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, count_earlier

TRUE_MODEL = "True"
_STEPS_PER_PROBLEM = 4
_PROBLEMS_PER_UNIT = 25
_BATCH_ROWS = 500_000


class Simulation(NamedTuple):
    log: Log
    truth: TrueParameters


def simulate_log(
    *,
    students: int = 50,
    steps: int = 100,
    kcs: int = 10,
    kcs_per_step: tuple[int, int] = (1, 1),
    rows: int = 5000,
    seed: int = 0,
    skew: float = 0.0,
    always_correct: int = 0,
    times: bool = True,
) -> Simulation:
    """A log with exactly these counts, and the KC models `True`, `Single-KC` and `Unique-step`.

    `skew` is the standard deviation of the logarithm of students' activity and problems' popularity.
    `always_correct` is a number of KCs. Without `times`, the log has only its required columns.
    """
    fewest, most = kcs_per_step
    if not (
        1 <= fewest <= most <= kcs <= steps <= rows and 1 <= students <= rows and 0 <= always_correct <= kcs
    ):
        raise InputError(
            "A simulated log needs 1 ≤ KCs per step ≤ kcs ≤ steps ≤ rows, 1 ≤ students ≤ rows, "
            "and always_correct ≤ kcs."
        )
    random = np.random.default_rng(seed)
    model = _draw_model(random, steps, kcs, random.integers(fewest, most + 1, steps))
    activity = 1 + random.multinomial(rows - students, _shares(random, students, skew))
    step = _draw_steps(random, rows, steps, skew)
    truth = _draw_parameters(random, activity, kcs, (fewest + most) / 2, always_correct)

    starts = np.append(0, np.cumsum(activity))
    cuts = np.unique(np.append(np.searchsorted(starts, np.arange(0, rows, _BATCH_ROWS)), students))
    batches: dict[str, list[pa.Array]] = {}
    for first, last in pairwise(cuts):
        student = np.repeat(np.arange(first, last, dtype=np.int32), activity[first:last])
        practised = step[starts[first] : starts[last]]
        logits = true_logits(model, truth, student, practised)
        outcome = draw_outcomes(random, logits)
        columns = required_columns(student, practised, outcome, starts[first])
        if times:
            # A generator of their own, so that the outcomes are the same with and without times.
            timing = np.random.default_rng([seed, last])
            columns |= draw_attempts(timing, student, logits, outcome, np.zeros(len(student), np.bool_))
        for name, column in columns.items():
            batches.setdefault(name, []).append(column)
    table = pa.table({name: pa.concat_arrays(batches.pop(name)) for name in list(batches)})
    step_table = _step_table(steps)
    models = {TRUE_MODEL: model} | {name: build(step_table) for name, build in BUILT_IN_MODELS.items()}
    report = ImportReport("simulated", "Simulated log", rows)
    return Simulation(Log(table, numbered_names("sim-", students), step_table, models, report), truth)


def _shares(random: np.random.Generator, count: int, skew: float) -> NDArray[np.float64]:
    weights = random.lognormal(0, skew, count)
    return weights / weights.sum()


def _draw_model(random: np.random.Generator, steps: int, kcs: int, sizes: Integers) -> KCModel:
    """Neighbouring steps share a KC, as in a course. Further KCs are drawn without repeats."""
    chosen = (np.arange(steps) * kcs // steps)[:, np.newaxis]
    for taken in range(1, int(sizes.max())):
        drawn = random.integers(0, kcs - taken, steps)
        for earlier in np.sort(chosen, axis=1).T:
            drawn += drawn >= earlier
        chosen = np.column_stack([chosen, drawn])
    used = np.arange(chosen.shape[1]) < sizes[:, np.newaxis]
    return model_from_pairs(
        TRUE_MODEL, steps, np.nonzero(used)[0], Coded(chosen[used], numbered_names("kc", kcs))
    )


def _draw_steps(random: np.random.Generator, rows: int, steps: int, skew: float) -> NDArray[np.int32]:
    """A problem at a time, and each step at least once."""
    problems, visits = -(-steps // _STEPS_PER_PROBLEM), -(-rows // _STEPS_PER_PROBLEM)
    visited = random.choice(problems, visits, p=_shares(random, problems, skew)).astype(np.int32)
    step = visited[:, np.newaxis] * _STEPS_PER_PROBLEM + np.arange(_STEPS_PER_PROBLEM, dtype=np.int32)
    step = step.ravel()[:rows] % steps
    step[random.choice(rows, steps, replace=False)] = np.arange(steps)
    return step.astype(np.int32, copy=False)


def _draw_parameters(
    random: np.random.Generator, activity: Integers, kcs: int, kcs_per_step: float, always_correct: int
) -> TrueParameters:
    """Slopes shrink where practice is long, so that success does not become certain."""
    opportunities = max(float(np.average(activity, weights=activity)) * kcs_per_step / kcs, 10)
    beta = random.normal(0, 0.9 / np.sqrt(kcs_per_step), kcs)
    beta[random.choice(kcs, always_correct, replace=False)] = np.inf
    gamma = random.uniform(0.3, 2.5, kcs) / opportunities / kcs_per_step
    return TrueParameters(random.normal(0, 1, len(activity)), beta, gamma)


def _step_table(steps: int) -> pa.Table:
    problem = np.arange(steps) // _STEPS_PER_PROBLEM
    unit = problem // _PROBLEMS_PER_UNIT
    units = numbered_names("u", int(unit[-1]) + 1).to_pylist()
    return pa.table(
        {
            "hierarchy": pa.array([f"Unit {name}" for name in units]).take(unit),
            "problem": numbered_names("problem-", int(problem[-1]) + 1).take(problem),
            "name": numbered_names("step-", _STEPS_PER_PROBLEM).take(count_earlier(problem)),
            "levels": levels_column(([("Unit", name)] for name in units), unit),
        }
    )
