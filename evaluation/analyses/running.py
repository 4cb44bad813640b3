"""What an analysis's function is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from evaluation.models import Analysis
from jobs.attempts import Attempt
from jobs.files import Content
from jobs.models import Job
from registry.models import KCModel
from studentmodels import InputError
from studentmodels.support.wording import quoted


@dataclass(frozen=True)
class Outcome:
    summary: Any
    """Anything that JSON can hold."""
    files: Mapping[str, Content] = field(default_factory=dict)
    """`Analysis.file` gives each by its name here."""
    best_so_far: dict[str, Any] | None = None
    other_files: Sequence[Content] = ()
    """Those of the rows that `record` adds."""
    record: Callable[[list[str]], None] = lambda other_files: None
    """Adds other rows in the transaction that ends the job, so no rerun can add them twice.

    It runs before the summary is stored, and may put the new rows' ids there.
    """


@dataclass(frozen=True)
class Running:
    analysis: Analysis
    attempt: Attempt

    def report(self, share: float) -> None:
        """Tells how much is done, from 0 to 1. It raises if the job was cancelled."""
        self.attempt.report(share)

    def show(self, best_so_far: dict[str, Any]) -> None:
        """Viewers see it only if its `students` are enough."""
        self._row().update(best_so_far=best_so_far)

    def should_stop(self) -> bool:
        return self._row().filter(stop_requested=True).exists()

    def named_models(self) -> dict[str, KCModel]:
        """The KC models that the settings name, under the names that they had then."""
        ids = self.analysis.kc_model_ids
        stored = self.analysis.version.kc_models.in_bulk(ids.values())
        for name, pk in ids.items():
            if pk not in stored:
                raise InputError(f"The KC model {quoted(name)} was deleted before this ran. Start another.")
            stored[pk].name = name
        return {name: stored[pk] for name, pk in ids.items()}

    def _row(self) -> QuerySet[Analysis]:
        """Empty once another attempt has taken over."""
        return Analysis.objects.filter(
            pk=self.analysis.pk, job__attempt=self.attempt.number, job__state=Job.State.RUNNING
        )
