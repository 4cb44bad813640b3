"""What sets apart the text that R's `write.table` and `write.csv` write."""

import re
from collections.abc import Sequence

_QUOTED_CELL = rb'(?:"[^"]*")+'
# R quotes only text and factors, which leaves numbers, times and its constants.
_BARE_CELL = re.compile(rb" *(?:NA|NaN|TRUE|FALSE|-?Inf|[-+.,:\d][-+.,:\deE ]*)?")


def is_all_quoted(line: bytes, separator: str) -> bool:
    cells = b"%s(?:%s%s)*" % (_QUOTED_CELL, re.escape(separator.encode()), _QUOTED_CELL)
    return bool(re.fullmatch(cells, line) or re.fullmatch(cells, with_doubled_quotes(line)))


def is_quoted_as_by_r(headings: bytes, rows: bytes, separator: str) -> bool:
    """Whether every heading and every text has quotes, so that an `NA` without them is no text."""
    if not is_all_quoted(headings, separator):
        return False
    for text in (rows, with_doubled_quotes(rows)):
        bare = re.sub(rb'"[^"]*(?:"|\Z)', b"", text).replace(b"\n", separator.encode())
        if all(map(_BARE_CELL.fullmatch, set(bare.split(separator.encode())))):
            return True
    return False


def has_row_names(headings: Sequence[str], rows: Sequence[Sequence[str]], *, from_r: bool) -> bool:
    """Whether each row starts with a name that has no heading.

    A stray separator also makes a row too wide, and a title is narrower than its table. So unless the
    file is plainly R's and has several headings, the names must count 1, 2, 3.
    """
    if not rows or any(len(row) != len(headings) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    names = [row[0] for row in rows]
    if from_r and len(headings) > 1:
        return len(set(names)) == len(names)
    return len(names) > 1 and names == [str(number + 1) for number in range(len(names))]


def with_doubled_quotes(text: bytes) -> bytes:
    """`write.table` puts a backslash before a quote inside quotes."""
    return text.replace(b'\\"', b'""')


def with_blanks_for_na(text: bytes, separator: str) -> bytes:
    """For Python's `csv`, which does not tell which cells had quotes."""
    if b"NA" not in text:
        return text
    inside = b"[^%s\n]" % re.escape(separator.encode())
    return re.sub(b"(?<!%s)(?:(%s)|NA)(?!%s)" % (inside, _QUOTED_CELL, inside), rb"\1", text)
