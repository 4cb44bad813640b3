"""What commands print: results on standard output, progress and notes on standard error."""

import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated

import pyarrow as pa
import typer
from rich import box
from rich.console import Console
from rich.progress import Progress as ProgressBars
from rich.table import Table
from rich.text import Text

from studentmodels.errors import InputError
from studentmodels.exporting.delimited import delimited
from studentmodels.ranking.leaderboard import Column, Row
from studentmodels.support.progress import Progress

_UNWRAPPED = 10_000


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format")]
RANK = Column("rank", "Rank", "", 0)


def printable(text: str) -> str:
    """Names come from files, and must not reach a terminal as control codes."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        note(f"Error: {error}")
        raise typer.Exit(1) from error


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Ctrl-C reaches only the main thread, so the others are stopped when they next report progress."""
    console = Console(stderr=True)
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def report(share: float) -> None:
        if interrupted:
            raise KeyboardInterrupt
        bars.update(task, completed=share)

    with ProgressBars(console=console, transient=True, disable=not console.is_terminal) as bars:
        task = bars.add_task(label, total=1)
        usual = signal.signal(signal.SIGINT, interrupt)
        try:
            yield report
        finally:
            signal.signal(signal.SIGINT, usual)


def print_json(rows: Sequence[Row]) -> None:
    print(json.dumps(rows, indent=2))


def print_csv(text: str) -> None:
    sys.stdout.buffer.write(text.encode())


def print_as_csv(table: pa.Table) -> None:
    sys.stdout.buffer.writelines(delimited(table.column_names, [table], ","))


def print_table(title: str, columns: Sequence[Column], rows: Sequence[Row]) -> None:
    """Prints every figure in full. `*` marks a row's best figures, and `?` its unearned ones."""
    table = Table(title=Text(title), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for column in columns:
        table.add_column(
            column.label.replace(" (", "\n("), justify="left" if column.decimals is None else "right"
        )
    for row in rows:
        cells = []
        for column in columns:
            best = column.field in row.get("best", ())
            mark = (
                "*" if best else "?" if column.field in row.get("unearned", ()) else " " * bool(column.best)
            )
            cells.append(Text(printable(column.show(row[column.field])) + mark, style="bold" if best else ""))
        table.add_row(*cells)
    Console(width=_UNWRAPPED).print(table)
