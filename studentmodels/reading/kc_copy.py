"""Carries KC models from one dataset to the steps of another."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import by_step
from studentmodels.data.log import Log
from studentmodels.data.report import ImportReport
from studentmodels.errors import InputError
from studentmodels.reading.kc_models.matching import NO_MATCH, match_rows
from studentmodels.reading.kc_models.step_models import (
    MOST_UNMATCHED_ROWS,
    KCModelImport,
    UnmatchedRow,
    coverage,
    models_of_steps,
    spelled,
    step_names,
    supplied_ids,
)
from studentmodels.reading.tables.limits import DEFAULT_LIMITS, Limits
from studentmodels.support.wording import counted, quoted

_COLUMNS = {"step_id": "step_id", "hierarchy": "hierarchy", "problem": "problem", "step": "name"}


def copy_kc_models(
    source_log: Log,
    models: Iterable[KCModel],
    steps: pa.Table,
    *,
    taken: Iterable[str] = (),
    name: str,
    limits: Limits = DEFAULT_LIMITS,
) -> KCModelImport:
    """Matches each step of `source_log`, which messages call `name`, as if it were a row of a file."""
    source, notes, listed = source_log.steps, [], []
    keys = {
        role: source[column].combine_chunks().fill_null("")
        for role, column in _COLUMNS.items()
        if column in source.column_names
    }
    if not len(source):
        raise InputError(f"{name}: No step has enough students for you to see it.")
    matches = match_rows(keys, steps)
    unmatched = np.flatnonzero(matches.of_row == NO_MATCH)
    if not len(matches.rows):
        theirs, ours = spelled(step_names(source, 0)), spelled(step_names(steps, 0))
        raise InputError(f"{name}: No step matches. It has steps like {theirs}, while the log has {ours}.")
    if len(unmatched):
        example = spelled(step_names(source, int(unmatched[0])))
        notes.append(f"Left out {counted(len(unmatched), 'step')} that the log lacks, such as {example}.")
    if repeated := int(np.count_nonzero(matches.rows_of_steps() > 1)):
        notes.append(f"Joined the KCs of {counted(repeated, 'step')} that several steps of the source match.")
    for model in models:
        of_steps, changed = by_step(model, source_log)
        listed.append(of_steps)
        if changed:
            notes.append(
                f"The KCs of {quoted(model.name)} vary within a step. Each step has its commonest set, "
                f"which differs from that of {counted(changed, 'row')}."
            )
    allowed = max([limits.kcs_per_step, *(model.most_kcs_per_step for model in listed)])

    def check(joined: KCModel) -> None:
        if joined.most_kcs_per_step > allowed:
            raise InputError(
                f"{name}: A step would have {joined.most_kcs_per_step:,} KCs in {quoted(joined.name)}, "
                f"more than the limit of {limits.kcs_per_step:,}."
            )

    copied = models_of_steps(listed, matches, steps, taken, notes, check)
    if not copied:
        raise InputError(f"{name}: The steps that match have no KC in the chosen models.")
    shown = (step_names(source, step) for step in unmatched[:MOST_UNMATCHED_ROWS].tolist())
    return KCModelImport(
        copied,
        ImportReport(name, "copy from another dataset", len(source), tuple(notes)),
        coverage(copied),
        tuple(UnmatchedRow(None, " / ".join(filter(None, names))) for names in shown),
        len(unmatched),
        supplied_ids(keys, matches, steps),
    )
