import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import pyarrow as pa
import typer

from kcboard.cli import output
from kcboard.cli.inputs import (
    EncodingOption,
    KCModelsOption,
    KindOption,
    LogArgument,
    MapOption,
    SeparatorOption,
    SheetOption,
    read_inputs,
)
from kcboard.cli.output import Format, FormatOption
from kcboard.cli.settings import GivenSettings, with_settings
from studentmodels import InputError, Log
from studentmodels.exporting.delimited import save
from studentmodels.exporting.kc_models import kc_model_file
from studentmodels.ranking.leaderboard import COLUMNS, Column, Row, marked_name
from studentmodels.search import Ending, SearchResult, SearchSettings
from studentmodels.search import search as run_search
from studentmodels.support.wording import counted, quoted

_INTERRUPTED = 130
_COLUMNS = (
    *(COLUMNS[field] for field in ("name", "kcs", "observations", "aic", "bic")),
    Column("gain", "Gain", "", 2),
    Column("moves", "Moves", "", 0),
)


@with_settings(SearchSettings)
def search(
    log_file: LogArgument,
    mapping: MapOption = None,
    kc_models: KCModelsOption = None,
    kind: KindOption = None,
    kc_separator: SeparatorOption = None,
    kc_sheet: SheetOption = None,
    kc_encoding: EncodingOption = None,
    *,
    given: GivenSettings,
    save_to: Annotated[
        Path | None, typer.Option("--save", metavar="KC_MODEL_FILE", help="Write the winner to this file.")
    ] = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Split and merge KCs in search of a better model. Ctrl-C keeps what was found. Needs no server."""
    with output.exit_on_bad_input():
        if save_to:
            _check_destination(save_to, [log_file, *(kc_models or ())])
        log = read_inputs(log_file, mapping, kc_models, kind, kc_separator, kc_sheet, kc_encoding)
        settings = given.resolved(log.kc_models)
        with output.progress_bar("Searching") as progress, _stop_on_ctrl_c() as should_stop:
            result = run_search(
                log, settings, progress=progress, on_improvement=_tell, should_stop=should_stop
            )
        _print(result, output_format)
        if save_to:
            _save(log, result, save_to)
    if result.ended is Ending.STOPPED:
        raise typer.Exit(_INTERRUPTED)


def _check_destination(path: Path, inputs: list[Path]) -> None:
    """Refuses a bad `--save` path before the search, so that a typo costs neither a file nor the wait."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"--save needs a file in a folder that exists, and not {quoted(str(path))}.")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"--save would overwrite {quoted(str(path))}, which this search reads.")


@contextmanager
def _stop_on_ctrl_c() -> Iterator[Callable[[], bool]]:
    """A second Ctrl-C interrupts as usual."""
    pressed, usual = threading.Event(), signal.getsignal(signal.SIGINT)

    def stop(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, usual)

    signal.signal(signal.SIGINT, stop)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, usual)


def _tell(result: SearchResult) -> None:
    best = result.winner.figures
    output.note(
        f"So far: {result.criterion.upper()} {best[result.criterion]:,.2f}, {counted(best['kcs'], 'KC')}."
    )


def _rows(result: SearchResult) -> list[Row]:
    """If nothing was found, the start is the only row."""
    start = result.start.figures[result.criterion]
    return [
        each.figures | {"gain": start - each.figures[result.criterion], "moves": len(each.moves)}
        for each in result.found or [result.start]
    ]


def _print(result: SearchResult, output_format: Format) -> None:
    rows, criterion = _rows(result), result.criterion.upper()
    if output_format is Format.JSON:
        summary = result.summary
        honest = [summary["honest_gain"], *[None] * (len(rows) - 1)]
        made = [{"moves_made": each["moves"], "final_kcs": each["final_kcs"]} for each in summary["found"]]
        output.print_json(
            [
                row | {"honest_gain": gain} | how
                for row, gain, how in zip(rows, honest, made or [{}], strict=True)
            ]
        )
    elif output_format is Format.CSV:
        output.print_as_csv(pa.Table.from_pylist(rows))
    else:
        shown = [row | {"name": marked_name(row)} for row in rows]
        title = f"Found by {criterion}" if result.found else "Nothing found. The start stays"
        output.print_table(title, _COLUMNS, shown)
        _print_details(result)
    score = result.start.figures[result.criterion]
    output.note(
        f"Started from {quoted(result.start.name)} ({criterion} {score:,.2f}) "
        f"and fitted {counted(result.evaluated, 'model')}."
    )
    if result.found:
        output.note(f"The winner's {criterion} is optimistic, since the same rows chose it.")
    for sentence in (*result.notes, result.honest_gain.sentence):
        output.note(sentence)


def _print_details(result: SearchResult) -> None:
    lines, gain = [], result.honest_gain
    for number, move in enumerate(result.winner.moves, 1):
        folds = "" if move.folds is None else f"  in {counted(move.folds, 'fold'):>8}"
        lines.append(f"{number:3}. {result.criterion.upper()} {-move.gain:+8.2f}{folds}  {move.sentence}")
    if changed := [kc for kc in result.winner.final_kcs if kc.changed]:
        lines += ["", "The KCs that changed:", *(f"  {kc.name}: {'. '.join(kc.origin)}." for kc in changed)]
    if len(gain.curve) > 1:
        curve = (f"{point.rmse:.4f}{'*' * (point.moves == gain.moves)}" for point in gain.curve)
        lines += ["", "RMSE on unseen steps after 0, 1, 2 … moves (* kept):", f"  {' '.join(curve)}"]
    for line in lines:
        print(output.printable(line))


def _save(log: Log, result: SearchResult, path: Path) -> None:
    if not result.found:
        output.note(f"Nothing was saved to {path}.")
        return
    save(kc_model_file(log, [result.winner.model]), path)
    output.note(f"Saved {quoted(result.winner.name)} to {path}.")
