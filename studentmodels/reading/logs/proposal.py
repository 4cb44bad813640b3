"""Guesses what the columns of an unknown table are, from its headings and first rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from studentmodels.data.log import Outcome
from studentmodels.reading.logs.mapping import COLUMN_KEYS
from studentmodels.reading.logs.outcomes import outcomes_of
from studentmodels.reading.tables.headings import heading_key, is_index, split_family
from studentmodels.reading.tables.spellings import (
    is_missing,
    is_time_of_day,
    matches,
    positions_of,
    scores_of,
)
from studentmodels.reading.text_cells.headings import heads_a_question, heads_text

NEEDED = ("student", "item", "outcome")
NOT_IN_A_MATRIX = (
    "item",
    "outcome",
    "step",
    "order",
    "attempt",
    "duration",
    "skip_column",
    "full_marks",
    "text",
)


def _keys(nouns: str, endings: str = "") -> frozenset[str]:
    return frozenset(noun + ending for noun in nouns.split() for ending in ("", *endings.split()))


_USUAL_HEADINGS = {
    "student": _keys(
        "student user learner pupil kid child participant person examinee anonstudent", "id name"
    )
    | _keys("uid subjectid idstud studid sid pid respondent respondentid"),
    "item": _keys("item problem question exercise task activity", "id name") | _keys("qid"),
    "outcome": _keys("correct iscorrect outcome correctness success score firstattempt answeredcorrectly"),
    "step": _keys("step", "id name"),
    "hierarchy": _keys("hierarchy problemhierarchy"),
    "time": _keys("time timestamp datetime date starttime createdat answeredat submittedat inserted"),
    "order": _keys("order orderid attemptid partattemptid"),
    "duration": _keys("duration responsetime rt rtime latency timetaken elapsedtime", "ms s sec seconds min"),
    "kcs": _keys("kc skill concept knowledgecomponent objective", "s id ids name title"),
    "full_marks": _keys("maxscore maxpoints maxgrade maxmarks pointspossible possiblepoints outof fullmarks"),
    "condition": _keys("condition", "id name"),
    "class": _keys("class classroom", "id name"),
    "school": _keys("school", "id name"),
}
_SEQUENCE = re.compile(
    "(?!.*(taken|spent|elapsed|duration|latency|count|total|response(time|ms)))"
    "(.*(time|date|stamp|order|seq|trial|position|rank|index|opportunity).*"
    "|(log|event|row|record|interaction|response|answer|submission|session|day|week)?(id|no|nr|num|number)?)"
)
_TRIES = re.compile(".*(try|tries|attempt).*")
_QUIZZES = _keys("quiz test exam assessment assignment worksheet unit lesson chapter", "id name no number")
_POINTS = re.compile("score|point|grade|mark|earned")
_EARLY_MORNING_SECONDS = 6 * 3600
_MISSING_CODES = (7, 8, 9, 77, 88, 97, 98, 99, 999, -1, -8, -9, -99, -999)
_LONGEST_ANSWER_SECONDS = 300
"""A typical duration above this is taken to be in milliseconds."""
_SPREADSHEET_DAYS = (25_569, 76_707)


@dataclass(frozen=True)
class Proposal:
    values: dict[str, Any]
    """As in `ColumnMapping.as_dict`."""
    doubtful: frozenset[str] = frozenset()
    """The keys that are no more than a guess."""


def share_recognised(headings: Sequence[str]) -> float:
    """Of student, item and outcome."""
    keys = set(map(heading_key, headings))
    return sum(bool(keys & _USUAL_HEADINGS[key]) for key in NEEDED) / len(NEEDED)


def propose(headings: Sequence[str], rows: Sequence[Sequence[str]], given: Mapping[str, Any]) -> Proposal:
    """For the keys that are not `given`, from the columns that are still free."""
    named = [*(given[key] for key in COLUMN_KEYS if key in given), *given.get("kcs", ())]
    taken = {heading_key(heading) for heading in named if heading}
    columns = list(zip(*rows, strict=True)) or [()] * len(headings)
    free = {
        heading: pa.array(columns[at], pa.string())
        for at, heading in enumerate(headings)
        if not is_index(heading, at) and heading_key(heading) not in taken
    }
    keys = {heading: heading_key(heading) for heading in free}
    found = {
        key: [heading for heading in free if keys[heading] in usual]
        for key, usual in _USUAL_HEADINGS.items()
        if key not in given
    }
    rest = [heading for heading in free if not any(heading in each for each in found.values())]
    values: dict[str, Any] = {key: each[0] for key, each in found.items() if each and key != "kcs"}
    doubtful = {key for key in values if len(found[key]) > 1}
    if pair := _date_and_clock(free, found.get("time", ())):
        values["time"] = pair[0]
        doubtful.discard("time")
        if "order" not in values | dict(given):
            values["order"] = pair[1]
            if np.median(positions_of(free[pair[1]])) < _EARLY_MORNING_SECONDS:  # 00:45 may be a duration.
                doubtful.add("order")
    if kcs := [each for each in free if each in found.get("kcs", ()) or split_family(each)[0] == "kc"]:
        values["kcs"] = kcs
    known = values | dict(given)
    if given.get("matrix", _is_wide(free, rest, known) or bool(given.get("ignore"))):
        return _as_matrix(free, rest, given, values, doubtful)
    graded = [heading for heading in rest if _holds_outcomes(free[heading])]
    if (
        "item" not in known
        and len(kcs) == 1
        and not any(_groups_rows(free[each]) for each in rest if each not in graded)
    ):
        values["item"] = known["item"] = kcs[0]
    dated = [heading for heading in rest if _holds_dates(free[heading])]
    if dated and not known.keys() & {"time", "order"}:
        values["time"] = dated[0]
        doubtful.add("time")
    graded = graded or [heading for heading in rest if _is_mostly_worded_outcomes(free[heading])]
    names = [heading for heading in rest if heading not in graded and heading not in dated]
    names.sort(key=heads_text)
    for key in NEEDED:
        candidates = graded if key == "outcome" else names
        if key not in known and candidates:
            values[key] = candidates.pop(0)
            doubtful.add(key)
    if "time" in values and _may_be_durations(free[values["time"]]):
        doubtful.add("time")
    if "attempt" not in given and (tries := _try_column(headings, rows, rest, values | dict(given))):
        values["attempt"] = tries
        doubtful.add("attempt")
    if "hierarchy" not in known and (quiz := _quiz_column(headings, rows, rest, values | dict(given))):
        values["hierarchy"] = quiz
        doubtful.add("hierarchy")
    if "text" not in given and (text := _text_column(headings, rows, rest, values | dict(given))):
        values["text"] = text
    if not _POINTS.search(heading_key((values | dict(given)).get("outcome", ""))):
        values.pop("full_marks", None)
    if "duration" in values:
        values["duration_unit"] = _duration_unit(values["duration"], free[values["duration"]])
    return Proposal(values, frozenset(doubtful & values.keys()))


def may_be_sequences(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """The positions of the columns whose heading and numbers suggest an order."""
    return [
        at
        for at, heading in enumerate(headings)
        if rows
        and suggests_order(heading)
        and not is_index(heading, at)
        and not np.isnan(positions_of(pa.array([row[at] for row in rows], pa.string()))).all()
    ]


def suggests_order(heading: str) -> bool:
    return bool((key := heading_key(heading)) and _SEQUENCE.fullmatch(key))


def are_answers(cells: Sequence[str]) -> bool:
    """Whether a line holds a student's outcomes, perhaps after an id, and so cannot be a line of headings."""
    filled = pa.array([cell for cell in cells[1:] if cell], pa.string())
    is_no_heading = len(filled.unique()) < len(filled) or (is_missing(filled).any() and len(filled) > 1)
    return bool(is_no_heading) and _holds_outcomes(filled, _MISSING_CODES)


def names_each_row(texts: pa.Array) -> bool:
    return len(texts.unique()) == len(texts) and not _holds_outcomes(
        texts, _MISSING_CODES if len(texts) < 4 else ()
    )


def _groups_rows(texts: pa.Array) -> bool:
    """Whether it could name items: its values repeat, and are no times."""
    return 1 < len(texts.unique()) < len(texts) and not _holds_dates(texts)


def _is_wide(free: Mapping[str, pa.Array], rest: Sequence[str], known: Mapping[str, Any]) -> bool:
    """Most columns hold outcomes, and no student has many rows."""
    answered = sum(_holds_outcomes(free[heading], _MISSING_CODES) for heading in rest)
    if known.get("item") or known.get("outcome") or answered < max(2, len(rest) / 2):
        return False
    students = free.get(known.get("student", ""))
    return students is None or 2 * len(students.unique()) >= len(students)


def _as_matrix(
    free: Mapping[str, pa.Array],
    rest: Sequence[str],
    given: Mapping[str, Any],
    values: dict[str, Any],
    doubtful: set[str],
) -> Proposal:
    first = next((heading for heading in rest if heading not in given.get("ignore", ())), "")
    if "student" not in values | dict(given) and first and not _holds_outcomes(free[first], _MISSING_CODES):
        values["student"] = first
        if heading_key(first) not in ("id", "name", "subject"):
            doubtful.add("student")
    kept = {key: value for key, value in values.items() if key not in NOT_IN_A_MATRIX}
    return Proposal(kept | {"matrix": True}, frozenset(doubtful & kept.keys()))


def _date_and_clock(free: Mapping[str, pa.Array], headings: Sequence[str]) -> tuple[str, str] | None:
    clocks = [each for each in headings if is_time_of_day(free[each]).all()]
    days = [each for each in headings if each not in clocks and _holds_dates(free[each])]
    return (days[0], clocks[0]) if len(clocks) == len(days) == 1 else None


def _try_column(
    headings: Sequence[str], rows: Sequence[Sequence[str]], rest: Sequence[str], known: Mapping[str, Any]
) -> str | None:
    """One in which nearly every number above 1 follows the one before it, for that student and item."""
    places = [headings.index(known[key]) for key in ("student", "item", "step") if known.get(key) in headings]
    for heading in (each for each in rest if _TRIES.fullmatch(heading_key(each))):
        numbers = scores_of(pa.array([row[headings.index(heading)] for row in rows], pa.string())).tolist()
        tries = {(tuple(row[at] for at in places), number) for row, number in zip(rows, numbers, strict=True)}
        lowest = min((number for number in numbers if number >= 0), default=0)
        later = [(visit, number - 1) in tries for visit, number in tries if number > min(lowest, 1)]
        if later and np.mean(later) > 0.8:
            return heading
    return None


def _quiz_column(
    headings: Sequence[str], rows: Sequence[Sequence[str]], rest: Sequence[str], known: Mapping[str, Any]
) -> str | None:
    """One in whose every value the items' numbers may start again, since several have an item 1."""
    if known.get("item") not in headings:
        return None
    item = headings.index(known["item"])
    firsts = [row for row in rows if re.fullmatch(r"(?i)(q|question|item)?[ ._]*0*1", row[item])]
    candidates = (each for each in rest if heading_key(each) in _QUIZZES and each not in known.values())
    return next((each for each in candidates if len({row[headings.index(each)] for row in firsts}) > 1), None)


def _text_column(
    headings: Sequence[str], rows: Sequence[Sequence[str]], rest: Sequence[str], known: Mapping[str, Any]
) -> str | None:
    """Under a bare heading such as `text`, it must go with the item, or it may be what students wrote."""
    places = [headings.index(known[key]) for key in ("item", "step") if known.get(key) in headings]
    items = [tuple(row[at] for at in places) for row in rows]
    for heading in (each for each in rest if heads_text(each) and each not in known.values()):
        texts = [row[headings.index(heading)] for row in rows]
        if (
            heads_a_question(heading)
            or len(set(zip(items, texts, strict=True))) == len(set(items)) <= len(rows) / 2
        ):
            return heading
    return None


def _holds_outcomes(texts: pa.Array, codes: tuple[int, ...] = ()) -> bool:
    """`codes` may stand among them, but not alone."""
    return _are_outcomes(frozenset(texts.unique().to_pylist()), codes)


@lru_cache(16)  # The many columns of a matrix hold the same few values.
def _are_outcomes(values: frozenset[str], codes: tuple[int, ...]) -> bool:
    texts = pa.array(list(values), pa.string())
    scores = scores_of(texts)
    if (coded := np.isin(scores, codes)).any():
        texts = texts.filter(~coded)
        return not is_missing(texts).all() and _holds_outcomes(texts)
    return bool(
        np.all((outcomes_of(texts) <= Outcome.HINT) | is_missing(texts) | ((scores > 0) & (scores < 1)))
    )


def _is_mostly_worded_outcomes(texts: pa.Array) -> bool:
    is_worded = (outcomes_of(texts) <= Outcome.HINT) & np.isnan(scores_of(texts))
    return bool(2 * np.count_nonzero(is_worded) > len(texts))


def _holds_dates(texts: pa.Array) -> bool:
    is_date = matches(
        texts, r"\d{4}[-/]\d\d?[-/]\d|\d[-/.]\d\d?[-/.]\d{4}|\d{2}.*\d:\d\d|^1\d{9}(\d{3}){0,3}$"
    )
    return bool(is_date.any() and np.all(is_date | is_missing(texts)))


def _may_be_durations(texts: pa.Array) -> bool:
    """A column called `time` often holds the time taken, and sorting by that would scramble practice."""
    numbers = scores_of(texts)
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or (_SPREADSHEET_DAYS[0] < numbers.min() and numbers.max() < _SPREADSHEET_DAYS[1]):
        return False
    return bool(np.median(numbers) < 1e8 and np.any(np.diff(numbers) < 0))


def _duration_unit(heading: str, texts: pa.Array) -> str:
    for unit, endings in (("ms", "ms"), ("min", "min"), ("s", ("s", "sec"))):
        if heading_key(heading).endswith(endings):
            return unit
    numbers = scores_of(texts)
    return (
        "ms"
        if np.sum(numbers > _LONGEST_ANSWER_SECONDS) > np.sum(numbers <= _LONGEST_ANSWER_SECONDS)
        else "s"
    )
