"""From the cells of a column to the texts that steps keep."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from studentmodels.reading.tables.spellings import is_missing
from studentmodels.reading.text_cells.markup import plain_text
from studentmodels.support.coded import Coded
from studentmodels.support.grouping import Integers, group_rows, run_starts
from studentmodels.support.wording import counted, quoted

LONGEST_TEXT = 10_000
"""In characters, without markup. A longer text keeps its start and its end, where the question often is."""
_CUT = " … "


def plain_column(column: Coded) -> Coded:
    """Blank where a cell has nothing to read."""
    plain = pa.array(map(plain_text, column.values.to_pylist()), pa.string())
    return column.renamed(pa.array(plain.to_pylist(), pa.string(), mask=is_missing(plain)).fill_null(""))


def within_limit(texts: Iterable[str], notes: list[str]) -> pa.Array:
    """Null for a blank text."""
    whole, half = list(texts), (LONGEST_TEXT - len(_CUT)) // 2
    if long := sum(len(text) > LONGEST_TEXT for text in whole):
        notes.append(f"Cut the middle out of {counted(long, 'text')} of over {LONGEST_TEXT:,} characters.")
    cut = (text if len(text) <= LONGEST_TEXT else text[:half] + _CUT + text[-half:] for text in whole)
    return pa.array([text or None for text in cut], pa.string())


def texts_of_rows(column: Coded, row_steps: Integers, size: int, heading: str, notes: list[str]) -> pa.Array:
    """For each of `size` steps, the commonest text of its rows."""
    column = plain_column(column.sorted()).sorted()
    filled = ~column.equals("")
    steps, codes = row_steps[filled], column.codes[filled]
    pairs = group_rows(steps, codes)
    first = pairs.first_rows()
    ranked = first[
        np.lexsort((codes[first], -np.bincount(pairs.of_row, minlength=pairs.count), steps[first]))
    ]
    chosen = ranked[run_starts(steps[ranked])]
    texts = np.full(size, "", object)
    texts[steps[chosen]] = column.values.take(codes[chosen]).to_pylist()
    notes.append(f"Read the text of {len(chosen):,} of {counted(size, 'step')} from {quoted(heading)}.")
    if varying := int(np.count_nonzero(np.bincount(steps[first]) > 1)):
        notes.append(f"Took the commonest text for {counted(varying, 'step')} whose rows differ in it.")
    return within_limit(texts, notes)
