"""How much of a file a request may read. A log is imported by a job, under the plain limits."""

from dataclasses import asdict

from django.conf import settings

from registry import contents
from registry.models import Dataset
from studentmodels.reading.tables.limits import NarrowLimits
from studentmodels.support.wording import counted


def limits_beside(dataset: Dataset) -> NarrowLimits:
    """For a file about the steps or rows of a log.

    The fixed parts admit a whole item bank for a small sample. A step's share admits a line for each of its
    KCs, the widest Q-matrix or the longest embedding, and a row's share a student-step table.
    """
    log = contents.version_of(dataset)
    return NarrowLimits(
        **asdict(settings.READING_LIMITS),
        lines=2_000_000 + 100 * log.steps + 2 * log.rows,
        cells=25_000_000 + 20_000 * log.steps + 100 * log.rows,
        text_bytes=250_000_000 + 100_000 * log.steps + 1000 * log.rows,
        reason=f"for a log of {counted(log.steps, 'step')} and {counted(log.rows, 'row')}. "
        "Remove what is not about this log",
    )


def limits_of_preview() -> NarrowLimits:
    """A preview reads only the start of a log, so these are met only in looking for that."""
    return NarrowLimits(
        **asdict(settings.READING_LIMITS),
        lines=10_000_000,
        cells=50_000_000,
        text_bytes=100_000_000,
        reason="for a preview. Remove any blank lines and columns",
    )
