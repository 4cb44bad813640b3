from dataclasses import dataclass

from evaluation.boards.service import Work
from jobs.models import Job


@dataclass(frozen=True)
class WorkSummary:
    """Background work as a page shows it: one progress bar, and the failures."""

    jobs: list[Work]
    finished: int
    """Models that already have their figures."""

    @property
    def failed(self) -> list[Work]:
        return [job for job in self.jobs if job.state == Job.State.FAILED]

    @property
    def cancelled(self) -> list[Work]:
        return [job for job in self.jobs if job.state == Job.State.CANCELLED]

    @property
    def only_job_id(self) -> int | None:
        return self.unfinished[0].id if len(self.unfinished) == 1 else None

    @property
    def unfinished(self) -> list[Work]:
        return [job for job in self.jobs if job.state in Job.UNFINISHED]

    @property
    def current(self) -> Work:
        running = (job for job in self.jobs if job.state == Job.State.RUNNING)
        return next(running, self.unfinished[0])

    @property
    def expected(self) -> int:
        return self.finished + sum(job.kind == "fit" for job in self.unfinished)

    @property
    def progress(self) -> float:
        if self.current.kind != "fit":
            return self.current.progress
        return (
            self.finished + sum(job.progress for job in self.unfinished if job.kind == "fit")
        ) / self.expected
