"""What the values of an outcome column mean, and which answers are skips."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.mapping import ColumnMapping
from studentmodels.reading.tables.names import plain_name
from studentmodels.reading.tables.spellings import is_missing, scores_by_row, scores_of
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import group_rows, look_up
from studentmodels.support.wording import counted, quoted

_YES = ("1", "1.0", "1,0", "true", "yes", "y")
_NO = ("0", "0.0", "0,0", "false", "no", "n")
_OUTCOMES = {
    **dict.fromkeys(("correct", "ok", "right", "pass", *_YES), Outcome.CORRECT),
    **dict.fromkeys(("incorrect", "error", "bug", "wrong", "fail", *_NO), Outcome.INCORRECT),
    "study": Outcome.STUDY,
}
_HINT = re.compile("hint|help")
_NO_HINT = re.compile(r"(?<![a-z])(no|without|w/o|un)[ _-]?(a )?(hint|help)|(hint|help)less")
MISSING = len(Outcome)
"""In place of an outcome, for a row that is no answer at all."""
READINGS = {each.name.lower(): each.value for each in Outcome if each is not Outcome.UNKNOWN}
READINGS |= {"ungraded": Outcome.UNKNOWN.value, "missing": MISSING}


def outcomes_of(texts: pa.Array, correct_from: float | None = None) -> NDArray[np.int8]:
    """Partial credit is ungraded, unless `correct_from` says where to cut it."""
    words = (unicodedata.normalize("NFKC", text).lower().rstrip(".!") for text in texts.to_pylist())
    named = [
        Outcome.HINT
        if _HINT.search(word) and not _NO_HINT.search(word)
        else _OUTCOMES.get(word, Outcome.UNKNOWN)
        for word in words
    ]
    scores = scores_of(texts)
    cut = (
        [scores == 1, scores == 0]
        if correct_from is None
        else [scores >= correct_from, scores < correct_from]
    )
    return np.select(cut, [Outcome.CORRECT, Outcome.INCORRECT], named).astype(np.int8)


def read_values(texts: pa.Array, settings: ColumnMapping) -> NDArray[np.int8]:
    """Each as an `Outcome` or `MISSING`. What the mapping says of a value outweighs any rule."""
    if settings.correct_value:
        other = np.where(is_missing(texts), Outcome.UNKNOWN, Outcome.INCORRECT)
        read = np.where(_is_value(texts, settings.correct_value), Outcome.CORRECT, other).astype(np.int8)
    else:
        read = outcomes_of(texts, settings.correct_from)
    for value, reading in (settings.outcomes or {}).items():
        read[_is_value(texts, value)] = READINGS[reading]
    return read


def chosen_values(texts: pa.Array, settings: ColumnMapping) -> NDArray[np.bool_]:
    """Which of them the mapping's `outcomes` names."""
    chosen = np.zeros(len(texts), np.bool_)
    for value in settings.outcomes or ():
        chosen |= _is_value(texts, value)
    return chosen


def parse_outcomes(cells: Cells) -> NDArray[np.int8]:
    column, settings = cells.role("outcome"), cells.fields.settings
    if settings.correct_value and not _is_value(column.values, settings.correct_value).any():
        raise cells.error(
            f"No outcome is {quoted(settings.correct_value)}.", 0, cells.fields.roles["outcome"]
        )
    return look_up(read_values(column.values, settings), column.codes)


def as_shares(cells: Cells) -> Cells:
    """With each score as a share of its own row's full marks."""
    if (at := cells.fields.roles.get("full_marks")) is None:
        return cells
    scores, marks = cells.role("outcome"), cells.text(at)
    pairs = group_rows(scores.codes, marks.codes)
    first = pairs.first_rows()
    earned, full = scores_by_row(scores[first]), scores_by_row(marks[first])
    if (lacking := ~np.isnan(earned) & ~(full > 0)).any():
        raise cells.error("The full marks are not a number above 0.", int(first[lacking].min()), at)
    written = zip(scores[first].texts().to_pylist(), earned.tolist(), full.tolist(), strict=True)
    texts = [text if np.isnan(score) else f"{score / most:.4g}" for text, score, most in written]
    shares = Coded.of(pa.array(texts, pa.string()))[pairs.of_row]
    return replace(cells, columns=cells.columns | {cells.fields.roles["outcome"]: shares})


def parse_skips(cells: Cells, at: int) -> NDArray[np.bool_]:
    column = cells.text(at)
    return _is_value(column.values, cells.fields.settings.skip_value or "").take(column.codes)


def _is_value(texts: pa.Array, value: str) -> NDArray[np.bool_]:
    """In any letter case, or as any spelling of its number."""
    value = plain_name(value).strip()
    same = np.array([text.casefold() == value.casefold() for text in texts.to_pylist()], np.bool_)
    return same | (scores_of(texts) == scores_of(pa.array([value]))[0])


def describe_values(column: Coded) -> str:
    """The commonest few values, with their counts."""
    counts = np.bincount(column.codes)
    commonest = [code for code in np.argsort(-counts, kind="stable")[:6] if counts[code]]
    texts = [column.values[code].as_py() for code in commonest]
    listed = [
        f"{quoted(text) if text else 'blank'} in {counted(int(counts[code]), 'row')}"
        for code, text in zip(commonest[:5], texts, strict=False)
    ]
    return ", ".join(listed) + (", and others" if len(commonest) > 5 else "")


def parse_flags(cells: Cells, at: int) -> NDArray[np.bool_]:
    column = cells.text(at)
    texts = np.array(pc.utf8_lower(column.values).to_pylist(), object)
    yes = np.isin(texts, _YES)
    cells.refuse(at, ~(yes | np.isin(texts, _NO) | is_missing(column.values)), "is not 1, 0, TRUE or FALSE.")
    return yes.take(column.codes)
