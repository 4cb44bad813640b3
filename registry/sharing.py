"""What an owner decides: who views or edits a dataset, and whether it is published."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from registry.credentials import account_named
from registry.models import Dataset, Role, Share
from registry.services import lock
from studentmodels import InputError
from studentmodels.report import quoted

GIVEN_ROLES = {role.label: role for role in (Role.VIEWER, Role.EDITOR, Role.OWNER)}


def shares_of(dataset: Dataset) -> QuerySet[Share]:
    return dataset.shares.select_related("user").order_by("user__username")


def publish(dataset: Dataset, published: bool) -> None:
    Dataset.objects.filter(pk=dataset.pk).update(published=published)
    dataset.published = published


@transaction.atomic
def share(dataset: Dataset, name: str, role: Role) -> User:
    """Editors and owners get the dataset's samples too. An owner who hands over stays on as an editor.

    Viewers do not: a dataset's figures less a sample's are those of the students that it left out.
    """
    family, user = _with_samples(dataset), _other_user(dataset, name)
    if not user.is_active:
        raise InputError(f"The account {quoted(user.username)} is disabled.")
    Share.objects.filter(dataset__in=family, user=user, role=Role.EDITOR).delete()
    if role == Role.OWNER:
        Share.objects.filter(dataset__in=family, user=user).delete()
        Dataset.objects.filter(pk__in=family).update(owner=user)
        _give(family, dataset.owner_id, Role.EDITOR)
    else:
        _give(family if role == Role.EDITOR else [dataset.pk], user.pk, role)
    return user


@transaction.atomic
def unshare(dataset: Dataset, name: str) -> None:
    """The user loses the dataset's samples too."""
    Share.objects.filter(dataset__in=_with_samples(dataset), user=_other_user(dataset, name)).delete()


def inherit_editors(sample: Dataset, parent: Dataset) -> None:
    for user in parent.shares.filter(role=Role.EDITOR).values_list("user", flat=True):
        _give([sample.pk], user, Role.EDITOR)


def _other_user(dataset: Dataset, name: str) -> User:
    if "\0" in name or not (user := account_named(name.strip())):
        raise InputError(f"There is no account named {quoted(name)}.")
    if user.pk == dataset.owner_id:
        raise InputError(f"{quoted(user.username)} owns this dataset.")
    return user


def _with_samples(dataset: Dataset) -> list[int]:
    """Locks each, so that no sample is added meanwhile. One that was handed over is no longer family."""
    if lock(dataset.pk).owner_id != dataset.owner_id:
        raise InputError("This dataset has just been handed to another owner.")
    family, generation = [], [dataset.pk]
    while generation:
        family += generation
        samples = Dataset.objects.select_for_update().filter(parent__in=generation, owner=dataset.owner_id)
        generation = list(samples.values_list("pk", flat=True))
    return family


def _give(datasets: list[int], user: int, role: Role) -> None:
    for dataset in datasets:
        Share.objects.update_or_create(dataset_id=dataset, user_id=user, defaults={"role": role})
