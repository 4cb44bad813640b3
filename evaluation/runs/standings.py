"""How far one KC model has come under each student model."""

from dataclasses import dataclass

from evaluation.runs.results import run_of
from jobs.models import Job
from registry.models import KCModel
from studentmodels import StudentModel
from studentmodels.models import STUDENT_MODELS
from studentmodels.ranking.leaderboard import Row


@dataclass(frozen=True)
class Standing:
    kind: StudentModel
    run_id: int | None = None
    state: str | None = None
    """Its job's, if it has been asked for."""
    error: str = ""
    figures: Row | None = None

    @property
    def is_pending(self) -> bool:
        return self.state in Job.UNFINISHED

    @property
    def is_missing(self) -> bool:
        return self.figures is None and not self.is_pending


def side_by_side(model: KCModel) -> list[Standing]:
    return [_standing(model, kind) for kind in STUDENT_MODELS.values()]


def _standing(model: KCModel, kind: StudentModel) -> Standing:
    dataset, run = model.dataset, run_of(model, kind.name)
    if not run or not run.job:
        return Standing(kind)
    if not run.finished_at:
        # The job is read after the run, so it may have ended in between.
        state = Job.State.RUNNING if run.job.state == Job.State.DONE else run.job.state
        return Standing(kind, run.pk, state, dataset.error_of(run.job))
    if (run.students or 0) < dataset.fewest_students:
        return Standing(kind, None, run.job.state, "It covers too few students for its figures to be shown.")
    return Standing(kind, run.pk, run.job.state, dataset.error_of(run.job), run.shown_row(dataset))
