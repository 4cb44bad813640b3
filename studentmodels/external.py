"""Analyses run elsewhere: the observations to give them, and the scoring of their held-out predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log, Outcome
from studentmodels.errors import InputError
from studentmodels.exporting.delimited import delimited
from studentmodels.exporting.student_steps import joined_sets, row_batches, sets_of_rows
from studentmodels.fitting.contract import Likelihood
from studentmodels.fitting.design import Design, build_design
from studentmodels.fitting.figures import EXTERNAL, ONE_OUTCOME, Figures, Score, about_rows, criteria
from studentmodels.fitting.folds import NEVER_HELD_OUT
from studentmodels.fitting.schemes import SCHEMES
from studentmodels.fitting.scoring import UnitErrors, score_held_out
from studentmodels.reading.tables.any_table import WholeTable, read_table
from studentmodels.reading.tables.headings import heading_key
from studentmodels.reading.tables.limits import DEFAULT_LIMITS, Limits
from studentmodels.reading.tables.source import PathOrFrame, Source
from studentmodels.reading.tables.spellings import scores_by_row
from studentmodels.runs.predictions import fold_numbers
from studentmodels.support.coded import Coded
from studentmodels.support.wording import counted, first_of, quoted

_MOST_NAMED = 10
_KEYS = frozenset(heading_key(f"held_out_{scheme}") for scheme in SCHEMES)


@dataclass(frozen=True, eq=False, kw_only=True)
class ExternalResult(Figures):
    errors: dict[str, UnitErrors] = field(repr=False)
    """By scheme, for paired intervals."""


def observations_file(log: Log, model: KCModel | None = None, seed: int = 0) -> Iterator[bytes]:
    """A CSV file of the graded rows in practice order, with their folds. With a model: its rows and KCs."""
    design, folds = build_design(log, model), [scheme.deal(log, seed) for scheme in SCHEMES.values()]
    covered = np.zeros(len(log.rows), np.bool_)
    covered[design.rows] = True
    kcs = model and joined_sets(model)
    headings = ["observation", "student", "hierarchy", "problem", "step", "view", "correct"]
    headings += [*(["kcs"] if model else []), *(f"fold_{scheme}" for scheme in SCHEMES)]

    def columns(rows: NDArray[np.integer]) -> list[pa.Array]:
        return [
            pa.array(rows),
            log.students.take(log.column("student")[rows]),
            *log.step_names(log.column("step")[rows]).columns,
            pa.array(log.column("view")[rows]),
            pa.array(log.column("outcome")[rows] == Outcome.CORRECT.value),
            *([kcs.take(sets_of_rows(log, model, rows))] if model and kcs else []),
            *(pa.array(fold_numbers(each.of_row[rows])) for each in folds),
        ]

    return delimited(headings, (columns(rows[covered[rows]]) for rows in row_batches(log)), ",")


def score_predictions(
    log: Log,
    path: PathOrFrame,
    *,
    name: str,
    model: KCModel | None = None,
    log_likelihood: float | None = None,
    parameters: int | None = None,
    seed: int = 0,
    file_name: str | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> ExternalResult:
    """Scores a table of `observation` and `held_out_<scheme>`. It covers `model`'s rows, or all graded."""
    if log_likelihood is not None and not -1e15 < log_likelihood <= 0:
        raise InputError("A log-likelihood is a number from −10¹⁵ to 0.")
    if parameters is not None and not 0 <= parameters < 2**53:
        raise InputError("The number of parameters cannot be negative, or that large.")
    design, source = build_design(log, model), Source.of(path, file_name, limits)
    table = read_table(source, lambda headings: float(not _KEYS.isdisjoint(map(heading_key, headings))), [])
    columns = dict(zip(map(heading_key, table.headings), table.columns, strict=True))
    # A scheme with no figure leaves its column of `Result.predictions` blank.
    given = {
        scheme: column
        for scheme in SCHEMES
        if (column := columns.get(heading_key(f"held_out_{scheme}"))) and not column.equals("").all()
    }
    if not given or len(columns) < len(table.columns):
        raise source.error(
            f"It needs one or more of these columns, once: {', '.join(f'held_out_{s}' for s in SCHEMES)}."
        )
    order = _file_rows(table, columns.get("observation") or table.index, design, len(log.rows))
    _check_same_data(table, columns, order, design, seed)
    scores: dict[str, Score | None] = dict.fromkeys(SCHEMES)
    notes = {
        f"rmse_{each}": "No predictions were uploaded for this scheme."
        for each in SCHEMES
        if each not in given
    }
    errors = {}
    for each, column in given.items():
        hold_out, chances = SCHEMES[each].hold_out(design, seed), scores_by_row(column)[order]
        if not hold_out.folds:
            raise source.error(f"held_out_{each} cannot have been held out. {hold_out.note}")
        is_tested = hold_out.fold_of_row != NEVER_HELD_OUT
        if (bad := is_tested & ~((chances >= 0) & (chances <= 1))).any():
            _refuse(table, np.sort(order[bad]), f"held_out_{each} is missing or not between 0 and 1", column)
        scores[each], errors[each] = score_held_out(design, SCHEMES[each], hold_out, chances)
    if log_likelihood is None or parameters is None:
        notes |= dict.fromkeys(
            ("aic", "bic", "aicc"), "It needs a log-likelihood and a number of parameters."
        )
    if design.has_one_outcome:
        notes["aic"] = ONE_OUTCOME
    return ExternalResult(
        name=name,
        statistical_model=EXTERNAL,
        likelihood=None,
        kcs=None,
        **criteria(len(design), Likelihood(log_likelihood, parameters, None)),  # type: ignore[arg-type]
        **about_rows(design, seed),
        scores=scores,
        converged=None,
        notes=notes,
        errors=errors,
    )


def _file_rows(table: WholeTable, ids: Coded | None, design: Design, log_rows: int) -> NDArray[np.intp]:
    """For each row of the design, its row of the file."""
    source = table.cells.table.source
    if ids is None:
        raise source.error("There is no column “observation”. Keep it from the downloaded observations.")
    numbers, expected = scores_by_row(ids), np.zeros(log_rows + 1, np.bool_)
    expected[design.rows] = True
    positions = np.where(
        (numbers >= 0) & (numbers < log_rows) & (numbers % 1 == 0), numbers, log_rows
    ).astype(np.intp)
    if (strange := ~expected[positions]).any():
        _refuse(table, np.flatnonzero(strange), "The observation is not one of those to predict", ids)
    counts = np.bincount(positions, minlength=log_rows + 1)
    if (repeated := counts[positions] > 1).any():
        _refuse(table, np.flatnonzero(repeated), "The observation is repeated", ids)
    if len(missing := np.flatnonzero(expected & (counts == 0))):
        raise source.error(
            f"There is no prediction for {counted(len(missing), 'observation')}: "
            f"{first_of(missing[:_MOST_NAMED].tolist(), len(missing))}. "
            "To cover only the rows of a KC model, name that model."
        )
    row_of = np.empty(log_rows, np.intp)
    row_of[positions] = np.arange(len(positions))
    return row_of[design.rows]


def _check_same_data(
    table: WholeTable, columns: dict[str, Coded], order: NDArray[np.intp], design: Design, seed: int
) -> None:
    """Outcomes and folds that came back with the predictions show whether they are this dataset's."""
    ours = {
        f"fold_{name}": fold_numbers(each.hold_out(design, seed).fold_of_row)
        for name, each in SCHEMES.items()
    }
    for heading, values in ({"correct": design.data.correct} | ours).items():
        if column := columns.get(heading_key(heading)):
            theirs = scores_by_row(column)[order]
            if (differs := (theirs != values) & ~np.isnan(theirs)).any():
                _refuse(table, np.sort(order[differs]), f"{heading} differs from this dataset's", column)


def _refuse(table: WholeTable, rows: NDArray[np.intp], cause: str, column: Coded) -> NoReturn:
    lines = table.cells.table.lines_of(table.cells.file_rows[rows[:_MOST_NAMED]])
    first = quoted(column.values[column.codes[rows[0]]].as_py())
    raise table.cells.table.source.error(
        f"{cause} in {counted(len(rows), 'row')}, starting with {first}. "
        f"See line {first_of(lines, len(rows))}."
    )
