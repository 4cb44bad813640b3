"""Everything that an Elo study keeps from readers below editor, because it rests on few students."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from registry.models import Dataset
from studentmodels.elo.distributions import Bar
from studentmodels.elo.groupings import pruned_tree

_UNKNOWN = 1
"""Where an earlier release stored no count of students, there may be just one."""
_OF_SKIPS = ("skips", "students_skipping", "students_wrong_otherwise")


def is_shown(summary: dict[str, Any], dataset: Dataset) -> bool:
    """Whether the reader may see any of the study."""
    return summary["report"]["students"] >= dataset.fewest_students


def shown_summary(summary: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    if dataset.can_edit:
        return summary
    summary = _without_rare_times(summary, dataset.fewest_students)
    shown_part: dict[str, Callable[[Any, int], Any]] = {
        "tree": pruned_tree,
        "beside_afm": _whole_or_nothing,
        "speed": _whole_or_nothing,
        "times": _shown_times,
        "answers_per_student": _shown_bars,
        "runs_of_skips": _shown_bars,
    }
    return summary | {
        name: summary[name] and shown(summary[name], dataset.fewest_students)
        for name, shown in shown_part.items()
    }


def shown_items(items: pa.Table | pa.RecordBatch, dataset: Dataset) -> Any:
    return items if dataset.can_edit else items.filter(pc.field("students") >= dataset.fewest_students)


def _without_rare_times(summary: dict[str, Any], fewest: int) -> dict[str, Any]:
    """τ is by default the median time, and the histogram's edges and the curves are multiples of it."""
    report = summary["report"]
    if report["median_seconds"] is None:
        return summary
    bars = summary["times"]["histogram"]
    surely_timed = (
        max(bar.get("students", _UNKNOWN) for bar in bars) if report["missing_times"] else report["students"]
    )
    hidden = []
    few_timed = report.get("students_timed", surely_timed) < fewest
    if few_timed:
        hidden += ["median_seconds", "students_timed"]
        summary = summary | {
            "times": None,
            "speed": None,
            "settings": summary["settings"] | {"fast_seconds": None},
        }
    if few_timed or (report["missing_times"] and report.get("students_untimed", _UNKNOWN) < fewest):
        hidden += ["missing_times", "share_of_correct_without_time", "students_untimed"]
    if few_timed or (report["long_times"] and report.get("students_with_long_times", _UNKNOWN) < fewest):
        hidden += ["long_times", "students_with_long_times"]
    return summary | {"report": report | dict.fromkeys(hidden)}


def _whole_or_nothing(part: dict[str, Any], fewest: int) -> dict[str, Any] | None:
    return part if (part["students"] or _UNKNOWN) >= fewest else None


def _shown_bars(bars: list[Bar], fewest: int) -> list[Bar]:
    """A withheld bar leaves no gap, which at either end would tell how far a few students went."""
    students = np.array([bar["students"] for bar in bars])
    shown = _safe_from_subtraction(students, students >= fewest, 0, fewest)
    return [bar for bar, is_kept in zip(bars, shown, strict=True) if is_kept]


def _shown_times(times: dict[str, Any], fewest: int) -> dict[str, Any]:
    bars = times["histogram"]
    students, skipping, otherwise = (
        np.array([bar.get(name, _UNKNOWN) for bar in bars]) for name in ("students", *_OF_SKIPS[1:])
    )
    slower = times.get("students_slower", _UNKNOWN if times["slower"] else 0)
    hides_slower = slower < fewest
    shown = _safe_from_subtraction(students, students >= fewest, slower * hides_slower, fewest)
    # A bar's wrong answers less its skips are its other wrong answers.
    may_split = shown & (skipping >= fewest) & ((otherwise == 0) | (otherwise >= fewest))
    split = _safe_from_subtraction(skipping, may_split, times.get("students_skipping_outside", 0), fewest)
    histogram = [
        bar | dict.fromkeys(_OF_SKIPS * (not is_split) + ("correct", "incorrect", "students") * (not is_kept))
        for bar, is_kept, is_split in zip(bars, shown, split, strict=True)
    ]
    hidden = ["students_skipping_outside", *("slower", "students_slower") * hides_slower]
    return times | {"histogram": histogram} | dict.fromkeys(hidden)


def _safe_from_subtraction(
    students: NDArray[np.int64], allowed: NDArray[np.bool_], unlisted: int, fewest: int
) -> NDArray[np.bool_]:
    """The `allowed` bars, less the smallest if the total minus them all would rest on few students.

    `unlisted` students are in the total and in no bar. Unlike the parts of `showable_parts`, bars may share
    their students, so the hidden ones are sure to have only as many as the largest of them.
    """
    shown = allowed.copy()
    if 0 < students[~allowed].max(initial=unlisted) < fewest and allowed.any():
        shown[np.flatnonzero(allowed)[students[allowed].argmin()]] = False
    return shown
