from dataclasses import dataclass


@dataclass(frozen=True)
class ImportReport:
    """What an import read, and what it left out or renamed. `dataclasses.asdict` makes it JSON."""

    file: str
    layout: str
    """The kind of file, in words, such as "DataShop transaction export"."""
    rows_read: int
    notes: tuple[str, ...] = ()
    """Whole sentences, ready to show."""
