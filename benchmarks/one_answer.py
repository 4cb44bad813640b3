"""Predicting and observing one answer with a saved and loaded model, after a short and a long history."""

from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import count, islice

import numpy as np

from benchmarks.harness import Bench, Timing, first_time, one_core
from benchmarks.inputs import GEOMETRY
from studentmodels import Log, fit_model, load_model, read_log
from studentmodels.data.log import Outcome
from studentmodels.models import STUDENT_MODELS
from studentmodels.simulation import TRUE_MODEL, simulate_log
from studentmodels.takeaway.student import Student

_SECONDS_APART = 20.0
_ANSWERS_TIMED, _RUNS = 200, 5

Answers = Iterator[tuple[str, bool, float]]


def run(bench: Bench) -> Iterator[Timing]:
    log = simulate_log(students=50, steps=200, kcs=20, kcs_per_step=(2, 3), rows=10_000).log
    yield from time_log("simulated: 2 or 3 KCs a step", log, TRUE_MODEL)
    for path in bench.real(GEOMETRY):
        yield from time_log(bench.label(path), read_log(path), "Original")


def time_log(label: str, log: Log, kc_model: str, long_history: int = 20_000) -> Iterator[Timing]:
    for name, kind in STUDENT_MODELS.items():
        if kind.traits.objection(log.rows.column_names):
            continue
        file = BytesIO()
        fit_model(log, kc_model, statistical_model=name).save(file)
        student, answers = load_model(BytesIO(file.getvalue())).new_student(), _answers(log)
        with one_core():
            at_first = _seconds_each(student, answers)
            _follow(student, answers, long_history)
            later = _seconds_each(student, answers)
        feature = f"{kind.traits.label}, predict and observe after {long_history:,} answers"
        yield Timing(feature, "Python", label, later, "a new student", at_first)


def _answers(log: Log) -> Answers:
    """The log's rows over and over, as one student's."""
    steps = np.array(log.step_keys().to_pylist(), object)[log.column("step")].tolist()
    correct = (log.column("outcome") == Outcome.CORRECT.value).tolist()
    return ((steps[turn % len(steps)], correct[turn % len(steps)], turn * _SECONDS_APART) for turn in count())


def _seconds_each(student: Student, answers: Answers) -> float:
    timed = partial(_follow, student, answers, _ANSWERS_TIMED)
    return min(first_time(timed) for _ in range(_RUNS)) / _ANSWERS_TIMED


def _follow(student: Student, answers: Answers, number: int) -> None:
    for step, correct, time in islice(answers, number):
        student.predict(step, time)
        student.observe(step, correct, time)
