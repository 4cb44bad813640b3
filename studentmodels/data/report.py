from dataclasses import dataclass, field


@dataclass(frozen=True)
class ImportReport:
    """What an import read, and what it left out or renamed. `dataclasses.asdict` makes it JSON."""

    file: str
    layout: str
    """The kind of file, in words, such as "DataShop transaction export"."""
    rows_read: int
    notes: tuple[str, ...] = ()
    """Whole sentences, ready to show."""
    rows_kept: int | None = None
    """Of a log's file: those that went into the log, alone or with others. With `left_out`, `rows_read`."""
    left_out: dict[str, int] = field(default_factory=dict)
    """The other rows of that file, by the words that say why."""
    ungraded: int = 0
    """Rows of the log that no fit uses."""
    counted_views: bool = False
    """Whether the file has no problem views, so that they were counted from its own start."""
