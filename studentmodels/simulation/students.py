"""How simulated students answer, and how long they take."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Outcome
from studentmodels.support.grouping import Integers, count_earlier, run_starts

FIRST_DAY = np.datetime64("2024-09-16T09:00:00", "ms")
_HINT_SHARE = 0.25
_STEPS_PER_LESSON = 45
_DAY = 86_400


@dataclass(frozen=True, eq=False)
class TrueParameters:
    """Of AFM, in the order of the log's students and the true model's KCs."""

    theta: NDArray[np.float64]
    beta: NDArray[np.float64]
    """Infinite for a KC that is always correct."""
    gamma: NDArray[np.float64]


def numbered_names(prefix: str, count: int) -> pa.Array:
    """Padded with zeros, so that they sort by number."""
    return pa.array([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)])


def true_logits(
    model: KCModel, truth: TrueParameters, student: Integers, step: Integers
) -> NDArray[np.float64]:
    sizes, kc = model.kcs_of(model.assigned[step])
    row = np.repeat(np.arange(len(step)), sizes)
    terms = truth.beta[kc] + truth.gamma[kc] * count_earlier(student[row], kc)
    return truth.theta[student] + np.bincount(row, terms)


def draw_outcomes(random: np.random.Generator, logits: NDArray[np.float64]) -> NDArray[np.int8]:
    failure = np.where(random.random(len(logits)) < _HINT_SHARE, Outcome.HINT, Outcome.INCORRECT)
    return np.where(random.logistic(size=len(logits)) < logits, Outcome.CORRECT, failure).astype(np.int8)


def required_columns(
    student: Integers, step: Integers, outcome: Integers, first_row: int
) -> dict[str, pa.Array]:
    return {
        "student": pa.array(student, pa.int32()),
        "step": pa.array(step, pa.int32()),
        "view": pa.array(count_earlier(student, step) + 1),
        "outcome": pa.array(outcome, pa.int8()),
        "file_order": pa.array(np.arange(first_row, first_row + len(step), dtype=np.int32)),
    }


def draw_attempts(
    random: np.random.Generator,
    student: Integers,
    logits: NDArray[np.float64],
    outcome: Integers,
    skipped: NDArray[np.bool_],
    first_day: np.datetime64 = FIRST_DAY,
) -> dict[str, pa.Array]:
    """Times, durations and counts. Skill brings speed, and students retry until correct, or skip."""
    size = len(student)
    retried = (outcome != Outcome.CORRECT.value) & ~skipped
    incorrects = (outcome == Outcome.INCORRECT.value) + retried * random.poisson(0.6, size)
    hints = (outcome == Outcome.HINT.value) + retried * random.poisson(0.5, size)
    typical = np.where(skipped, 2, 13 * np.exp(-0.3 * logits.clip(-4, 4)))
    first = np.ceil(typical * random.lognormal(0, 0.4, size)).clip(1, 300).astype(np.int64)
    total = first + retried * (incorrects + hints) * random.integers(3, 12, size)

    new_student = run_starts(student)
    pauses = np.where(count_earlier(student) % _STEPS_PER_LESSON == 0, 2 * _DAY, 0)
    ends = np.cumsum(total + pauses)
    student_start = np.maximum.accumulate((ends - total) * new_student)
    arrival = random.integers(0, 600, new_student.sum())[np.cumsum(new_student) - 1]
    end = first_day + (ends - student_start + arrival).astype("timedelta64[s]")
    start = end - total.astype("timedelta64[s]")
    end_time = pa.array(end)
    return {
        "time": end_time,
        "start_time": pa.array(start),
        "first_time": pa.array(start + first.astype("timedelta64[s]")),
        "correct_time": pa.array(end, mask=skipped),
        "end_time": end_time,
        "duration": pa.array(total.astype(np.float32)),
        "first_duration": pa.array(first.astype(np.float32)),
        "incorrects": pa.array(incorrects, pa.int32()),
        "hints": pa.array(hints, pa.int32()),
        "corrects": pa.array((~skipped).astype(np.int32)),
    }
