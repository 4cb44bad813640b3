"""A file on disk, or a frame, as blocks of whole lines of UTF-8."""

import codecs
import re
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes

from studentmodels.errors import InputError
from studentmodels.reading.tables.archive import DAMAGE, WORKBOOK_PART, ContainerError, data_member
from studentmodels.reading.tables.frame_text import frame_lines
from studentmodels.reading.tables.limits import Limits, NarrowLimits, size_in_words, too_large
from studentmodels.reading.tables.other_formats import refusal_of_format
from studentmodels.reading.tables.parquet_text import PARQUET_MARK, parquet_lines
from studentmodels.reading.tables.sheet_text import sheet_lines
from studentmodels.reading.tables.spooled_text import SpooledText
from studentmodels.reading.tables.workbook import sheet_names, sheet_rows
from studentmodels.support.caching import cached_property
from studentmodels.support.checkpoints import checkpoint
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.wording import quoted

PathOrFrame: TypeAlias = str | PathLike[str] | pd.DataFrame
BLOCK_BYTES = 2**24
_SHEETS_NAMED = 10
_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be"]
_NARROW_ENCODINGS = ["utf_8", "cp1252"]
_NOT_TEXT = (
    "It is not text in UTF-8, UTF-16 or Windows-1252. "
    "Give a tab- or comma-separated file, or name its encoding, such as gbk or shift_jis."
)
_NOT_WESTERN = (
    "It is not in UTF-8, and as Windows-1252 its text looks garbled. "
    "Save it as “CSV UTF-8”, or name its encoding, such as gbk, cp1251 or cp1252."
)
_MOST_CHAOS = 0.5
"""As charset-normalizer measures it. Western prose is far below this, and other scripts misread are above."""
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")
"""Python counts these among its text encodings."""
_ENCODING_NAMES = {"cp1252": "Windows-1252"} | dict.fromkeys(_WIDE_ENCODINGS, "UTF-16")


class _BadTextError(Exception):
    """Something wrong in the line that follows the text given so far."""


@dataclass(frozen=True, eq=False)
class Source:
    path: Path | pd.DataFrame
    name: str
    limits: Limits
    sheet: str | None = None
    encoding: str | None = None
    """The encoding that the user named for a text file. Without it, one is detected."""
    holds_prose: bool = False
    """Whether its cells are sentences, in which a wrong encoding shows. In a log's ids it would not."""
    _detected: set[str] = field(default_factory=set, init=False, repr=False)

    @classmethod
    def of(
        cls,
        path: PathOrFrame,
        name: str | None,
        limits: Limits,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        holds_prose: bool = False,
    ) -> Self:
        """`name` is what messages call it, by default the file's own name."""
        if isinstance(path, pd.DataFrame):
            return cls(path, name or "DataFrame", limits)
        if not isinstance(path, str | PathLike):
            raise InputError(f"Give a file's path or a pandas DataFrame, not the type {type(path).__name__}.")
        return cls(Path(path), name or Path(path).name, limits, sheet, encoding, holds_prose)

    @property
    def notes(self) -> list[str]:
        """What was assumed. Ask after the rows are read, since any of them may settle the encoding."""
        notes = [
            f"Read the text as {name}. If names look wrong, give the file's encoding, such as gbk or cp1250."
            for name in sorted({_ENCODING_NAMES.get(each, each) for each in self._detected - {"utf_8"}})
        ]
        if len(self.sheets) > 1 and not self.sheet:
            notes.append(f"Read the sheet {quoted(self.sheets[0])}, the first of {len(self.sheets):,}.")
        return notes

    @property
    def names_its_columns(self) -> bool:
        """A frame or a Parquet file does, even where the names are 0 and 1."""
        return self._converted is not None and not self.sheets

    def error(self, cause: str, line: int | None = None, column: str | None = None) -> InputError:
        place = self.name + (f", line {line}" if line else "") + (f", column {column}" if column else "")
        return InputError(f"{place}: {cause}{'' if column else self._other_sheets()}")

    def check_size(self, **amounts: int) -> None:
        """Takes what `Limits.excess` does."""
        if cause := self.limits.excess(**amounts):
            raise self.error(cause)

    @property
    def counts_lines(self) -> bool:
        """Only narrow limits need them counted, which would slow the reading of a large log."""
        return isinstance(self.limits, NarrowLimits)

    def check_answers(self, count: int) -> None:
        """For a file whose rows each hold many answers, which will each become a row."""
        if count > self.limits.rows:
            raise self.error(f"There are more answers than the limit of {self.limits.rows:,} rows.")

    def _other_sheets(self) -> str:
        sheets = vars(self).get("sheets", ())  # Not asked for, since listing them may be what failed.
        if self.sheet or len(sheets) < 2:
            return ""
        others = ", ".join(map(quoted, sheets[1 : _SHEETS_NAMED + 1])) + (
            ", …" if sheets[_SHEETS_NAMED + 1 :] else ""
        )
        return (
            f" This is the sheet {quoted(sheets[0])}, and the workbook also has {others}. "
            "If the table is on another, choose that sheet or move it to the front."
        )

    def blocks(
        self, progress: Progress = ignore_progress, size: int | None = None, skip: int = 0
    ) -> Generator[bytes, None, None]:
        """The lines below the first `skip`. Each ends in a line feed, unless the file's last has none."""
        size = size or BLOCK_BYTES
        try:
            yield from self._whole_lines(size, progress, skip)
        except _BadTextError as problem:
            raise self.error(str(problem), self._line_of_bad_text(size)) from None

    def _line_of_bad_text(self, size: int) -> int:
        """Reads the file again, which spares sound files the counting of their lines."""
        line = 1
        try:
            for block in self._whole_lines(size, ignore_progress):
                line += block.count(b"\n")
        except _BadTextError:
            pass
        return line

    def _whole_lines(self, size: int, progress: Progress, skip: int = 0) -> Iterator[bytes]:
        longest, rest, lines = self.limits.line_bytes, b"", 0
        for chunk in _with_line_feeds(self._as_utf8(size, progress)):
            if self.counts_lines:
                lines += chunk.count(b"\n")
                self.check_size(lines=lines)
            start, end, reach = 0, 0, longest - len(rest)
            while (found := chunk.rfind(b"\n", end, reach + 1)) >= 0:
                end, reach = found + 1, found + 1 + longest
            while skip and start < end:
                start, skip, rest = chunk.index(b"\n", start) + 1, skip - 1, b""
            if start < end:
                yield rest + memoryview(chunk)[start:end]  # The only copy that is made of the chunk.
            rest = chunk[end:] if end else rest + chunk
            if len(rest) > longest:
                raise _BadTextError(f"The line is longer than the limit of {size_in_words(longest)}.")
        if rest and not skip:
            yield rest

    def _as_utf8(self, size: int, progress: Progress) -> Iterator[bytes]:
        """Unless an encoding is given, ASCII passes through and the first other chunk settles it."""
        is_text_file = self._converted is None
        decoder = self._given_decoder(self.encoding) if self.encoding and is_text_file else None
        not_text = f"not text in {quoted(self.encoding)}" if decoder and self.encoding else "not text"
        for number, chunk in enumerate(self._chunks(size, progress)):
            if is_text_file and not number:
                self._refuse_other_format(chunk)
            if is_text_file and decoder is None and (not chunk.isascii() or _is_wide(chunk)):
                self._detected.add(encoding := self._encoding_of(chunk, is_last=len(chunk) < size))
                decoder = codecs.getincrementaldecoder(encoding)("replace_with_nul")
            try:
                text = decoder.decode(chunk).removeprefix("\ufeff").encode() if decoder else chunk
            except UnicodeError as problem:  # UTF-16 without its byte order mark goes past the handler.
                raise self.error(f"It is {not_text} ({problem}).") from None
            if decoder and not number:
                self._refuse_other_format(text)
            if (bad := text.find(b"\0")) >= 0:
                yield text[:bad]
                raise _BadTextError(f"The line holds bytes that are {not_text}. The file may be damaged.")
            yield text
        if decoder and "\0" in (last := decoder.decode(b"", final=True)):
            raise _BadTextError("The file ends in the middle of a character, so it seems to be cut short.")
        if decoder and last:
            yield last.encode()

    def _refuse_other_format(self, start: bytes) -> None:
        if cause := refusal_of_format(start):
            raise self.error(cause)

    def _given_decoder(self, encoding: str) -> codecs.IncrementalDecoder:
        with suppress(LookupError, ValueError):
            "".encode(encoding)  # Unlike `lookup`, this refuses codecs such as zlib.
            if codecs.lookup(encoding).name not in _NOT_FOR_FILES:
                return codecs.getincrementaldecoder(encoding)("replace_with_nul")
        raise self.error(f"{quoted(encoding)} is no text encoding. Give one such as utf-8, cp1252 or gbk.")

    def _encoding_of(self, chunk: bytes, *, is_last: bool) -> str:
        # The sample must not end inside a character.
        if _is_wide(chunk):
            encodings, sample = _WIDE_ENCODINGS, chunk[: (chunk.rfind(b"\0") + 1) // 2 * 2]
        else:
            encodings, sample = _NARROW_ENCODINGS, chunk.rstrip(bytes(range(128, 256)))
            sample = chunk if is_last and sample.isascii() else sample
        # Ids and codes look like noise, so no encoding is ruled out for giving untidy text.
        matches = from_bytes(sample, cp_isolation=encodings, threshold=1e9, preemptive_behaviour=False)
        best = next((match for match in matches if "utf_8" in match.could_be_from_charset), matches.best())
        if best is None:
            raise self.error(_NOT_TEXT)
        if self.holds_prose and best.encoding == "cp1252" and not _reads_as_western(sample):
            raise self.error(_NOT_WESTERN)
        return best.encoding

    @cached_property
    def sheets(self) -> tuple[str, ...]:
        """Empty unless the file is a workbook."""
        if isinstance(self.path, pd.DataFrame):
            return ()
        with self._opened(self.path) as file:
            if not file.peek(4).startswith(_ZIP):
                return ()
            with ZipFile(file) as archive:
                return sheet_names(archive, self.limits) if WORKBOOK_PART in archive.namelist() else ()

    @cached_property
    def _converted(self) -> SpooledText | None:
        """None for a file that is text already."""
        if isinstance(self.path, pd.DataFrame):
            return SpooledText(frame_lines(self.path))
        with self._opened(self.path) as file:
            if self.path.stat().st_size > self.limits.file_bytes:
                raise ContainerError(too_large(self.limits))
            if file.peek(len(PARQUET_MARK)).startswith(PARQUET_MARK):
                return SpooledText(parquet_lines(self.path, self.limits))
        if not self.sheets:
            return None
        if self.sheet and self.sheet not in self.sheets:
            names = ", ".join(map(quoted, self.sheets))
            raise self.error(f"There is no sheet {quoted(self.sheet)}. The sheets are {names}.")
        return SpooledText(sheet_lines(sheet_rows(self.path, self.sheet or self.sheets[0]), self.limits))

    @contextmanager
    def _opened(self, path: Path) -> Iterator[Any]:
        try:
            file = path.open("rb")
        except OSError as problem:
            raise self.error(f"The file cannot be opened. {problem.strerror}.") from None
        try:
            with file:
                yield file
        except ContainerError as problem:
            raise self.error(str(problem)) from None
        except DAMAGE as problem:
            raise self.error(f"The file is cut short or damaged ({problem}).") from None

    def _unpacked(self, size: int) -> Iterator[tuple[bytes, float]]:
        """Chunks, each with the share of the file that has been read."""
        if self._converted:
            try:
                yield from ((chunk, 0.5) for chunk in self._converted.chunks(size))
            except ContainerError as problem:
                raise self.error(str(problem)) from None
            return
        assert isinstance(self.path, Path)
        with self._opened(self.path) as file, ExitStack() as stack:
            stream, on_disk = file, max(self.path.stat().st_size, 1)
            if file.peek(4).startswith(_ZIP):
                archive = stack.enter_context(ZipFile(file))
                if (member := data_member(archive)).file_size > self.limits.file_bytes:
                    raise ContainerError(too_large(self.limits))
                stream = stack.enter_context(archive.open(member))
            if stream.peek(2).startswith(_GZIP):
                stream = pa.CompressedInputStream(stream, "gzip")
            for chunk in iter(partial(stream.read, size), b""):
                yield chunk, min(file.tell() / on_disk, 1)

    def _chunks(self, size: int, progress: Progress) -> Iterator[bytes]:
        total = 0
        for chunk, share in self._unpacked(size):
            total += len(chunk)
            self.check_size(text_bytes=total)
            checkpoint()
            yield chunk
            progress(share)


def _reads_as_western(sample: bytes) -> bool:
    """Only cells with a word beyond ASCII are judged. Ids would drown them, and `90°` alone looks garbled."""
    cells = re.split(rb'[\r\n\t,;"]', sample)
    words = b" ".join(cell for cell in cells if not cell.isascii() and re.search(rb"[\x80-\xff]{3}", cell))
    return bool(from_bytes(words, cp_isolation=["cp1252"], threshold=_MOST_CHAOS, enable_fallback=False))


def _is_wide(chunk: bytes) -> bool:
    """In UTF-16, every other byte of a heading is zero."""
    return chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or chunk.count(b"\0", 0, 200) > 10


def _with_line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    after_return = False
    for chunk in chunks:
        text = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


# No text file holds a NUL, so one search finds both those and the bytes that could not be decoded.
codecs.register_error("replace_with_nul", lambda problem: ("\0", problem.end))
