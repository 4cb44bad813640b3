from typing import Any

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
from studentmodels.elo import EloSettings, elo_options, elo_study
from studentmodels.elo.guessing import guessing_in_words
from studentmodels.elo.listing import ELO_LISTING, mark_of, rows_table
from studentmodels.elo.settings import rates_in_words
from studentmodels.elo.speed import speed_in_words
from studentmodels.ranking.leaderboard import Column, Row


@with_settings(EloSettings)
def elo(
    log_file: LogArgument,
    mapping: MapOption = None,
    kc_models: KCModelsOption = None,
    kind: KindOption = None,
    kc_separator: SeparatorOption = None,
    kc_sheet: SheetOption = None,
    kc_encoding: EncodingOption = None,
    *,
    given: GivenSettings,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Compare Elo models of a log by domain model, response time and skips. Needs no server."""
    with output.exit_on_bad_input():
        log = read_inputs(log_file, mapping, kc_models, kind, kc_separator, kc_sheet, kc_encoding)
        settings = given.resolved(elo_options(log)["groupings"])
        with output.progress_bar("Studying") as progress:
            study = elo_study(log, settings, progress=progress)
    if output_format is Format.JSON:
        output.print_json(study.rows)
    elif output_format is Format.CSV:
        output.print_as_csv(rows_table(study.rows))
    else:
        _print_rows(study.rows, study.summary["settings"]["tune"])
    summary = study.summary
    speed = speed_in_words(summary["speed"]) if summary["speed"] else []
    for sentence in (*_notes(summary), *summary["left_out"], *summary["findings"], *speed):
        output.note(sentence)


def _print_rows(rows: list[Row], tuned: bool) -> None:
    shown = [row | {"domain": row["domain"] + mark_of(row)} for row in rows]
    columns = [output.RANK]
    for field, column in ELO_LISTING.items():
        columns.append(column)
        if rows[0].get(f"{field}_low") is not None:
            columns.append(Column(f"{field}_interval", "95% interval", ""))
            for row in shown:
                row[f"{field}_interval"] = " to ".join(
                    column.show(row[f"{field}_{end}"]) for end in ("low", "high")
                )
    if tuned:
        columns += [Column("alpha", "α", "", 3), Column("beta", "β", "", 3)]
    output.print_table("Ranked by AUC. Compare an RMSE only within one time model.", columns, shown)


def _notes(summary: dict[str, Any]) -> list[str]:
    settings, report = summary["settings"], summary["report"]
    notes = [
        f"{report['answers']:,} answers, {report['skips']:,} of them skips.",
        f"Concepts: {settings['concepts'] or 'none'}. Levels: {' > '.join(settings['levels']) or 'none'}.",
        f"{rates_in_words(settings)}.",
    ]
    if floor := guessing_in_words(settings):
        notes.append(f"The guessing floor is {floor}.")
    if settings["fast_seconds"] is not None:
        notes.append(
            f"A fast answer takes up to {settings['fast_seconds']:g} s. {report['missing_times']:,} answers "
            f"have no time, and {report['long_times']:,} took over {report['long_seconds']} s."
        )
    return notes
