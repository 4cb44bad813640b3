from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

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
from studentmodels import InputError, KCModel, Log, compare_student_models, evaluate_models, propose_kc_models
from studentmodels.exporting import to_csv
from studentmodels.fitting.figures import ONE_OUTCOME
from studentmodels.fitting.schemes import USES_OUTCOMES
from studentmodels.models import AFM, EVERY_MODEL, STUDENT_MODELS
from studentmodels.ranking.leaderboard import (
    COLUMNS,
    EVERY_RMSE,
    Column,
    Row,
    is_close_to_best,
    marked_name,
    show_gap,
    usual_columns,
)
from studentmodels.reading import unique_name


def evaluate(
    log_file: LogArgument,
    mapping: MapOption = None,
    kc_models: KCModelsOption = None,
    kind: KindOption = None,
    kc_separator: SeparatorOption = None,
    kc_sheet: SheetOption = None,
    kc_encoding: EncodingOption = None,
    texts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Items and their text, for `--propose-kc-models`.")
    ] = None,
    texts_encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The encoding of the file of `--texts`.")
    ] = None,
    propose: Annotated[
        bool, typer.Option("--propose-kc-models", help="Also rank KC models that group the steps by text.")
    ] = False,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this KC model. May be repeated.")
    ] = None,
    statistical_model: Annotated[
        str,
        typer.Option(
            metavar="NAME", help=f"The student model: {', '.join(STUDENT_MODELS)}, or {EVERY_MODEL} of them."
        ),
    ] = AFM.name,
    compare: Annotated[
        bool,
        typer.Option(
            "--compare-student-models", help="Rank the student models, with the best KC model or `--model`."
        ),
    ] = False,
    seed: Annotated[int, typer.Option(help="Decides the folds.")] = 0,
    intervals: Annotated[
        bool, typer.Option("--intervals", help="Also print each RMSE's gap to the best, with its interval.")
    ] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Fit a student model with each KC model of a log, and print the leaderboard. Needs no server."""
    with output.exit_on_bad_input():
        if compare and (statistical_model != AFM.name or len(model or ()) > 1):
            raise InputError(
                "--compare-student-models takes no --statistical-model, and at most one --model."
            )
        if texts and not propose:
            raise InputError("--texts changes no figure without --propose-kc-models.")
        log = read_inputs(
            log_file,
            mapping,
            kc_models,
            kind,
            kc_separator,
            kc_sheet,
            kc_encoding,
            texts=texts,
            texts_encoding=texts_encoding,
        )
        proposed = _proposed_models(log, seed) if propose else {}
        log = replace(log, kc_models={**log.kc_models, **proposed})
        model = [*model, *proposed] if model and not compare else model
        with output.progress_bar("Fitting") as progress:
            options: dict[str, Any] = {"seed": seed, "progress": progress, "on_skipped": output.note}
            if compare:
                listing = compare_student_models(log, model[0] if model else None, **options)
            else:
                listing = evaluate_models(log, model, statistical_model=statistical_model, **options)
    if output_format is Format.JSON:
        output.print_json(listing)
    elif output_format is Format.CSV:
        output.print_csv(to_csv(listing))
    else:
        _print_groups(listing, intervals)
    is_table = output_format is Format.TABLE
    _print_notes(listing, usual_columns(listing) if is_table else list(COLUMNS.values()))
    if (
        statistical_model.lower() in STUDENT_MODELS
        and STUDENT_MODELS[statistical_model.lower()].traits.uses_outcomes
    ):
        output.note(USES_OUTCOMES)


def _proposed_models(log: Log, seed: int) -> dict[str, KCModel]:
    with output.progress_bar("Grouping") as progress:
        proposal = propose_kc_models(log, seed=seed, progress=progress)
    models: dict[str, KCModel] = {}
    for model in proposal.models:
        name = unique_name(model.name, [*log.kc_models, *models])
        models[name] = replace(model, name=name)
    output.note(f"Made from text: {', '.join(models)}. {proposal.note}".strip())
    return models


def _print_groups(listing: list[Row], intervals: bool) -> None:
    columns = usual_columns(listing)
    for group, rows in groupby(listing, key=lambda row: row["group"]):
        shown = [row | {"name": marked_name(row)} for row in rows]
        key = "* best in group" + (", ? optimistic" if any(row["unearned"] for row in shown) else "")
        output.print_table(f"Group {group}: models on the same rows ({key})", [output.RANK, *columns], shown)
        if finding := shown[0].get("finding"):
            print(output.printable(finding))
        if len(shown) > 1:
            _print_leads(shown, [column for column in columns if column.field in EVERY_RMSE], intervals)


def _print_leads(rows: list[Row], schemes: list[Column], intervals: bool) -> None:
    for scheme in schemes:
        if close := [row["name"] for row in rows if is_close_to_best(row, scheme.field)]:
            print(output.printable(f"{scheme.label}: cannot be told from the best: {', '.join(close)}"))
    if intervals:
        gaps = [row | {each.field: show_gap(row, each.field) or None for each in schemes} for row in rows]
        columns = [COLUMNS["name"], *(Column(each.field, each.label, "") for each in schemes)]
        output.print_table("RMSE above the best, with unadjusted 95% intervals", columns, gaps)


def _print_notes(listing: list[Row], columns: list[Column]) -> None:
    models_by_note: dict[str, list[str]] = {}
    for row in listing:
        if row["caveat"]:
            models_by_note.setdefault(row["caveat"], []).append(row["name"])
        for field, sentence in row["notes"].items():
            if COLUMNS[field] in columns or field == "converged" or sentence == ONE_OUTCOME:
                models_by_note.setdefault(f"{COLUMNS[field].label}: {sentence}", []).append(
                    marked_name(row) if "finding" in row else row["name"]
                )
    for sentence, names in models_by_note.items():
        output.note(sentence if len(names) == len(listing) else f"{sentence} ({', '.join(names)})")
