"""What a log will become under a mapping, and what is still in doubt, before anything is imported."""

from dataclasses import dataclass, field

import numpy as np

from studentmodels.errors import InputError
from studentmodels.reading.logs.account import Account, Question
from studentmodels.reading.logs.cells import Cells
from studentmodels.reading.logs.mapping import GivenMapping, MappingNeededError, as_mapping
from studentmodels.reading.logs.outcomes import READINGS, chosen_values, read_values
from studentmodels.reading.logs.pipeline import read_source
from studentmodels.reading.logs.rewriting import Start
from studentmodels.reading.tables.limits import DEFAULT_LIMITS, Limits
from studentmodels.reading.tables.source import PathOrFrame, Source

PREVIEW_BYTES = 8 * 2**20
_MOST_OUTCOMES = 30


@dataclass(frozen=True)
class OutcomeValue:
    value: str
    rows: int
    reading: str
    """One of `READINGS`."""
    is_chosen: bool
    """Whether the mapping's `outcomes` says so."""


@dataclass(frozen=True)
class Understanding:
    """Where there are questions, the rest follows their guesses. Counts are None if nothing can be read."""

    questions: tuple[Question, ...] = ()
    """`read_log` refuses the file until the mapping settles each."""
    problem: str = ""
    """Why the file cannot be read with this mapping."""
    is_whole: bool = True
    """False where the counts are of the start of a large file."""
    students: int | None = None
    steps: int | None = None
    rows: int | None = None
    observations: int | None = None
    items: tuple[str, ...] = ()
    """The columns that were taken for items, if the file is a matrix."""
    outcomes: tuple[OutcomeValue, ...] = ()
    """The commonest values."""
    order: str = ""
    kc_models: dict[str, int] = field(default_factory=dict)
    """How many KCs each has."""
    left_out: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def understand_log(
    path: PathOrFrame,
    *,
    name: str | None = None,
    mapping: GivenMapping = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Understanding:
    """Runs the import's own pipeline on the start of the file."""
    given = as_mapping(mapping)
    source = Source.of(path, name, limits, sheet=given.sheet, encoding=given.encoding)
    account, start = Account(goes_on=True), Start(source, PREVIEW_BYTES)
    try:
        log, cells, order = read_source(start, given, account)
    except MappingNeededError as error:
        return Understanding((*account.questions, Question(error.key, str(error), guess=error.guess)))
    except InputError as error:
        # A guess may be to blame, and then the question is all there is to say.
        return Understanding(tuple(account.questions), "" if account.questions else str(error))
    return Understanding(
        questions=tuple(account.questions),
        is_whole=not start.was_cut,
        students=len(log.students),
        steps=len(log.steps),
        rows=len(log.rows),
        observations=int(np.count_nonzero(log.graded())),
        items=tuple(item.name for item in cells.fields.items),
        outcomes=_outcomes(cells),
        order=order,
        kc_models={
            name: len(log.kc_models[name].kcs) for name in cells.fields.kc_models if name in log.kc_models
        },
        left_out=log.report.left_out,
        notes=log.report.notes,
    )


def _outcomes(cells: Cells) -> tuple[OutcomeValue, ...]:
    column, settings = cells.role("outcome").sorted(), cells.fields.settings
    counts, names = np.bincount(column.codes), {code: name for name, code in READINGS.items()}
    readings, chosen = read_values(column.values, settings), chosen_values(column.values, settings)
    return tuple(
        OutcomeValue(column.values[at].as_py(), int(counts[at]), names[readings[at]], bool(chosen[at]))
        for at in np.argsort(-counts, kind="stable")[:_MOST_OUTCOMES].tolist()
    )
