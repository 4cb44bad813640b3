"""What an owner decides: who views or edits a dataset, and whether it is published."""

import logging

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet

from registry.credentials import account_named
from registry.models import Dataset, Role, Share, Version
from registry.services import lock
from registry.shown_versions import note_seen
from registry.subtraction import Family, are_related, checksums_of
from studentmodels import InputError
from studentmodels.support.wording import quoted

logger = logging.getLogger(__name__)

GIVEN_ROLES = {role.label: role for role in (Role.VIEWER, Role.EDITOR, Role.OWNER)}


def shares_of(dataset: Dataset) -> QuerySet[Share]:
    return dataset.shares.select_related("user").order_by("user__username")


@transaction.atomic
def publish(dataset: Dataset, published: bool) -> None:
    if published and dataset.status != Dataset.Status.READY:
        raise InputError("A dataset can be published once its log is imported.")
    _lock_relatives(dataset)
    Dataset.objects.filter(pk=dataset.pk).update(published=published)
    if published:
        _refuse_exposure(dataset, [dataset.pk])
        note_seen(dataset)
    logger.info("Dataset %s is %s.", dataset.pk, "published" if published else "unpublished")
    dataset.published = published


@transaction.atomic
def share(dataset: Dataset, name: str, role: Role, was: Role | None = None) -> User:
    """Editors and owners get the dataset's samples too. An owner who hands over stays on as an editor.

    Viewers do not: a dataset's figures less a sample's are those of the students that it left out.
    `was` is the role to be changed, as a page showed it.
    """
    _lock_relatives(dataset)
    family, user = _with_samples(dataset), _other_user(dataset, name)
    if was and not dataset.shares.filter(user=user, role__in=[was, role]).exists():
        raise InputError(
            f"{quoted(user.username)} was removed after you opened the page, so nothing was changed. "
            "To let them back in, share the dataset with them again."
        )
    if not user.is_active:
        raise InputError(f"The account {quoted(user.username)} is disabled.")
    editing = Share.objects.filter(dataset__in=family, user=user, role=Role.EDITOR)
    if editing.filter(dataset=dataset).exists():
        editing.delete()
    if role == Role.OWNER:
        Share.objects.filter(dataset__in=family, user=user).delete()
        Dataset.objects.filter(pk__in=family).update(owner=user)
        _give(family, dataset.owner_id, Role.EDITOR)
    else:
        _give(family if role == Role.EDITOR else [dataset.pk], user.pk, role)
    _refuse_exposure(dataset, family, user)
    if role == Role.VIEWER:
        note_seen(dataset)
    logger.info("Account %s is now %s of dataset %s.", user.pk, role.label, dataset.pk)
    return user


@transaction.atomic
def unshare(dataset: Dataset, name: str) -> None:
    """An editor loses the dataset's samples too. A viewer's role in one was given there, and stays."""
    family, user = _with_samples(dataset), _other_user(dataset, name)
    is_editor = dataset.shares.filter(user=user, role=Role.EDITOR).exists()
    Share.objects.filter(dataset__in=family if is_editor else [dataset.pk], user=user).delete()
    logger.info("Account %s has no role in dataset %s any more.", user.pk, dataset.pk)


@transaction.atomic
def hand_over_all(old: User, new: User) -> int:
    """For when someone leaves. They keep no role in their datasets. Returns how many there were."""
    Share.objects.filter(dataset__owner=old, user=new).delete()
    return Dataset.objects.filter(owner=old).update(owner=new)


def inherit_editors(sample: Dataset, parent: Dataset) -> None:
    for user in parent.shares.filter(role=Role.EDITOR).values_list("user", flat=True):
        _give([sample.pk], user, Role.EDITOR)


def relatives_of(dataset: Dataset) -> list[Dataset]:
    """The dataset and all others that may hold some of the same rows, the oldest first."""
    # A sample has its parent's checksum, and a dataset that has none yet has no sample.
    files = checksums_of(dataset)
    added_to = Version.objects.filter(checksum__in=files).values("dataset")
    same_file = Q(pk=dataset.pk) | Q(checksum__in=files) | Q(pk__in=added_to)
    candidates = list(Dataset.objects.filter(same_file).select_related("owner", "version").order_by("pk"))
    return [each for each in candidates if are_related(each, dataset)]


def shown_relatives(dataset: Dataset) -> list[Dataset]:
    """Other datasets through which someone sees some of its rows, as far as its owner may know of them."""

    def is_known(other: Dataset) -> bool:
        return other.owner_id == dataset.owner_id or any(each["id"] == dataset.pk for each in other.lineage)

    return [
        other
        for other in relatives_of(dataset)
        if other != dataset
        and is_known(other)
        and (other.published or other.owner_id != dataset.owner_id or other.shares.exists())
    ]


def close_exposures(dataset: Dataset) -> None:
    """Withdraws unsafe access to a dataset that was shared before its rows were known.

    Needs a transaction.
    """
    if dataset.published or dataset.shares.exists():
        for closed in Family(relatives_of(dataset)).close():
            logger.warning("Access to dataset %s was withdrawn, to protect a few students.", closed.pk)


def dismiss_notice(dataset: Dataset) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(sharing_notice="")


def _lock_relatives(dataset: Dataset) -> None:
    """Without this lock, two relatives could be shared at once, and neither check would see the other."""
    relatives = [each.pk for each in relatives_of(dataset)]
    list(Dataset.objects.filter(pk__in=relatives).order_by("pk").select_for_update().values_list("pk"))


def _refuse_exposure(dataset: Dataset, changed: list[int], user: User | None = None) -> None:
    """Raises `InputError` if someone could now isolate a few students by subtraction.

    Call it after the change and in the same transaction, so that the error undoes the change.
    """
    family = Family(relatives_of(dataset))
    for subject in (each for each in family.datasets if each.pk in changed):
        if exposure := next(family.exposures(subject, [user.pk] if user else ()), None):
            who = "The public" if exposure.audience is None else "Someone"
            if user or subject.shares.filter(user=exposure.audience).exists():
                who = quoted(User.objects.get(pk=exposure.audience or 0).username)
            other = "the other" if len(exposure.datasets) == 2 else "one of the others"
            raise InputError(
                f"{who} would see too much. {exposure.in_words(subject)} Withdraw {other} first."
            )


def _other_user(dataset: Dataset, name: str) -> User:
    if "\0" in name or not (user := account_named(name.strip())):
        raise InputError(f"There is no account named {quoted(name)}.")
    if user.pk == dataset.owner_id:
        raise InputError(f"{quoted(user.username)} owns this dataset.")
    return user


def _with_samples(dataset: Dataset) -> list[int]:
    """The ids of the dataset, its earlier readings and all their samples, if they have the same owner.

    Locks the dataset and its samples, so that no sample is added meanwhile.
    """
    if lock(dataset.pk).owner_id != dataset.owner_id:
        raise InputError("This dataset has just been handed to another owner.")
    owned = Dataset.objects.filter(owner=dataset.owner_id).order_by("pk")
    readings, earlier = [dataset.pk], dict(owned.values_list("pk", "earlier_reading"))
    while (before := earlier[readings[-1]]) in earlier:
        readings.append(before)
    samples = owned.filter(filters__isnull=False)
    list(samples.filter(pk__gt=dataset.pk).select_for_update())
    # A second read, which sees any sample that was added while the first waited.
    lineages = samples.values_list("pk", "lineage")
    return readings + [pk for pk, lineage in lineages if any(each["id"] in readings for each in lineage)]


def _give(datasets: list[int], user: int, role: Role) -> None:
    for dataset in datasets:
        Share.objects.update_or_create(dataset_id=dataset, user_id=user, defaults={"role": role})
