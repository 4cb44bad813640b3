"""A whole search: the start, the factors, the moves, and reports on the way."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from studentmodels.data.log import Log
from studentmodels.runs.evaluation import ROWS_WORTH_A_THREAD
from studentmodels.search.beam import Beam
from studentmodels.search.clock import Clock
from studentmodels.search.naming import name_partition, unused_model_names
from studentmodels.search.nested import NestedSearch
from studentmodels.search.partitions import Partition
from studentmodels.search.results import Ending, SearchResult
from studentmodels.search.settings import SearchSettings
from studentmodels.search.starting import prepare
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.threads import thread_pool, usable_cores

_SECONDS_BETWEEN_REPORTS = 1.0
_MOST_SHARE_REPORTING = 0.1


def search(
    log: Log,
    settings: SearchSettings | None = None,
    *,
    scores: Mapping[str, float] | None = None,
    threads: int | None = None,
    progress: Progress = ignore_progress,
    on_improvement: Callable[[SearchResult], None] | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> SearchResult:
    """Splits and merges the KCs of a starting model, and keeps the moves that help on unseen steps.

    `scores` are known values of the criterion by model name, which spare fits in choosing the start.
    `on_improvement` gets the result so far, at most once a second. Once `should_stop()` is true or the
    budget is spent, the search returns what it has. The callbacks run in the caller's thread.
    """
    settings = settings or SearchSettings()
    clock = Clock(settings.seconds, progress, should_stop)
    space, notes = prepare(log, settings, scores or {}, clock)
    with thread_pool(min(threads or usable_cores(), len(log.rows) // ROWS_WORTH_A_THREAD)) as pool:
        method = (
            NestedSearch(space, settings, clock, pool)
            if settings.honest_gain
            else Beam(space, settings, clock, pool)
        )
        reporter = _Reporter(log, method, settings.criterion, notes, on_improvement)
        finished = method.run(reporter.report_if_due)
    ended = Ending.STOPPED if clock.stopped else Ending.FINISHED if finished else Ending.OUT_OF_TIME
    if ended is Ending.OUT_OF_TIME:
        notes.append("The time ran out. A longer search may find a better model.")
    if not method.best and not settings.honest_gain:
        notes.append(f"Found no model with a lower {settings.criterion.upper()} than the start.")
    progress(1.0)
    return replace(reporter.so_far(), ended=ended)


class _Reporter:
    def __init__(
        self,
        log: Log,
        method: Beam | NestedSearch,
        criterion: str,
        notes: Sequence[str],
        listener: Callable[[SearchResult], None] | None,
    ) -> None:
        self.log = log
        self.method = method
        self.criterion = criterion
        self.notes = notes
        self.listener = listener
        self.reported: list[Partition] = []
        self.due = -math.inf

    def so_far(self) -> SearchResult:
        method, space = self.method, self.method.space
        return SearchResult(
            criterion=self.criterion,
            start=name_partition(space, method.root, space.start.name, self.criterion),
            found=method.found(unused_model_names(self.log.kc_models, len(method.best))),
            honest_gain=method.honest_gain(),
            factors=space.factors.sources,
            notes=tuple(self.notes),
            ended=Ending.RUNNING,
            evaluated=method.evaluated,
            seconds=method.clock.elapsed,
        )

    def report_if_due(self) -> None:
        clock = self.method.clock
        if self.listener and clock.elapsed >= self.due and self.method.best != self.reported:
            began, self.reported = clock.elapsed, self.method.best
            self.listener(self.so_far())
            self.due = began + max(_SECONDS_BETWEEN_REPORTS, (clock.elapsed - began) / _MOST_SHARE_REPORTING)
