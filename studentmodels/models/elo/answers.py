"""A log's graded rows as the Elo models see them: in time order across students."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Log, Outcome
from studentmodels.reading.logs.ordering import clock
from studentmodels.support.caching import cached_property
from studentmodels.support.grouping import count_distinct, count_earlier, sort_rows

ELO_COLUMNS = ("time", "order", "duration", "first_duration", "skipped")
"""The optional columns of a log that a study uses."""
LONG_SECONDS = 600


class Stream(NamedTuple):
    student: NDArray[np.uint32]
    item: NDArray[np.uint32]
    correct: NDArray[np.uint8]
    skipped: NDArray[np.uint8]
    rewards: NDArray[np.float64]
    """r under the threshold, exponential and linear time models."""
    score: NDArray[np.float64]
    """S under the high-speed, high-stakes rule."""
    guess: NDArray[np.float64]
    """g, the chance of guessing right. 0 for no floor."""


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


def stakes(seconds: NDArray[np.float64], fast_seconds: float) -> NDArray[np.float64]:
    """What a correct answer wins and a wrong one loses: the share of the limit 2τ that is left, else ½."""
    return np.nan_to_num(np.maximum(1 - seconds / (2 * fast_seconds), 0), nan=0.5)


def answers_of(
    log: Log,
    fast_seconds: float | None = None,
    rows: NDArray[np.int32] | None = None,
    guesses: NDArray[np.float64] | None = None,
) -> Answers:
    """Of these rows in this order, or else of all the graded ones. `guesses` has each log row's g."""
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
        stakes(seconds, tau or 1.0) * np.where(correct, 1, -1),
        np.zeros(len(rows)) if guesses is None else guesses[rows],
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
        "students_timed": count_distinct(stream.student[~untimed]),
        "students_untimed": count_distinct(stream.student[untimed]),
        "students_with_long_times": count_distinct(stream.student[answers.seconds > LONG_SECONDS]),
    }
