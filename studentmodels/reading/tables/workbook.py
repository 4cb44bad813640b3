"""The rows of a sheet in an .xlsx workbook.

Calamine is much the quicker, but holds the whole rectangle of a sheet, with a copy of a shared text in each
cell that uses it. So it gets the workbooks that are seen to fit, and openpyxl streams the rest.
"""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile, ZipInfo

import numpy as np
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from python_calamine import CalamineWorkbook

from studentmodels.reading.tables.archive import WORKBOOK_PART, ContainerError, check_member
from studentmodels.reading.tables.formulas import check_formulas
from studentmodels.reading.tables.limits import Limits, size_in_words, too_large
from studentmodels.support.checkpoints import StoppedError, checkpoint
from studentmodels.support.wording import quoted

MOST_BYTES_IN_MEMORY = 150 * 10**6
_MOST_CELLS_IN_MEMORY = 5_000_000
_LONGEST_MARKUP = 16 * 10**6
"""Of a row, and of any part that is neither a sheet nor the shared text."""
_SHARED_TEXT = "xl/sharedStrings.xml"


def sheet_names(archive: ZipFile, limits: Limits) -> tuple[str, ...]:
    """Hidden sheets come last. A workbook that is past a limit is refused first."""
    if sum(part.file_size for part in archive.infolist()) > limits.file_bytes:
        raise ContainerError(too_large(limits))
    for part in archive.infolist():
        check_member(part)
        most = limits.workbook_text_bytes if part.filename == _SHARED_TEXT else _LONGEST_MARKUP
        if part.file_size > most and not _is_sheet(part) and not _is_ignored(part):
            cause = f"Its part {quoted(part.filename)} is larger than the limit of {size_in_words(most)}."
            raise ContainerError(f"{cause} Save the sheet as CSV.")
    try:
        sheets = ElementTree.fromstring(archive.read(WORKBOOK_PART)).findall("{*}sheets/{*}sheet")
    except (ElementTree.ParseError, LookupError) as problem:
        raise ContainerError(f"The workbook is damaged ({problem}).") from None
    if not sheets:
        raise ContainerError("The workbook has no sheet.")
    sheets.sort(key=lambda sheet: sheet.get("state", "visible") != "visible")
    return tuple(sheet.get("name", "") for sheet in sheets)


def sheet_rows(path: Path, sheet: str) -> Iterator[Sequence[Any]]:
    try:
        with ZipFile(path) as archive:
            copy = _copy_for_calamine(archive)
            if copy is None:
                _check_row_lengths(archive)
                check_formulas(archive, sheet)
        if copy is not None:
            with ZipFile(copy) as unpacked:
                check_formulas(unpacked, sheet)
            copy.seek(0)
            loaded = CalamineWorkbook.from_filelike(copy)
            yield from loaded.get_sheet_by_name(sheet, load_merged_cells=False).to_python(False)
            return
        yield from _streamed_rows(path, sheet)
    except (ContainerError, StoppedError):
        raise
    except Exception as problem:  # Neither library says what it raises for a damaged file.
        raise ContainerError(f"The workbook is damaged ({quoted(str(problem))}).") from None


class _EscapeKeepingReader(ExcelReader):
    """Openpyxl drops every `x005F_` from shared text, after which an escape looks like its own spelling."""

    def read_strings(self) -> None:
        if (listed := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(listed.PartName[1:]) as xml:
            for _, node in ElementTree.iterparse(xml):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    text: Any = Text.from_tree(node)  # type: ignore[arg-type]
                    self.shared_strings.append(text.content)
                    node.clear()


def _streamed_rows(path: Path, sheet: str) -> Iterator[Sequence[Any]]:
    with path.open("rb") as file:
        reader = _EscapeKeepingReader(file, read_only=True, data_only=True, keep_links=False)
        reader.read()
        with closing(reader.wb) as book:
            book[sheet].reset_dimensions()
            for row in book[sheet].iter_rows(values_only=True):
                checkpoint()
                yield [_unescaped(cell) if type(cell) is str and "_x" in cell else cell for cell in row]


def _unescaped(text: str) -> str:
    """Escapes such as `_x000D_` are units of UTF-16, so two may make one character."""
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _is_sheet(part: ZipInfo) -> bool:
    return part.filename.startswith("xl/worksheets/") and part.filename.endswith(".xml")


def _is_ignored(part: ZipInfo) -> bool:
    return part.filename.startswith(("xl/media/", "xl/pivotCache/", "xl/calcChain", "xl/embeddings/"))


def _copy_for_calamine(archive: ZipFile) -> io.BytesIO | None:
    """With error cells turned to text, since a KC may be named `#DIV/0!`. None if it might not fit."""
    parts = {part.filename: part for part in archive.infolist() if not _is_ignored(part)}
    if sum(part.file_size for part in parts.values()) > MOST_BYTES_IN_MEMORY:
        return None
    shared = archive.read(_SHARED_TEXT) if _SHARED_TEXT in parts else b""
    ends = [0, *(match.end() for match in re.finditer(rb"</si>|<si ?/>", shared)), len(shared)]
    lengths, copy = np.diff(ends), io.BytesIO()
    with ZipFile(copy, "w") as patched:
        for name, part in parts.items():
            xml = archive.read(part)
            if b"sheetData" in xml and not _fits(xml, lengths):
                return None
            if name == _SHARED_TEXT:
                xml = xml.replace(b"uniqueCount", b"unusedCount", 1)  # It is reserved, however large.
            patched.writestr(name, re.sub(rb' t="e"(?=[^<>]*><[vf])', b' t="str"', xml))
    copy.seek(0)
    return copy


def _fits(xml: bytes, shared_lengths: np.ndarray) -> bool:
    """Whether a sheet is spelled as spreadsheets spell it, and is small once it is filled out."""
    cells = np.array(re.findall(rb'<c r="([A-Z]{1,3}\d{1,7})"', xml), "S10")
    shared = np.array(re.findall(rb' t="s"[^<>]*><v>(\d{1,9})<', xml), "S9").astype(np.int64)
    if not len(cells) or len(cells) != xml.count(b"<c ") or len(shared) != xml.count(b'"s"'):
        return False
    if (
        b"='" in xml[:200_000].partition(b"<sheetData")[2]
        or re.search(rb"<c[>/\t\r\n]", xml)
        or b":c " in xml
    ):
        return False
    letters = set(np.char.rstrip(cells, b"0123456789").tolist())
    columns = max(column_index_from_string(each.decode()) for each in letters)
    rows = np.char.lstrip(cells, bytes(range(ord("A"), ord("Z") + 1))).astype(np.int64).max()
    text = shared_lengths.take(shared, mode="clip").sum()
    return bool(rows * columns <= _MOST_CELLS_IN_MEMORY and text <= MOST_BYTES_IN_MEMORY)


def _check_row_lengths(archive: ZipFile) -> None:
    """A row is held whole even when rows are streamed."""
    for part in filter(_is_sheet, archive.infolist()):
        with archive.open(part) as xml:
            while len(markup := xml.read(_LONGEST_MARKUP)) == _LONGEST_MARKUP:
                checkpoint()
                if b"row>" not in markup and b"<row " not in markup:
                    raise ContainerError(
                        f"A row is longer than the limit of {size_in_words(_LONGEST_MARKUP)}."
                    )
