"""How a page or the API reaches its subject. What a user may not see at all does not exist."""

from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest

from registry.models import Dataset, KCModel, Role

Row = TypeVar("Row", bound=Model)

READING = ("GET", "HEAD", "OPTIONS")
_WHO = {Role.VIEWER: "viewers and editors", Role.EDITOR: "editors", Role.OWNER: "owner"}


def visible_dataset(request: HttpRequest, pk: int, least: Role = Role.EDITOR) -> Dataset:
    """`least` is the role that reading takes. Any other request takes an editor, or more."""
    dataset = _found(Dataset.objects.visible_to(request.user, Role.PUBLIC).for_listing(), pk)
    require(dataset, least if request.method in READING else max(least, Role.EDITOR))
    return dataset


def visible_part(request: HttpRequest, rows: QuerySet[Row], pk: int, least: Role = Role.EDITOR) -> Row:
    """One of `rows`, which belong to datasets. Its `dataset` has the user's role."""
    part: Any = _found(rows, pk)
    part.dataset = visible_dataset(request, part.dataset_id, least)
    return part


def visible_kc_model(request: HttpRequest, pk: int, least: Role = Role.EDITOR) -> KCModel:
    return visible_part(request, KCModel.objects.all(), pk, least)


def require(dataset: Dataset, least: Role) -> None:
    if dataset.role < least:
        raise PermissionDenied(f"This is only for the dataset's {_WHO[least]}.")


def _found(rows: QuerySet[Row], pk: int) -> Row:
    if row := rows.filter(pk=pk).first():
        return row
    raise Http404("There is nothing at this address that you can see.")
