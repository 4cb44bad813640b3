"""How a file separates and quotes its cells, and where its headings are."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from studentmodels.reading.tables.headings import is_mangled_by_r
from studentmodels.reading.tables.names import plain_name
from studentmodels.reading.tables.r_tables import (
    has_row_names,
    is_all_quoted,
    is_quoted_as_by_r,
    with_blanks_for_na,
    with_doubled_quotes,
)
from studentmodels.reading.tables.source import Source
from studentmodels.support.spreadsheet import unguard

SEPARATORS = "\t,;| "
_LINES_ABOVE_HEADER = 100
_HEAD_BYTES = 2**16
_ROWS_CHECKED_FOR_NAMES = 5

# The limit on a line is ours to set, and is checked before any cell is split.
csv.field_size_limit(2**31 - 1)


class Quoting(Enum):
    DOUBLED = auto()
    BACKSLASHED = auto()
    """As R's `write.table` escapes a quote inside quotes."""
    NONE = auto()
    """As DataShop exports: a quote is a character like any other."""


@dataclass(frozen=True)
class Header:
    headings: tuple[str, ...]
    line: int
    separator: str
    width: int
    """Cells to a row, with any trailing blank ones."""
    quotings: tuple[Quoting, ...]
    """The ways of quoting that the file may have, the likeliest first."""
    from_r: bool
    """Whether an `NA` without quotes is blank."""
    spaced: bool
    """Whether a space follows each separator."""


def split_records(text: bytes, separator: str, quoting: Quoting) -> Iterator[tuple[int, list[str]]]:
    """The cells of each line that is not empty, after the number of lines above it. Slow but forgiving."""
    reader = csv.reader(
        io.StringIO(text.decode()),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if quoting is Quoting.NONE else csv.QUOTE_MINIMAL,
        skipinitialspace=separator in ",;|",
    )
    above = 0
    for cells in reader:
        if cells:
            yield above, cells
        above = reader.line_num


def find_header(source: Source, score: Callable[[Sequence[str]], float]) -> Header:
    """The first line with a score of 1, else the best. A title may stand above it."""
    lines = _first_lines(source)
    scored = cache(score)  # Each separator that a line lacks gives the same single cell.
    best, scanned = (-1.0, 0, "\t", False), 0
    above: dict[str, list[list[str]]] = defaultdict(list)
    for number, line in enumerate(lines[:_LINES_ABOVE_HEADER], 1):
        scanned += len(line.strip())
        for separator in SEPARATORS:
            if best[0] >= 1 or not line.strip():
                break
            cells = _cells(line, separator)[: source.limits.columns + 1]
            names_rows = _names_rows(line, cells, lines[number:], separator)
            cells = ["", *cells] if names_rows else cells
            found = scored(tuple(cells))
            # Any title has spaces, so they separate cells only between quotes or in sure headings.
            may_be_prose = separator == " " and not is_all_quoted(line, separator)
            if not may_be_prose and _is_inside_table(cells, above[separator], is_sure=found >= 1):
                found = 0
            above[separator].append(cells)
            if (found := found / 4 if may_be_prose and found < 1 else found) > best[0]:
                best = found, number, separator, names_rows
        if best[0] >= 1 or best[3] or scanned > _HEAD_BYTES:
            break
    if not scanned:
        raise source.error("The file is empty.")
    _, number, separator, names_rows = best
    line, rows = lines[number - 1], [row for row in lines[number:] if row.strip()]
    headings, cells = _cells(line, separator), _cells(rows[0] if rows else b"", separator)
    if len(headings) > source.limits.columns:
        raise source.error(f"There are more columns than the limit of {source.limits.columns:,}.", number)
    from_r = any(map(is_mangled_by_r, headings)) or is_quoted_as_by_r(line, b"\n".join(rows), separator)
    if names_rows:
        headings.insert(0, "")
    spaced = line.count(f"{separator} ".encode()) >= len(headings) - 1
    while headings and not headings[-1]:
        headings.pop()
    quotings = [Quoting.DOUBLED]
    if line.startswith(b'"'):
        quotings.append(Quoting.BACKSLASHED)
    elif separator == "\t":
        quotings.append(Quoting.NONE)
    width = max(len(headings), min(len(cells), source.limits.columns))
    if not headings:
        raise source.error("The file is empty.")
    headings = unguard(pa.array(map(plain_name, headings), pa.string())).to_pylist()
    return Header(tuple(headings), number, separator, width, tuple(quotings), from_r, spaced)


def _first_lines(source: Source) -> list[bytes]:
    """Those that may be the headings, and some rows below them."""
    lines, size = [], 0
    with closing(source.blocks(size=_HEAD_BYTES)) as blocks:
        every_line = (line for block in blocks for line in block.splitlines())
        for line in islice(every_line, 2 * _LINES_ABOVE_HEADER):
            lines.append(line)
            if size > 2 * _HEAD_BYTES:
                break
            size += len(line)
    return lines


def _names_rows(line: bytes, cells: list[str], below: list[bytes], separator: str) -> bool:
    """Whether the rows below a line have a first column for which `write.table` gave it no heading."""
    first = next(filter(None, below), b"")
    if separator.encode() not in first:
        return False
    from_r = first.startswith(b'"') and is_all_quoted(line, separator)
    from_r = from_r or (b"." in line and any(map(is_mangled_by_r, cells)))
    if not from_r and not first.startswith(b"1" + separator.encode()):
        return False
    records = split_records(with_doubled_quotes(b"\n".join(below)), separator, Quoting.DOUBLED)
    rows = [row for _, row in islice(records, _ROWS_CHECKED_FOR_NAMES)]
    return has_row_names(cells, rows, from_r=from_r)


def _is_inside_table(cells: list[str], above: list[list[str]], *, is_sure: bool) -> bool:
    """A row can hold words such as `correct`. Taking it for the headings would drop the rows above it.

    One line as wide as sure headings may be a title by chance, but two are a table.
    """
    if len(cells) < 3:
        return False
    filled = max(_count_filled(cells), 2)
    as_wide = (each for each in above if len(each) == len(cells) and _count_filled(each) >= filled)
    return next(islice(as_wide, is_sure, None), None) is not None


def score_width(headings: Sequence[str]) -> float:
    """Below 1, and higher for more cells: a title has fewer than the table under it."""
    return 1 - 1 / (_count_filled(headings) + 1)


def _count_filled(cells: Sequence[str]) -> int:
    """After the first, which is blank above row names."""
    rest = cells[1:]
    return len(rest) - rest.count("")


def first_rows(source: Source, header: Header, most: int) -> list[list[str]]:
    """From the first block below the headings, with a cell for each heading."""
    with closing(source.blocks(size=_HEAD_BYTES)) as blocks:
        lines, size = [], 0
        for line in islice((line for block in blocks for line in block.splitlines()), header.line, None):
            lines.append(line)
            size += len(line) + len(header.headings)
            if len(lines) >= most or size > 4 * _HEAD_BYTES:
                break
    text, width = b"\n".join(lines), len(header.headings)
    quoting = (
        Quoting.DOUBLED if well_quoted_length(text, header.separator) == len(text) else header.quotings[-1]
    )
    if quoting is Quoting.BACKSLASHED:
        text = with_doubled_quotes(text)
    if header.from_r:
        text = with_blanks_for_na(text, header.separator)
    is_plain = text.isascii()
    records = (
        list(map(str.strip, cells if is_plain else map(plain_name, cells)))
        for _, cells in split_records(text, header.separator, quoting)
    )
    return [(cells + [""] * width)[:width] for cells in records if any(cells)]


def _cells(line: bytes, separator: str) -> list[str]:
    return [cell.strip() for _, cells in split_records(line, separator, Quoting.DOUBLED) for cell in cells]


def well_quoted_length(block: bytes, separator: str) -> int:
    """The length of the leading lines in which every quote is where a spreadsheet would put it."""
    if (first_quote := block.find(b'"')) < 0:
        return len(block)
    # Only the lines from the first quote to the last can be at fault.
    start, end = (
        block.rfind(b"\n", 0, first_quote) + 1,
        block.find(b"\n", block.rfind(b'"')) + 1 or len(block),
    )
    if separator == "\t":
        # Quotes around both a tab and a line end are two stray ones that would swallow the rows between.
        cell = r'(?:"(?:[^"\t]|"")*"|"(?:[^"\n]|"")*"|[^"\t\n]*)'
    elif _quotes_enclose_cells(memoryview(block)[start:end], separator):
        return len(block)
    else:
        cell = rf'(?: *"(?:[^"]|"")*" *|(?:[^"{separator}\n][^{separator}\n]*)?)'
    lines = rf"^(?:{cell}(?:{re.escape(separator)}{cell})*(?:\n|$))*"
    buffers = [None, pa.array([start, end], pa.int64()).buffers()[1], pa.py_buffer(block)]
    text = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
    if pc.match_substring_regex(text, lines + "$")[0].as_py():
        return len(block)
    return end - len(pc.replace_substring_regex(text, lines, "", max_replacements=1)[0].as_py())


def _quotes_enclose_cells(lines: memoryview, separator: str) -> bool:
    """Whether each pair of quotes touches a cell's edges or another pair, as in nearly every file."""
    written = np.frombuffer(lines, np.uint8)
    places = np.flatnonzero(written == ord('"'))
    places[0::2] -= 1
    places[1::2] += 1
    outside = written.take(places, mode="clip").tobytes()
    return len(places) % 2 == 0 and not outside.translate(None, f'"\n{separator}'.encode())
