"""Finds formulas that a program wrote and no spreadsheet has calculated. They would read as blank or 0."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from studentmodels.reading.tables.archive import WORKBOOK_PART, ContainerError
from studentmodels.support.checkpoints import checkpoint

_RELATIONS_PART = "xl/_rels/workbook.xml.rels"
_WINDOW_BYTES = 2**22
_OVERLAP_BYTES = 2**16
"""More than the markup of a cell with Excel's longest formula."""
_FORMULA_CELL = re.compile(
    rb"<(?:\w+:)?c(?P<attributes>\s[^<>]*)?>\s*"
    rb"<(?:\w+:)?f\b[^<>]*>(?:[^<>]*</(?:\w+:)?f>)?\s*"
    rb"(?P<stored><(?:\w+:)?v\b[^<>]*>(?:(?P<value>[^<>]*)</(?:\w+:)?v>)?\s*)?"
    rb"</(?:\w+:)?c>"
)


def check_formulas(archive: ZipFile, sheet: str) -> None:
    book = ElementTree.fromstring(archive.read(WORKBOOK_PART))
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to calculate them on opening.
    may_be_placeholders = any(
        each.get("fullCalcOnLoad") in ("1", "true") for each in book.findall("{*}calcPr")
    )
    first_zero = None
    for cell in _formula_cells(archive, _part_of(archive, book, sheet)):
        is_text = cell["stored"] and re.search(rb"""\bt=["']str["']""", cell["attributes"] or b"")
        if not cell["value"] and not is_text:
            raise _uncalculated(cell)
        may_be_placeholders &= cell["value"] == b"0"
        first_zero = first_zero or cell
    if may_be_placeholders and first_zero:
        raise _uncalculated(first_zero)


def _part_of(archive: ZipFile, book: ElementTree.Element, sheet: str) -> str:
    listed = next(each for each in book.findall("{*}sheets/{*}sheet") if each.get("name", "") == sheet)
    relation = next(value for key, value in listed.items() if key.endswith("}id"))
    relations = ElementTree.fromstring(archive.read(_RELATIONS_PART))
    target = next(each.attrib["Target"] for each in relations if each.get("Id") == relation)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _formula_cells(archive: ZipFile, part: str) -> Iterator[re.Match[bytes]]:
    """One in the overlap of two windows comes twice."""
    with archive.open(part) as xml:
        window = b""
        while markup := xml.read(_WINDOW_BYTES):
            checkpoint()
            window = window[-_OVERLAP_BYTES:] + markup
            # A single byte is sought many times faster, and the markup of plain cells has no `f`.
            if b"f" in window and re.search(rb"f>(?<=[/:]f>)", window):
                yield from _FORMULA_CELL.finditer(window)


def _uncalculated(cell: re.Match[bytes]) -> ContainerError:
    place = re.search(rb"""\br=["']([A-Z]{1,3}\d{1,7})""", cell["attributes"] or b"")
    return ContainerError(
        f"{f'Cell {place[1].decode()}' if place else 'A cell'} has a formula with no stored value. "
        "Open the workbook in a spreadsheet, recalculate it and save it, or write values instead."
    )
