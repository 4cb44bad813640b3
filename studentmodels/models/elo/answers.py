"""A log's graded rows as the Elo models see them: in time order across students."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Log, Outcome
from studentmodels.data.small_groups import students_in
from studentmodels.reading.logs.ordering import clock
from studentmodels.support.caching import cached_property
from studentmodels.support.grouping import count_distinct, count_earlier, sort_rows

ELO_COLUMNS = ("time", "order", "duration", "first_duration", "skipped")
"""The optional columns of a log that a study uses."""
LONG_SECONDS = 600

_BINS = 40
_SHOWN_MULTIPLE = 5


class Stream(NamedTuple):
    student: NDArray[np.uint32]
    item: NDArray[np.uint32]
    correct: NDArray[np.uint8]
    skipped: NDArray[np.uint8]
    rewards: NDArray[np.float64]
    """r under the threshold, exponential and linear time models."""


@dataclass(frozen=True, eq=False)
class Answers:
    rows: NDArray[np.int32]
    """Positions in the log."""
    stream: Stream
    students: int
    items: int
    seconds: NDArray[np.float64]
    """NaN for no time."""
    fast_seconds: float | None
    """τ. None if no answer has a time."""

    @cached_property
    def turn_of_student(self) -> NDArray[np.int32]:
        """For each answer, its student's earlier answers."""
        return count_earlier(self.stream.student)


def response_seconds(log: Log) -> NDArray[np.float64]:
    """For each row: its first attempt's time, else its step's. NaN if neither is above 0."""
    seconds = np.full(len(log.rows), np.nan)
    for name in ("duration", "first_duration"):
        if name in log.rows.column_names:
            seconds = np.where(log.column(name) > 0, log.column(name), seconds)
    return seconds.round(4)  # Stored in single precision, 4.298 would be 4.29799986.


def median_seconds(seconds: NDArray[np.float64]) -> float | None:
    """None if no answer has a time."""
    timed = seconds[~np.isnan(seconds)]
    return float(np.median(timed)) if len(timed) else None


def rewards(seconds: NDArray[np.float64], fast_seconds: float) -> NDArray[np.float64]:
    """Of correct answers, as in `Stream.rewards`."""
    slowness = np.nan_to_num(seconds / fast_seconds, nan=0.0)
    by_model = (
        np.where(slowness <= 1, 1, 0.5),
        0.9 ** np.maximum(slowness - 1, 0),
        np.maximum(1 - slowness / 2, 0),
    )
    return np.column_stack(by_model)


def answers_of(log: Log, fast_seconds: float | None = None, rows: NDArray[np.int32] | None = None) -> Answers:
    """Of these rows in this order, or else of all the graded ones."""
    rows = in_time_order(log) if rows is None else rows
    correct, seconds = log.column("outcome")[rows] == Outcome.CORRECT.value, response_seconds(log)[rows]
    median = median_seconds(seconds)
    tau = None if median is None else fast_seconds or median
    skipped = log.column("skipped")[rows] if "skipped" in log.rows.column_names else np.zeros(len(rows))
    stream = Stream(
        log.column("student")[rows].astype(np.uint32),
        log.column("step")[rows].astype(np.uint32),
        correct.astype(np.uint8),
        skipped.astype(np.uint8),
        rewards(seconds, tau or 1.0) * correct[:, None],
    )
    return Answers(rows, stream, len(log.students), len(log.steps), seconds, tau)


def in_time_order(log: Log) -> NDArray[np.int32]:
    names, student = log.rows.column_names, log.column("student")
    keys = [log.column("order" if "order" in names else "file_order")]
    if "time" in names:
        keys.append(clock(student, log.column("time")))
    turns = np.lexsort(keys).astype(np.int32)
    # Each student's turns go to that student's rows in practice order, even where ties would say otherwise.
    rows = np.empty_like(turns)
    places = np.arange(len(turns), dtype=np.int32)
    rows[sort_rows(places, student[turns])] = sort_rows(places, student)
    return rows[log.graded()[rows]]


def report(answers: Answers) -> dict[str, Any]:
    stream, untimed = answers.stream, np.isnan(answers.seconds)
    correct = stream.correct == 1
    return {
        "answers": len(answers.rows),
        "students": count_distinct(stream.student),
        "items": count_distinct(stream.item),
        "skips": int(stream.skipped.sum()),
        "median_seconds": median_seconds(answers.seconds),
        "missing_times": int(untimed.sum()),
        "share_of_correct_without_time": float(untimed[correct].mean()) if correct.any() else 0.0,
        "long_times": int(np.count_nonzero(answers.seconds > LONG_SECONDS)),
        "long_seconds": LONG_SECONDS,
    }


def time_chart(answers: Answers) -> dict[str, Any] | None:
    """A histogram of the response times up to 5τ, and each time model's r over the same range."""
    if answers.fast_seconds is None:
        return None
    tau = answers.fast_seconds
    width = _SHOWN_MULTIPLE * tau / _BINS
    if not np.any(answers.seconds % 1 > 0):  # Whole seconds would fall unevenly into bins of any other width.
        width = max(round(width), 1)
    edges = np.arange(math.ceil(_SHOWN_MULTIPLE * tau / width) + 1) * float(width)
    wrong, correct = (
        np.histogram(answers.seconds[answers.stream.correct == outcome], edges)[0].tolist()
        for outcome in (0, 1)
    )
    inside = (answers.seconds >= 0) & (answers.seconds <= edges[-1])
    bins = np.digitize(answers.seconds[inside], edges[1:-1])
    students = students_in(bins, answers.stream.student[inside], len(edges) - 1).tolist()
    points = np.unique(np.append(edges, [tau, tau * 1.0001]))
    return {
        "histogram": [
            {
                "from": edges[at].item(),
                "to": edges[at + 1].item(),
                "correct": correct[at],
                "incorrect": wrong[at],
                "students": students[at],
            }
            for at in range(len(edges) - 1)
        ],
        "slower": int(np.count_nonzero(answers.seconds > edges[-1])),
        "functions": [
            {"seconds": seconds, "none": 1.0, "threshold": r[0], "exponential": r[1], "linear": r[2]}
            for seconds, r in zip(points.tolist(), rewards(points, tau).tolist(), strict=True)
        ],
    }
