"""Finds what a request is about and checks the user's role. Without any role, the answer is a 404."""

import re
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest

from registry.models import Dataset, KCModel, Role, Version

Row = TypeVar("Row", bound=Model)

VERSION = "version"
"""The query parameter that every address of a dataset takes."""
READING = ("GET", "HEAD", "OPTIONS")
_SUBJECTS = "kcboard.subjects"
_WHO = {Role.VIEWER: "viewers and editors", Role.EDITOR: "editors", Role.OWNER: "owner"}


def visible_dataset(
    request: HttpRequest, pk: int, least: Role = Role.EDITOR, only_reads: bool = False
) -> Dataset:
    """The dataset, showing the version that the address asks for, or else the newest.

    `least` is the lowest role that may read this view. A request that writes needs at least an editor, and
    the newest version. Set `only_reads` for a POST that changes nothing, so that earlier versions take it.
    """
    dataset = _dataset(request, pk, least)
    if number := request.GET.get(VERSION):
        _go_back(request, dataset, version_numbered(dataset, number), only_reads)
    return dataset


def visible_part(
    request: HttpRequest, rows: QuerySet[Row], pk: int, least: Role = Role.EDITOR, only_reads: bool = False
) -> Row:
    """Like `visible_dataset`, for a row in a dataset, such as a run. Its `dataset` shows its version."""
    part: Any = _found(rows, pk)
    subjects_of(request).append(part)
    dataset = part.dataset = _dataset(request, part.dataset_id, least)
    if (version := part.version_id) not in (None, dataset.version_id):
        _go_back(request, dataset, _found(dataset.visible_versions, version), only_reads)
    return part


def visible_kc_model(
    request: HttpRequest, pk: int, least: Role = Role.EDITOR, only_reads: bool = False
) -> KCModel:
    return visible_part(request, KCModel.objects.all(), pk, least, only_reads)


def version_numbered(dataset: Dataset, number: int | str) -> Version:
    is_number = re.fullmatch("[0-9]{1,9}", str(number))
    if is_number and (version := dataset.visible_versions.filter(number=int(number)).first()):
        return version
    raise Http404("This dataset has no such version that you can see.")


def require(dataset: Dataset, least: Role) -> None:
    if dataset.role < least:
        raise PermissionDenied(f"This is only for the dataset's {_WHO[least]}.")


def subjects_of(request: HttpRequest) -> list[Model]:
    """The rows that this request has looked up. If one of them is deleted, the request is stopped."""
    return request.META.setdefault(_SUBJECTS, [])  # The API's request shares `META` with Django's.


def has_lost_subject(request: HttpRequest) -> bool:
    return not all(type(row)._base_manager.filter(pk=row.pk).exists() for row in subjects_of(request))


def _dataset(request: HttpRequest, pk: int, least: Role) -> Dataset:
    dataset = _found(Dataset.objects.visible_to(request.user, Role.PUBLIC).with_details(), pk)
    require(dataset, least if request.method in READING else max(least, Role.EDITOR))
    subjects_of(request).extend(filter(None, (dataset, dataset.version)))
    return dataset


def _go_back(request: HttpRequest, dataset: Dataset, version: Version, only_reads: bool) -> None:
    if version.pk == dataset.version_id:
        return
    if not (only_reads or request.method in READING):
        raise PermissionDenied(
            f"Version {version.number} is no longer the newest, so it stays as it is. Change the newest."
        )
    subjects_of(request).append(version)
    dataset.showing(version).is_earlier = True


def _found(rows: QuerySet[Row], pk: int) -> Row:
    try:
        return rows.get(pk=pk)
    except ObjectDoesNotExist:
        raise Http404("There is nothing at this address that you can see.") from None
