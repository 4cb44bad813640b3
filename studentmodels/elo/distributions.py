"""Histograms of the answers. Every count comes with its students, so that a rare one can be withheld."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.small_groups import students_in
from studentmodels.models.elo.answers import Answers, rewards
from studentmodels.support.grouping import Integers, count_distinct

Bar = dict[str, Any]

_BINS = 40
_SHOWN_MULTIPLE = 5


def answers_per_student(answers: Answers) -> list[Bar]:
    counts = np.bincount(answers.stream.student)
    students = np.flatnonzero(counts)
    return _doubling_bars(counts[students], students)


def runs_of_skips(answers: Answers) -> list[Bar]:
    """A histogram of the lengths of runs of skips. A run ends when the student answers, or leaves."""
    skips = np.flatnonzero(answers.stream.skipped)
    skips = skips[np.argsort(answers.stream.student[skips], kind="stable")]
    student, turn = answers.stream.student[skips].astype(np.int64), answers.turn_of_student[skips]
    starts = np.flatnonzero((np.diff(student, prepend=-1) != 0) | (np.diff(turn, prepend=-1) != 1))
    return _doubling_bars(np.diff(starts, append=len(skips)), student[starts])


def _doubling_bars(sizes: Integers, students: Integers) -> list[Bar]:
    """A histogram with bars for 1, 2, 3–4, 5–8 and so on, since a few sizes are far above the rest."""
    if not len(sizes):
        return []
    bins = np.ceil(np.log2(sizes)).astype(np.int32)
    counts, distinct = np.bincount(bins).tolist(), students_in(bins, students).tolist()
    return [
        {"from": 2**at // 2 + 1, "to": 2**at, "count": counts[at], "students": distinct[at]}
        for at in range(bins.min(), len(counts))
    ]


def time_chart(answers: Answers) -> dict[str, Any] | None:
    """A histogram of the response times up to 5τ, and each time model's r over the same range."""
    if answers.fast_seconds is None:
        return None
    tau, seconds, stream = answers.fast_seconds, answers.seconds, answers.stream
    width = _SHOWN_MULTIPLE * tau / _BINS
    if not np.any(seconds % 1 > 0):  # Whole seconds would fall unevenly into bins of any other width.
        width = max(round(width), 1)
    edges = np.arange(math.ceil(_SHOWN_MULTIPLE * tau / width) + 1) * float(width)
    inside, slower, bins = seconds <= edges[-1], seconds > edges[-1], np.digitize(seconds, edges[1:-1])
    correct, skipped = stream.correct == 1, stream.skipped == 1

    def answers_in(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        return np.bincount(bins[chosen & inside], minlength=len(edges) - 1)

    def students_of(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        return students_in(bins[chosen & inside], stream.student[chosen & inside], len(edges) - 1)

    columns: dict[str, NDArray[Any]] = {
        "from": edges[:-1],
        "to": edges[1:],
        "correct": answers_in(correct),
        "incorrect": answers_in(~correct),
        "students": students_of(inside),
        "skips": answers_in(skipped),
        "students_skipping": students_of(skipped),
        "students_wrong_otherwise": students_of(~correct & ~skipped),
    }
    points = np.unique(np.append(edges, [tau, tau * 1.0001]))
    return {
        "histogram": [
            {name: each[at].item() for name, each in columns.items()} for at in range(len(edges) - 1)
        ],
        "slower": int(np.count_nonzero(slower)),
        "students_slower": count_distinct(stream.student[slower]),
        "students_skipping_outside": count_distinct(stream.student[skipped & ~inside]),
        "functions": [
            {"seconds": time, "none": 1.0, "threshold": r[0], "exponential": r[1], "linear": r[2]}
            for time, r in zip(points.tolist(), rewards(points, tau).tolist(), strict=True)
        ],
    }
