"""Keeps the mark on a model that a search found, however it comes back and whatever it is then called."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
from django.db.models import Q, QuerySet

import studentmodels
from registry import contents
from registry.models import Dataset, FoundPartition, KCModel, Role
from studentmodels.data.signature import partition_signature


def remember(
    dataset: Dataset, models: Iterable[studentmodels.KCModel], steps: pa.Table | None = None
) -> None:
    """Notes those of the dataset's new models that are marked. Call it in the transaction that adds them."""
    if found := [model for model in models if model.found_by_search and model.by_step]:
        steps = contents.load_steps(dataset) if steps is None else steps
        FoundPartition.objects.bulk_create(
            (
                FoundPartition(
                    dataset=dataset, kcs=len(model.kcs), signature=partition_signature(model, steps)
                )
                for model in found
            ),
            ignore_conflicts=True,
        )


def recognised(
    dataset: Dataset, models: Iterable[studentmodels.KCModel], steps: pa.Table
) -> tuple[studentmodels.KCModel, ...]:
    """Gives back the new models, marking each that groups the steps as a known found model does.

    A found model is known if it is in this dataset, or in another that the owner can view.
    """
    viewable = Dataset.objects.visible_to(dataset.owner, Role.VIEWER)
    known = FoundPartition.objects.filter(Q(dataset=dataset) | Q(dataset__in=viewable))
    sizes = set(known.values_list("kcs", flat=True))

    def recognise(model: studentmodels.KCModel) -> studentmodels.KCModel:
        if not model.by_step or len(model.kcs) not in sizes:
            return model
        signature = partition_signature(model, steps)
        homes = [each.dataset for each in known.filter(signature=signature).select_related("dataset")]
        if dataset in homes:
            twins = _twins(dataset.kc_models.filter(found_by_search=True), model, signature, steps)
            nested = model.nested or next((twin.nested for twin in twins if twin.nested), None)
            return replace(model, found_by_search=True, nested=nested)
        # If someone had made the same model without a search, uploading it elsewhere does not mark it.
        was_given = any(
            any(
                _twins(
                    home.kc_models.filter(found_by_search=False), model, signature, contents.load_steps(home)
                )
            )
            for home in homes
        )
        return replace(model, found_by_search=True) if homes and not was_given else model

    return tuple(map(recognise, models))


def _twins(
    stored: QuerySet[KCModel], model: studentmodels.KCModel, signature: str, steps: pa.Table
) -> Iterator[studentmodels.KCModel]:
    for other in map(contents.load_kc_model, stored):
        if (
            other.by_step
            and len(other.kcs) == len(model.kcs)
            and partition_signature(other, steps) == signature
        ):
            yield other
