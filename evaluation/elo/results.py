"""What an Elo study stored, as its reader may see it."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evaluation.elo.withholding import shown_items, shown_summary
from evaluation.models import Analysis
from evaluation.runs.results import require_students
from registry import contents
from studentmodels import InputError
from studentmodels.data import storage
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, order_rows
from studentmodels.elo.stored import up_to_date
from studentmodels.support.wording import quoted

KIND = "elo-study"
DIFFICULTIES, SKILLS = "Elo difficulties", "Elo skills"
"""What the stored tables call themselves."""
MOST_ITEMS = 5000
"""In a scatter plot."""

_ITEM_NAMES = ("hierarchy", "problem", "step", "kcs")


def summary(study: Analysis, ordering: str = DEFAULT_ELO_ORDERING) -> dict[str, Any]:
    found = shown_summary(_finished(study), study.dataset)
    return found | {"rows": order_rows(found["rows"], ordering)}


def scatter(study: Analysis, x: str = "", y: str = "", *, highlight: str = "") -> dict[str, Any]:
    """The items' difficulties under two variants: by default, the best and the plainest.

    Gives `x`, `y`, `spearman`, the `count` of all items, how many of them are `highlighted` because a name or
    KC contains `highlight`, and `items`. Past `MOST_ITEMS` it lists the most answered, keeping up to half of
    the places for highlighted ones.
    """
    found = _finished(study)
    variants = [each["variant"] for each in found["impact"]["variants"]]
    x = x or found["rows"][0]["variant"]
    y = y or next(name for name in variants if name != x)
    for name in (x, y):
        if name not in variants:
            raise InputError(f"This study has no variant {quoted(name)}. It has: {', '.join(variants)}.")
    with contents.open_stored(study.file("difficulties")) as file:
        table = storage.load_table(file, DIFFICULTIES, {*_ITEM_NAMES, "answers", "students", x, y})
    table = shown_items(table, study.dataset)
    marked = np.zeros(len(table), np.bool_)
    for name in _ITEM_NAMES if highlight.strip() else ():
        marked |= pc.match_substring(table[name], highlight.strip(), ignore_case=True).to_numpy()
    by_answers = np.argsort(-table["answers"].to_numpy(), kind="stable")
    reserved = by_answers[marked[by_answers]][: MOST_ITEMS // 2]
    shown = np.sort(np.concatenate([reserved, by_answers[~np.isin(by_answers, reserved)]])[:MOST_ITEMS])
    items = table.select([*_ITEM_NAMES, "answers"]).take(shown)
    for name, column in {"x": table[x], "y": table[y], "highlighted": pa.array(marked)}.items():
        items = items.append_column(name, column.take(shown))
    return {
        "x": x,
        "y": y,
        "spearman": found["impact"]["spearman"][variants.index(x)][variants.index(y)],
        "count": len(table),
        "highlighted": int(marked.sum()),
        "items": [
            item | {"kcs": item["kcs"].split("~~") if item["kcs"] else []} for item in items.to_pylist()
        ],
    }


def _finished(study: Analysis) -> dict[str, Any]:
    if study.summary is None:
        raise InputError(f"This study has no results. {study.error or 'It has not finished yet.'}")
    require_students(study.dataset, study.summary["report"]["students"], "This study covers")
    # A stored summary may make a claim that its figures do not support.
    return up_to_date(study.summary)
