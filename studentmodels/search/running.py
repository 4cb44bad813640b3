"""A whole search: the start, the factors, the beam, and the honest gain."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from studentmodels.data.log import Log
from studentmodels.fitting.evaluation import ROWS_WORTH_A_THREAD
from studentmodels.search.beam import Beam
from studentmodels.search.clock import Clock
from studentmodels.search.honest_gain import STOPPED, TOO_FEW, hold_out_students, measure_honest_gain
from studentmodels.search.naming import name_partition, unused_model_names
from studentmodels.search.partitions import Partition
from studentmodels.search.results import Ending, HonestGain, SearchResult
from studentmodels.search.settings import SearchSettings
from studentmodels.search.starting import prepare
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.threads import thread_pool, usable_cores

_SHARE_BESIDE_HONEST_GAIN = 0.6  # The repeat has 70% of the rows, so the rest takes it about as far.
_SECONDS_BETWEEN_REPORTS = 1.0
_MOST_SHARE_REPORTING = 0.1

_NOT_YET = HonestGain(reason="The honest gain is measured after the search.")
_NOT_ASKED = HonestGain(reason="The honest gain was not asked for.")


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
    """Splits and merges the KCs of a starting model, and returns the best few models that it meets.

    `scores` are known values of the criterion by model name, which spare fits in choosing the start.
    `on_improvement` gets the result so far, at most once a second. Once `should_stop()` is true or the
    budget is spent, the search returns what it has. The callbacks run in the caller's thread.
    """
    settings = settings or SearchSettings()
    clock = Clock(settings.seconds, progress, should_stop)
    space, notes = prepare(log, settings, scores or {}, clock)
    held = hold_out_students(space, settings.seed) if settings.honest_gain else None
    clock.allow(1.0 if held is None else _SHARE_BESIDE_HONEST_GAIN)
    with thread_pool(min(threads or usable_cores(), len(log.rows) // ROWS_WORTH_A_THREAD)) as pool:
        beam = Beam(space, settings.criterion, clock, pool)
        reporter = _Reporter(log, beam, notes, on_improvement)
        finished = beam.run(reporter.report_if_due)
        if held is None:
            gain = TOO_FEW if settings.honest_gain else _NOT_ASKED
        elif clock.stopped:
            gain = STOPPED
        else:
            reporter.report()
            gain = measure_honest_gain(log, settings, held, clock, pool)
    ended = Ending.STOPPED if clock.stopped else Ending.FINISHED if finished else Ending.OUT_OF_TIME
    if ended is Ending.OUT_OF_TIME:
        notes.append("The time ran out. A longer search may find a better model.")
    if gain.reason is None and not gain.finished:
        notes.append("The time ran out in the honest gain's repeat of the search.")
    if not beam.best:
        notes.append(f"Found no model with a lower {settings.criterion.upper()} than the start.")
    progress(1.0)
    return replace(reporter.so_far(), honest_gain=gain, ended=ended)


class _Reporter:
    def __init__(
        self, log: Log, beam: Beam, notes: Sequence[str], listener: Callable[[SearchResult], None] | None
    ) -> None:
        self.log = log
        self.beam = beam
        self.notes = notes
        self.listener = listener
        self.reported: list[Partition] = []
        self.due = -math.inf

    def so_far(self) -> SearchResult:
        beam, space = self.beam, self.beam.space
        names = unused_model_names(self.log.kc_models, len(beam.best))
        named = zip([beam.root, *beam.best], [space.start.name, *names], strict=True)
        start, *found = (name_partition(space, *each, beam.criterion) for each in named)
        return SearchResult(
            criterion=beam.criterion,
            start=start,
            found=tuple(found),
            honest_gain=_NOT_YET,
            factors=space.factors.sources,
            notes=tuple(self.notes),
            ended=Ending.RUNNING,
            evaluated=len(beam.evaluated),
            seconds=beam.clock.elapsed,
        )

    def report_if_due(self) -> None:
        if self.beam.clock.elapsed >= self.due:
            self.report()

    def report(self) -> None:
        if self.listener and self.beam.best != self.reported:
            clock, self.reported = self.beam.clock, self.beam.best
            began = clock.elapsed
            self.listener(self.so_far())
            self.due = began + max(_SECONDS_BETWEEN_REPORTS, (clock.elapsed - began) / _MOST_SHARE_REPORTING)
