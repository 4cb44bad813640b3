"""What a search gains for students who had no part in it."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from studentmodels.design import build_design
from studentmodels.evaluation import predict_held_out
from studentmodels.kc_model import KCModel
from studentmodels.log import REQUIRED_COLUMNS, Log
from studentmodels.search.beam import Beam
from studentmodels.search.naming import name_partition
from studentmodels.search.partitions import Space
from studentmodels.search.results import HonestGain
from studentmodels.uncertainty import FEWEST_STUDENTS, paired_difference

_HELD_OUT_SHARE = 0.3
STOPPED = HonestGain(reason="There is no honest gain, since the search was stopped before it was measured.")


def hold_out_students(space: Space, seed: int) -> NDArray[np.bool_] | None:
    """For each student of the log, whether they are held out. None if too few would be."""
    rows = np.diff(space.design.data.student_starts)
    students = np.random.default_rng(seed % 2**64).permutation(np.flatnonzero(rows))
    chosen = students[: int(len(students) * _HELD_OUT_SHARE + 0.5)]
    return np.isin(np.arange(len(rows)), chosen) if len(chosen) >= FEWEST_STUDENTS else None


def measure_honest_gain(log: Log, whole: Beam, held: NDArray[np.bool_], seed: int) -> HonestGain:
    """Repeats the search `whole` on a log that lacks the held-out students' rows."""
    space, clock = whole.space, whole.clock
    rows = log.rows.select(REQUIRED_COLUMNS).filter(~held[log.column("student")]).combine_chunks()
    part = Space(replace(log, rows=rows), space.start, space.factors)
    repeat = Beam(part, whole.criterion, clock, whole.pool)
    finished = repeat.run()
    if clock.stopped:
        return STOPPED
    if not finished and not repeat.best:
        return HonestGain(reason="There is no honest gain, since the time ran out before it was measured.")
    winner = name_partition(part, (repeat.best or [repeat.root])[0], "Winner", whole.criterion).model
    held_rows = held[space.row_students]
    students = space.row_students[held_rows]

    def squared_errors(model: KCModel) -> NDArray[np.float64]:
        design = build_design(log, model)
        (predicted,) = predict_held_out(design, [held_rows])
        errors = np.square(predicted - design.data.correct[held_rows])
        return np.bincount(students, errors, len(held)).astype(np.float64)

    before, after = squared_errors(space.start), squared_errors(winner)
    fall = paired_difference(before, after, np.bincount(students, minlength=len(held)), seed=seed)
    if fall is None:
        return HonestGain(reason="There is no honest gain, since the held-out students have no RMSE.")
    return HonestGain(
        fall.estimate,
        fall.low,
        fall.high,
        rmse_start=math.sqrt(before.sum() / len(students)),
        rmse_found=math.sqrt(after.sum() / len(students)),
        students_held_out=int(held.sum()),
        students_searched=part.design.students,
        finished=finished,
    )
