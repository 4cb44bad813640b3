"""Reads chosen columns of delimited text, a block at a time."""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from studentmodels.reading.tables.dialect import Header, Quoting, split_records, well_quoted_length
from studentmodels.reading.tables.limits import COLUMN_TEXT_BYTES, size_in_words
from studentmodels.reading.tables.names import with_plain_names
from studentmodels.reading.tables.r_tables import with_blanks_for_na, with_doubled_quotes
from studentmodels.reading.tables.source import Source
from studentmodels.reading.tables.text_bytes import DIGIT_ZERO, bytes_of, trimmed
from studentmodels.support.coded import Coded, Uncoded, narrow
from studentmodels.support.grouping import look_up
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.spreadsheet import unguard
from studentmodels.support.wording import counted, quoted

Times = NDArray[np.datetime64]
WholeNumbers = NDArray[np.int64]
Column = Coded | Times | WholeNumbers
_CODED = pa.dictionary(pa.int32(), pa.string())
_LEAST_WITH_DIGITS = np.array([0, 0, *(10**power for power in range(1, 19)), 2**63 - 1], np.int64)
"""By the number of digits, the least number that has no leading zero."""
_MERGING_MARGIN = 1.03
_TEXTS_SAMPLED, _FEWEST_DISTINCT = 2000, 0.99
"""Such a sample has that share of distinct texts when it is drawn from about 100,000."""
_MOST_PADDING = 20
"""A row may be padded to this many times its cells, so that tiny lines cannot fill the memory."""


class _QuotingError(Exception):
    """The line after the blocks given so far does not fit the quoting that was tried."""


@dataclass(frozen=True)
class Expected:
    """What the columns at some positions probably hold. Any that hold something else are read as text."""

    times: Collection[int] = ()
    """Spelled in ISO 8601."""
    numbers: Collection[int] = ()
    """Whole numbers such as ids, which seldom repeat, so that listing the distinct ones would be slow."""
    alike: Sequence[int] = ()
    """The same few texts, as the items of a matrix do. These columns get one shared list of values."""
    varied: Collection[int] = ()
    """Texts that seldom repeat and are seldom compared, such as times. They may stay `Uncoded`."""
    lists: Collection[int] = ()
    """These stay `Uncoded` even if they repeat, since it is their entries that will be compared."""


@dataclass
class _Block:
    rows: int = 0
    tidied: bool = False


@dataclass
class TextTable:
    source: Source
    header: Header
    positions: Sequence[int]
    expected: Expected
    fewest_cells: int
    """A row may leave off trailing blank cells, down to this many."""
    short_rows: int = 0
    _quoting: Quoting = Quoting.DOUBLED
    _blocks_read: list[_Block] = field(default_factory=list)
    _short_last_row: tuple[int, int] | None = None

    def read(self, progress: Progress = ignore_progress) -> dict[int, Column]:
        for quoting in self.header.quotings:
            self._quoting, self._blocks_read, self.short_rows = quoting, [], 0
            try:
                return self._read_columns(progress)
            except _QuotingError:
                continue
        cause = "A quoted cell is not closed properly. The file may be cut short."
        raise self.source.error(cause, self._first_line_of(len(self._blocks_read)))

    def line_of(self, row: int) -> int:
        return self.lines_of(np.array([row]))[0]

    def lines_of(self, wanted: NDArray[np.integer]) -> list[int]:
        """Of rows in ascending order, from one more pass over the file."""
        found: list[int] = []
        row, line = 0, self.header.line + 1
        for read, block in zip(self._blocks_read, self._blocks(), strict=False):
            if len(inside := wanted[(wanted >= row) & (wanted < row + read.rows)]):
                records = self._records(block)
                starts = [above for above, cells in records if not read.tidied or _is_filled(cells)]
                found += (line + np.take(starts, inside - row, mode="clip")).tolist()
            if len(found) == len(wanted):
                break
            row, line = row + read.rows, line + block.count(b"\n")
        return found

    def _first_line_of(self, block: int) -> int:
        return self.header.line + 1 + sum(text.count(b"\n") for text in islice(self._blocks(), block))

    def _records(self, block: bytes) -> Iterator[tuple[int, list[str]]]:
        if self.header.from_r:
            block = with_blanks_for_na(block, self.header.separator)
        return split_records(block, self.header.separator, self._quoting)

    def _blocks(self, progress: Progress = ignore_progress) -> Iterator[bytes]:
        """The lines below the header, never cut inside a quoted cell."""
        longest, rest, begun = self.source.limits.line_bytes, b"", False
        for block in self.source.blocks(progress, skip=self.header.line):
            if self._quoting is Quoting.BACKSLASHED:
                block = with_doubled_quotes(block)
            if self._quoting is not Quoting.NONE:
                block = rest + block
                end = well_quoted_length(block, self.header.separator)
                if not begun and len(block) - end > longest and Quoting.NONE in self.header.quotings:
                    # No cell is that long, so the quotes are stray. Nothing needs reading again yet.
                    self._quoting, end = Quoting.NONE, len(block)
                block, rest = block[:end], block[end:]
            if block:
                begun = True
                yield block
            if len(rest) > longest:
                break
        if rest:
            raise _QuotingError

    def _read_columns(self, progress: Progress) -> dict[int, Column]:
        expected, rows = self.expected, 0
        # Columns that are alike are held end to end as one, under the first one's position.
        stacks = {at: [at] for at in sorted({*self.positions} - {*expected.alike})}
        stacks |= {at: list(expected.alike) for at in expected.alike[:1]}
        parts: dict[int, list[Column]] = {at: [] for at in stacks}
        held = dict.fromkeys(stacks, 0)
        for block in self._blocks(progress):
            if self.source.counts_lines:
                self.source.check_size(cells=(rows + block.count(b"\n")) * len(self.positions))
            self._blocks_read.append(_Block())
            if not rows:
                expected = self._fitting_first_line(block, expected)
            table = self._parse_block(block, expected)
            self._blocks_read[-1].rows = len(table)
            rows += len(table)
            if rows > self.source.limits.rows:
                raise self.source.error(f"There are more rows than the limit of {self.source.limits.rows:,}.")
            for at, stack in stacks.items():
                chunks = [chunk for each in stack for chunk in table[str(each)].chunks]
                added = _from_arrow(pa.chunked_array(chunks, table[str(at)].type), at, expected)
                expected = _still_fitting(expected, at, added)
                parts[at] += added
                held[at] += _text_bytes(added)
                # The margin keeps a column that is near the limit from being merged after every block.
                if held[at] > COLUMN_TEXT_BYTES * _MERGING_MARGIN:
                    parts[at] = [self._merged(parts[at], at)]
                    held[at] = _text_bytes(parts[at])
        if self._short_last_row and self.short_rows == 1:
            raise self._ragged_row(*self._short_last_row, "The file seems to be cut short.")
        if not rows:
            raise self.source.error("There are no rows below the headings.", self.header.line)
        columns = {at: self._whole_column(parts.pop(at), at) for at in stacks}
        if expected.alike:
            columns |= zip(expected.alike, self._unstacked(as_text(columns[expected.alike[0]])), strict=True)
        return {at: columns[at] for at in self.positions}

    def _fitting_first_line(self, block: bytes, expected: Expected) -> Expected:
        """A wrong expectation would cost a second parse of the whole block."""
        if expected.times or expected.numbers:
            table = self._parse(block[: block.find(b"\n") + 1], expected, self._quoting, self.header.width)
            if table:
                for at in {*expected.times, *expected.numbers}:
                    expected = _still_fitting(expected, at, _from_arrow(table[str(at)], at, expected))
        return expected

    def _unstacked(self, stack: Coded) -> list[Coded]:
        width = len(self.expected.alike)
        blocks = np.split(
            stack.codes, width * np.cumsum([block.rows for block in self._blocks_read[:-1]], dtype=int)
        )
        return [
            Coded(codes, stack.values) for codes in np.hstack([each.reshape(width, -1) for each in blocks])
        ]

    def _whole_column(self, parts: list[Column], at: int) -> Column:
        typed: list[NDArray[Any]] = [part for part in parts if not isinstance(part, Coded)]
        if len(typed) == len(parts) and len({part.dtype for part in typed}) == 1:
            return np.concatenate(typed)
        uncoded = [part.values for part in parts if isinstance(part, Uncoded)]
        if len(uncoded) == len(parts) and _text_bytes(parts) <= COLUMN_TEXT_BYTES:
            column: Coded = _uncoded(trimmed(pa.concat_arrays(uncoded)))
        else:
            column = self._merged(parts, at)
        names = unguard(column.values)
        return with_plain_names(column if names is column.values else column.renamed(names))

    def _merged(self, parts: list[Column], at: int) -> Coded:
        """Each part has its own copy of a text, and this has one."""
        column = Coded.concatenate(list(map(as_text, parts)))
        if _text_bytes([column]) > COLUMN_TEXT_BYTES:
            cause = (
                f"The column has more distinct text than the limit of {size_in_words(COLUMN_TEXT_BYTES)}. "
                "Remove it from the file."
            )
            raise self.source.error(cause, column=quoted(self.header.headings[at]))
        return column

    def _parse_block(self, block: bytes, expected: Expected) -> pa.Table:
        table = None
        if not (self.header.spaced and b'"' in block):
            table = self._parse(block, expected, self._quoting, self.header.width)
        if table is not None:
            self._short_last_row = None if len(table) else self._short_last_row
            return table
        self._blocks_read[-1].tidied = True
        table = self._parse(self._tidy(block), expected, Quoting.DOUBLED, len(self.header.headings))
        if table is None:
            line = self._first_line_of(len(self._blocks_read) - 1)
            raise self.source.error("The rows from here on cannot be split into cells.", line)
        return table

    def _parse(self, text: bytes, expected: Expected, quoting: Quoting, width: int) -> pa.Table | None:
        """None unless each row has `width` cells, and those without a heading are blank."""
        surplus = [str(at) for at in range(len(self.header.headings), width)]
        types = dict.fromkeys([*map(str, self.positions), *surplus], _CODED)
        types |= dict.fromkeys(
            map(str, (*expected.numbers, *expected.alike, *expected.varied, *expected.lists)), pa.string()
        )
        types |= dict.fromkeys(map(str, expected.times), pa.timestamp("ms"))
        quotes = quoting is not Quoting.NONE and b'"' in text
        # Arrow's threads share the pieces, and no line may span three of them.
        piece = min(max(len(text) // 4, self.source.limits.line_bytes * 2, 2**20), len(text) + 1)
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text or b"\n"),
                pyarrow.csv.ReadOptions(
                    use_threads=piece < len(text),
                    column_names=[str(at) for at in range(width)],
                    block_size=piece,
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.header.separator, quote_char=quotes and '"', newlines_in_values=quotes
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    check_utf8=False,
                    null_values=["", "NA"] if self.header.from_r else ["", ".", "NA"],
                    strings_can_be_null=self.header.from_r,
                    quoted_strings_can_be_null=not self.header.from_r,
                ),
            )
        except pa.ArrowInvalid:
            return self._parse(text, replace(expected, times=()), quoting, width) if expected.times else None
        extra = (chunk.dictionary.to_pylist() for name in surplus for chunk in table[name].chunks)
        return None if any(map(_is_filled, extra)) else table

    def _tidy(self, block: bytes) -> bytes:
        """Rewrites a block so that each row has a cell for each heading, or says which row cannot."""
        width, tidied = len(self.header.headings), io.StringIO()
        # In a file from R, a name `NA` must keep its quotes.
        writer = csv.writer(
            tidied,
            delimiter=self.header.separator,
            lineterminator="\n",
            quoting=csv.QUOTE_ALL if self.header.from_r else csv.QUOTE_MINIMAL,
        )
        number = len(self._blocks_read) - 1
        for above, cells in self._records(block):
            if not _is_filled(cells):
                continue
            self._short_last_row = None
            if _is_filled(cells[width:]):
                hint = "A cell may hold the separator without being in quotes."
                raise self._ragged_row(number, above, hint)
            if len(cells) < width:
                self.short_rows += 1
                self._short_last_row = number, above
                if len(cells) < max(self.fewest_cells, width / _MOST_PADDING) or not block.endswith(b"\n"):
                    raise self._ragged_row(number, above, "The line or the file seems to be cut short.")
            writer.writerow(cells[:width] + [""] * (width - len(cells)))
        return tidied.getvalue().encode()

    def _ragged_row(self, block: int, lines_above: int, hint: str) -> Exception:
        text = next(islice(self._blocks(), block, None))
        if self._quoting is not Quoting.NONE and Quoting.NONE in self.header.quotings and b'"' in text:
            lines = text.split(b"\n", lines_above + 1)
            if lines[lines_above].count(b"\t") + 1 == self.header.width:
                return _QuotingError()  # Two stray quotes in one line had joined its cells.
        cells = next(cells for above, cells in self._records(text) if above == lines_above)
        cause = f"The line has {counted(len(cells), 'cell')} for {len(self.header.headings)} headings. {hint}"
        return self.source.error(cause, self._first_line_of(block) + lines_above)


def _is_filled(cells: Sequence[str]) -> bool:
    return bool("".join(cells).strip())


def _still_fitting(expected: Expected, at: int, parts: Sequence[Column]) -> Expected:
    """Without what these parts of one column have shown to be wrong."""
    if at in expected.times and any(isinstance(part, Coded) or part.dtype.kind != "M" for part in parts):
        expected = replace(expected, times={*expected.times} - {at})
    if at in expected.numbers and any(isinstance(part, Coded) for part in parts):
        expected = replace(expected, numbers={*expected.numbers} - {at})
    if at in expected.varied and any(type(part) is Coded for part in parts):
        expected = replace(expected, varied={*expected.varied} - {at})
    return expected


def _from_arrow(column: pa.ChunkedArray, at: int, expected: Expected) -> list[Column]:
    """The parts of one block."""
    if at in expected.alike[:1]:
        return _stacked(column)
    if column.type == _CODED:
        return list(map(_coded, column.chunks))
    if column.type != pa.string():
        return [chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks]
    if at in expected.numbers:
        numbers: list[Column] = [each for each in map(whole_numbers, column.chunks) if each is not None]
        if len(numbers) == column.num_chunks:
            return numbers
    if at in expected.lists or (at in expected.varied and _seldom_repeats(column)):
        return list(map(_uncoded, column.chunks))
    return [_coded(column.dictionary_encode().combine_chunks())]


def _seldom_repeats(texts: pa.ChunkedArray) -> bool:
    stride = len(texts) // _TEXTS_SAMPLED + 1
    # Arrow would join the chunks in order to take from them all at once.
    sample = pa.chunked_array(
        [each.take(np.arange(0, len(each), stride)) for each in texts.chunks], texts.type
    )
    return len(sample.unique()) >= _FEWEST_DISTINCT * len(sample)


def whole_numbers(texts: pa.Array) -> WholeNumbers | None:
    """None unless the numbers can give back the very same texts, which rules out `007` and `+7`."""
    written, offsets = bytes_of(texts)
    digits = np.diff(offsets)
    # Arrow is slow to fail on many texts, and would take `0x10` for a number.
    if texts.null_count or not digits.all() or (written[offsets[0] :] - DIGIT_ZERO).max(initial=0) > 9:
        return None
    try:
        numbers = texts.cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    return numbers if (numbers >= _LEAST_WITH_DIGITS.take(digits, mode="clip")).all() else None


def _stacked(column: pa.ChunkedArray) -> list[Column]:
    texts = column.combine_chunks()
    return [_single_characters(texts) or _coded(texts.dictionary_encode())]


def _single_characters(texts: pa.Array) -> Coded | None:
    """None if any text is longer. Bytes are numbered through a table, where texts would each be hashed."""
    characters, offsets = bytes_of(texts)
    if offsets[-1] > len(texts) or (lengths := np.diff(offsets)).max(initial=0) != 1:
        return None
    if len(characters) < len(texts):  # Zero stands for a blank, since a file with that byte is refused.
        characters = look_up(np.append(characters, np.uint8(0)), offsets[:-1]) * lengths.astype(np.uint8)
    distinct = bytes(pa.array(characters).unique().to_pylist())
    codes = characters.tobytes().translate(bytes.maketrans(distinct, bytes(range(len(distinct)))))
    return Coded(np.frombuffer(codes, np.int8), pa.array([chr(byte) if byte else "" for byte in distinct]))


def _coded(chunk: pa.DictionaryArray) -> Coded:
    codes, values = chunk.indices, chunk.dictionary
    if codes.null_count:
        codes, values = codes.fill_null(len(values)), pa.concat_arrays([values, pa.array([""])])
    return Coded(narrow(codes.to_numpy(), len(values)), values)


def _uncoded(texts: pa.Array) -> Uncoded:
    return Uncoded(np.arange(len(texts), dtype=np.int32), texts.fill_null("") if texts.null_count else texts)


def _text_bytes(parts: Sequence[Column]) -> int:
    return sum(part.values.get_total_buffer_size() for part in parts if isinstance(part, Coded))


def as_text(column: Column) -> Coded:
    """With each distinct text once."""
    return column.coded() if isinstance(column, Uncoded) else as_written(column)


def as_written(column: Column) -> Coded:
    """Perhaps `Uncoded`, which is quicker for work on each value."""
    return column if isinstance(column, Coded) else Coded.of(pa.array(column).cast(pa.string()).fill_null(""))


def blank_cells(column: Column) -> NDArray[np.bool_]:
    return column.equals("") if isinstance(column, Coded) else np.isnan(column)
