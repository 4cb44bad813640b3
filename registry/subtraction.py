"""Keeps anyone from seeing related datasets whose figures, subtracted, are those of a few students.

The functions take datasets of any release, with their `shares`, since a migration calls them too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product, starmap
from typing import Any

from registry.models import Role
from studentmodels.data import storage
from studentmodels.data.overlap import Footprint, students_apart, students_isolated
from studentmodels.data.small_groups import FEWEST_SHOWN
from studentmodels.support.wording import counted, quoted

THE_PUBLIC = None
"""In place of a user's id."""


@dataclass(frozen=True)
class Exposure:
    audience: int | None
    datasets: tuple[Any, ...]
    """The oldest first."""
    students: int

    def in_words(self, subject: Any) -> str:
        """For the owner of `subject`, who is told no name that they could not see."""
        others = [
            quoted(each.name)
            if each.published or each.owner_id == subject.owner_id
            else "another owner's dataset"
            for each in self.datasets
            if each.pk != subject.pk
        ]
        return (
            f"Subtracting the figures of {quoted(subject.name)} and {' and '.join(others)} would give the "
            f"answers of {counted(self.students, 'student')}. Nobody may see datasets that differ by fewer "
            f"than {FEWEST_SHOWN} students, unless they edit the larger one."
        )


def are_related(one: Any, other: Any) -> bool:
    """Whether both come from one upload, or from one owner's uploads of one file."""
    if _line(one)[0] == _line(other)[0]:
        return True
    return one.owner_id == other.owner_id and not checksums_of(one).isdisjoint(checksums_of(other))


def checksums_of(dataset: Any) -> set[str]:
    """Of the files that its rows came from."""
    added = dataset.versions.values_list("checksum", flat=True) if hasattr(dataset, "versions") else ()
    return {dataset.checksum, *added} - {""}


class Family:
    """Related datasets, and who can see which."""

    def __init__(self, datasets: Sequence[Any]) -> None:
        self._shown = {each: shown for each in datasets if (shown := _shown_versions(each))}
        self.datasets = sorted(self._shown, key=lambda each: each.pk)
        self.roles = {
            each.pk: dict(each.shares.values_list("user", "role")) | {each.owner_id: Role.OWNER}
            for each in self.datasets
        }
        self._footprint = cache(footprint_of)
        self._apart = cache(lambda *pair: students_apart(*map(self._footprint, pair)))

    def exposures(self, involving: Any = None, audiences: Sequence[int | None] = ()) -> Iterator[Exposure]:
        """By default, those of any dataset and to anyone."""
        users = sorted({user for roles in self.roles.values() for user in roles})
        for audience in audiences or [THE_PUBLIC, *users]:
            seen = tuple(each for each in self.datasets if each.published or audience in self.roles[each.pk])
            for datasets in [*combinations(seen, 2), *[seen] * (len(seen) > 2)]:
                if involving in (None, *datasets) and not self._has_the_rows(audience, datasets):
                    students = self._fewest_left(datasets)
                    if 0 < students < FEWEST_SHOWN:
                        needed = self._fewest_datasets(datasets, involving)
                        yield Exposure(audience, needed, self._fewest_left(needed))

    def close(self) -> list[Any]:
        """Withdraws access, newest dataset first, until no exposure is left. Gives the datasets changed.

        Each of them gets a notice for its owner.
        """
        closed = []
        while exposure := next(filter(self._what_to_withdraw, self.exposures()), None):
            dataset, audience = self._what_to_withdraw(exposure)
            cause = exposure.in_words(dataset)
            if audience is THE_PUBLIC:
                dataset.published, done = False, "This dataset was unpublished."
            else:
                share = dataset.shares.get(user=audience)
                done = f"The role of {quoted(share.user.username)} here was taken away."
                share.delete()
                del self.roles[dataset.pk][audience]
            dataset.sharing_notice = f"{dataset.sharing_notice}\n{done} {cause}".strip()
            dataset.save(update_fields=["published", "sharing_notice"])
            closed.append(dataset)
        return closed

    def _what_to_withdraw(self, exposure: Exposure) -> Any:
        """The dataset and the audience whose access should go. It prefers one person to the public.

        Gives None if only an owner's access would end the exposure, since that cannot be withdrawn.
        """
        for audience in (exposure.audience, THE_PUBLIC):
            for dataset in reversed(exposure.datasets):
                role = self.roles[dataset.pk].get(exposure.audience, Role.PUBLIC)
                if (
                    role == Role.PUBLIC
                    if audience is THE_PUBLIC
                    else role < Role.OWNER and not dataset.published
                ):
                    return dataset, audience
        return None

    def _fewest_datasets(self, datasets: tuple[Any, ...], kept: Any) -> tuple[Any, ...]:
        """The datasets that the exposure really needs, since withdrawing any other would not end it."""
        for spare in datasets:
            rest = tuple(each for each in datasets if each != spare)
            if spare != kept and len(rest) > 2 and 0 < self._fewest_left(rest) < FEWEST_SHOWN:
                datasets = rest
        return datasets

    def _fewest_left(self, datasets: tuple[Any, ...]) -> int:
        shown = [self._shown[each] for each in datasets]
        if len(datasets) == 2:
            return min(filter(None, starmap(self._apart, product(*shown))), default=0)
        return students_isolated([self._footprint(version) for each in shown for version in each])

    def _has_the_rows(self, user: int | None, datasets: Sequence[Any]) -> bool:
        """Whether the user edits each of these, or a dataset that it is part of."""
        edited = [each for each in self.datasets if self.roles[each.pk].get(user, 0) >= Role.EDITOR]
        return all(
            any(own.pk in _line(dataset) or _is_the_whole_file(own, dataset) for own in edited)
            for dataset in datasets
        )


def _line(dataset: Any) -> list[int]:
    """The ids of the dataset's ancestors, from the original upload down, and then its own."""
    return [*(each["id"] for each in dataset.lineage), dataset.pk]


def _is_the_whole_file(upload: Any, dataset: Any) -> bool:
    return not upload.lineage and upload.checksum == dataset.checksum


def _shown_versions(dataset: Any) -> list[Any]:
    """The versions that viewers see. In a migration from before versions, the dataset stands for one."""
    if hasattr(dataset, "rows_file"):
        return [dataset] if dataset.rows_file else []
    return list(dataset.versions.filter(is_shown=True))


def footprint_of(version: Any) -> Footprint:
    stored = version.rows_file.storage
    with (
        stored.open(version.rows_file.name) as rows,
        stored.open(version.steps_file.name) as steps,
        stored.open(version.students_file.name) as students,
    ):
        return Footprint.of(storage.load_log(rows, steps, students, columns=()))
