"""What a search gains for students who had no part in it."""

import math
from concurrent.futures import Executor
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log, Outcome
from studentmodels.fitting.design import build_design
from studentmodels.fitting.evaluation import predict_held_out
from studentmodels.ranking.uncertainty import FEWEST_STUDENTS, paired_difference
from studentmodels.search.beam import Beam
from studentmodels.search.clock import Clock
from studentmodels.search.naming import name_partition
from studentmodels.search.partitions import Space
from studentmodels.search.results import HonestGain
from studentmodels.search.settings import SearchSettings
from studentmodels.search.starting import prepare

_HELD_OUT_SHARE = 0.3
_SHARE_BEFORE_SCORING = 0.95
TOO_FEW = HonestGain(reason="There is no honest gain, since there are too few students to hold some out.")
STOPPED = HonestGain(reason="There is no honest gain, since the search was stopped before it was measured.")


def hold_out_students(space: Space, seed: int) -> NDArray[np.bool_] | None:
    """For each student of the log, whether they are held out. None if too few would be."""
    rows = np.diff(space.design.data.student_starts)
    students = np.random.default_rng(seed % 2**64).permutation(np.flatnonzero(rows))
    chosen = students[: int(len(students) * _HELD_OUT_SHARE + 0.5)]
    return np.isin(np.arange(len(rows)), chosen) if len(chosen) >= FEWEST_STUDENTS else None


def measure_honest_gain(
    log: Log, settings: SearchSettings, held: NDArray[np.bool_], clock: Clock, pool: Executor
) -> HonestGain:
    """Repeats the whole search, the choice of a start included, without the held-out students' outcomes."""
    outcomes = np.where(held[log.column("student")], np.int8(Outcome.UNKNOWN), log.column("outcome"))
    rows = log.rows.set_column(log.rows.column_names.index("outcome"), "outcome", pa.array(outcomes))
    part, _ = prepare(replace(log, rows=rows), settings, {}, clock)
    clock.allow(_SHARE_BEFORE_SCORING)
    repeat = Beam(part, settings.criterion, clock, pool)
    finished = repeat.run()
    if clock.stopped:
        return STOPPED
    if not finished and not repeat.best:
        return HonestGain(reason="There is no honest gain, since the time ran out before it was measured.")
    winner = name_partition(part, (repeat.best or [repeat.root])[0], "Winner", settings.criterion).model
    (before, observations), (after, _) = (_held_out_errors(log, each, held) for each in (part.start, winner))
    fall = paired_difference(before, after, observations, seed=settings.seed)
    if fall is None:
        return TOO_FEW
    return HonestGain(
        fall.estimate,
        fall.low,
        fall.high,
        start=part.start.name,
        rmse_start=math.sqrt(before.sum() / observations.sum()),
        rmse_found=math.sqrt(after.sum() / observations.sum()),
        students_held_out=int(np.count_nonzero(observations)),
        students_searched=part.design.students,
        finished=finished,
    )


def _held_out_errors(
    log: Log, model: KCModel, held: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Each student's summed squared errors and observations, under a fit of those not held out."""
    design = build_design(log, model)
    students = log.column("student")[design.rows]
    rows = held[students]
    (predicted,) = predict_held_out(design, [rows])
    errors = np.bincount(students[rows], np.square(predicted - design.data.correct[rows]), len(held))
    return errors.astype(np.float64), np.bincount(students[rows], minlength=len(held))
