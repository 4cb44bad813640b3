"""Which columns of a file hold the texts, and which name the steps."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.reading.kc_models.columns import KCTable, with_item_column
from studentmodels.reading.kc_models.matching import match_rows
from studentmodels.reading.kc_models.own_headings import with_own_headings
from studentmodels.reading.tables.headings import heading_key
from studentmodels.reading.tables.spellings import scores_by_row
from studentmodels.reading.text_cells.headings import heads_choices, heads_text
from studentmodels.support.wording import listed, quoted

_NAMES_ITEMS = re.compile("items?|(item|question|problem|task|exercise)?(id|name|number|no)")


def text_columns(table: KCTable, steps: pa.Table, named: Sequence[str], has_embeddings: bool) -> list[int]:
    """Those `named`, or else the questions and then their choices."""
    if named:
        return [_position(table, heading) for heading in named]
    if students := table.having("student"):
        heading = quoted(table.headings[students[0]])
        raise table.source.error(f"This looks like a log, since it has {heading}. Import it as a dataset.")
    questions = [at for at, heading in enumerate(table.headings) if heads_text(heading)]
    choices = [at for at, heading in enumerate(table.headings) if heads_choices(heading)]
    if not questions:
        others = [at for at in table.having("", "item", "problem", "remark") if at not in choices]
        worded = [at for at in others if _may_be_text(table, at, steps)]
        # Under a heading such as “Question”, what names no item is the question itself.
        likeliest = [
            at for at in worded if heading_key(table.headings[at]) in ("question", "problem")
        ] or worded
        questions = sorted(likeliest, key=lambda at: -_mean_length(table, at))[:1]
    if not questions and not has_embeddings:
        raise table.source.error("No column holds the items' text. Head it “Text”.", table.header_line)
    return [*questions, *choices]


def with_keys(table: KCTable, steps: pa.Table, texts: Sequence[int], notes: list[str]) -> KCTable:
    """Finds the columns that name steps as in a KC model file, with the texts in place of its models."""
    roles = ["model" if at in texts else role for at, role in enumerate(table.roles)]
    return with_own_headings(with_item_column(replace(table, roles=roles), steps, "Text"), steps, notes)


def _position(table: KCTable, heading: str) -> int:
    keys = list(map(heading_key, table.headings))
    if heading_key(heading) not in keys:
        known = listed([quoted(each) for each in table.headings[:30]])
        raise table.source.error(f"There is no column {quoted(heading)}. It has {known}.", table.header_line)
    return keys.index(heading_key(heading))


def _may_be_text(table: KCTable, at: int, steps: pa.Table) -> bool:
    column = table.columns[at]
    is_worded = np.isnan(scores_by_row(column)) & ~column.equals("")
    if not is_worded.any() or _NAMES_ITEMS.fullmatch(heading_key(table.headings[at])):
        return False
    return 2 * len(match_rows({"item": column.texts()}, steps).rows) <= len(table)


def _mean_length(table: KCTable, at: int) -> float:
    column = table.columns[at]
    return float(pc.utf8_length(column.values).to_numpy()[column.codes].mean())
