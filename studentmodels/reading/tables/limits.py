from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """A file past any of these is refused."""

    file_bytes: int = 10 * 10**9
    """After decompression."""
    rows: int = 50_000_000
    columns: int = 20_000
    line_bytes: int = 10**6
    kcs_per_step: int = 100
    workbook_text_bytes: int = 100 * 10**6
    """A workbook's distinct texts, which are held in memory."""

    def excess(self, *, lines: int = 0, cells: int = 0, text_bytes: int = 0) -> str | None:
        """Why a reader that has met this much must stop, if it must."""
        return too_large(self) if text_bytes > self.file_bytes else None


@dataclass(frozen=True, kw_only=True)
class NarrowLimits(Limits):
    """For a file of which far less is needed than of a log. They count what is read, before it is parsed."""

    lines: int
    cells: int
    text_bytes: int
    reason: str
    """It ends the refusal, after the limit."""

    def excess(self, *, lines: int = 0, cells: int = 0, text_bytes: int = 0) -> str | None:
        for amount, most, in_words in (
            (lines, self.lines, f"{self.lines:,} lines"),
            (cells, self.cells, f"{self.cells:,} cells"),
            (text_bytes, self.text_bytes, f"{size_in_words(self.text_bytes)} of text"),
        ):
            if amount > most:
                return f"The file has more than the limit of {in_words} {self.reason}."
        return super().excess(text_bytes=text_bytes)


DEFAULT_LIMITS = Limits()
COLUMN_TEXT_BYTES = 2 * 10**9
"""Of the distinct texts in one column. It cannot be raised: an Arrow array of strings ends at 2 GiB."""


def too_large(limits: Limits) -> str:
    return f"The file is larger than the limit of {size_in_words(limits.file_bytes)} after decompression."


def size_in_words(size: int) -> str:
    for unit, factor in (("GB", 10**9), ("MB", 10**6)):
        if size >= factor:
            return f"{size / factor:g} {unit}"
    return f"{size:,} bytes"
