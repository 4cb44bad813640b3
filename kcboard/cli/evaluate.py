from itertools import groupby
from typing import Annotated

import typer

from kcboard.cli import output
from kcboard.cli.inputs import KCModelsOption, KindOption, LogArgument, MapOption, read_inputs
from kcboard.cli.output import Format
from studentmodels import evaluate_models
from studentmodels.leaderboard import COLUMNS, Column, Row, to_csv

SeedOption = Annotated[int, typer.Option(help="Decides the folds.")]
FormatOption = Annotated[Format, typer.Option("--format")]


def evaluate(
    log_file: LogArgument,
    mapping: MapOption = None,
    kc_models: KCModelsOption = None,
    kind: KindOption = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this KC model. May be repeated.")
    ] = None,
    seed: SeedOption = 0,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Fit AFM with each KC model of a log, and print the leaderboard. Needs no server."""
    with output.exit_on_bad_input():
        log = read_inputs(log_file, mapping, kc_models, kind)
        with output.progress_bar("Fitting") as progress:
            listing = evaluate_models(log, model, seed=seed, progress=progress, on_skipped=output.note)
    if output_format is Format.JSON:
        output.print_json(listing)
    elif output_format is Format.CSV:
        output.print_csv(to_csv(listing))
    else:
        _print_groups(listing)
    _print_notes(listing)


def _print_groups(listing: list[Row]) -> None:
    columns = [Column("rank", "Rank", "", 0), *(column for column in COLUMNS.values() if not column.optional)]
    for group, rows in groupby(listing, key=lambda row: row["group"]):
        shown = [
            row | {"name": row["name"] + ("" if row["converged"] else " (not converged)")} for row in rows
        ]
        output.print_table(f"Group {group}: models on the same rows (* best in group)", columns, shown)


def _print_notes(listing: list[Row]) -> None:
    models_by_note: dict[str, list[str]] = {}
    for row in listing:
        for field, sentence in row["notes"].items():
            models_by_note.setdefault(f"{COLUMNS[field].label}: {sentence}", []).append(row["name"])
    for sentence, names in models_by_note.items():
        output.note(sentence if len(names) == len(listing) else f"{sentence} ({', '.join(names)})")
