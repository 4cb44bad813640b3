"""Which of a dataset's versions its viewers and the public see.

Subtracting two versions' figures gives those of the rows between them, so no two that are shown may differ by
only a few students.
"""

from collections.abc import Collection, Iterable

from registry.models import Dataset, Version
from registry.subtraction import footprint_of
from studentmodels.data.overlap import Footprint, students_apart
from studentmodels.data.small_groups import FEWEST_SHOWN


def too_close(rows: Footprint, versions: Iterable[Version]) -> list[int]:
    """The ids of the versions that differ from `rows` by only a few students. It reads all their rows."""
    return [each.pk for each in versions if 0 < students_apart(rows, footprint_of(each)) < FEWEST_SHOWN]


def show_or_hold_back(dataset: Dataset, version: Version, close: Collection[int]) -> None:
    """Decides whether viewers see a new version. Needs the dataset's lock.

    `close` has the ids of the versions that differ from it by only a few students. If viewers could already
    see one of those, the new version is hidden. Otherwise it is shown, and those are hidden.
    """
    rivals = dataset.versions.filter(pk__in=close, is_shown=True)
    version.is_shown = not rivals.filter(was_seen=True).exists()
    version.save(update_fields=["is_shown"])
    if version.is_shown:
        rivals.update(is_shown=False)
    if dataset.has_audience:
        note_seen(dataset)


def note_seen(dataset: Dataset) -> None:
    dataset.versions.filter(is_shown=True).update(was_seen=True)
