"""Brings KC models and texts from a dataset's earlier reading to its new one."""

from collections.abc import Sequence

import studentmodels
from registry import contents, found_models
from registry.models import Dataset, KCModel
from studentmodels import InputError, Log
from studentmodels.data.texts import EMBEDDING, has_texts
from studentmodels.reading.kc_copy import copy_kc_models
from studentmodels.reading.texts.pipeline import with_texts_of

Carried = list[tuple[KCModel, studentmodels.KCModel]]
"""Each stored model, with what it is on the new steps."""


def with_carried_texts(dataset: Dataset, log: Log) -> Log:
    """Those of the earlier reading, unless the mapping now takes another column for them, or none."""
    earlier = dataset.earlier_reading
    if not (earlier and earlier.version and earlier.version.texts_file):
        return log
    column, were_added = dataset.mapping.get("text"), bool(earlier.version.texts_report)
    is_same = column == earlier.mapping.get("text")
    if has_texts(log.steps) and not (is_same and were_added):
        return log
    if column == "" and not (is_same or were_added):
        return log
    return with_texts_of(log, contents.load_log(earlier, (EMBEDDING,)).steps)


def carried_models(dataset: Dataset, log: Log) -> Carried:
    """Those that did not come with the log, and that match some step. The others stay where they are."""
    if not (earlier := dataset.earlier_reading):
        return []
    carried, taken, source = [], list(log.kc_models), contents.load_log(earlier, columns=())
    for stored in earlier.kc_models.filter(matched_steps__isnull=False):
        try:
            copy = copy_kc_models(
                source, [contents.load_kc_model(stored)], log.steps, taken=taken, name=earlier.name
            )
        except InputError:
            continue
        (model,) = copy.models
        stored.matched_steps = copy.matched[model.name]
        carried.append((stored, model))
        taken.append(model.name)
    return carried


def record_carried(dataset: Dataset, carried: Carried, files: Sequence[str]) -> list[KCModel]:
    """Saves them with their `files`, and gives the log's own their old descriptions. Needs the lock."""
    if not (earlier := dataset.earlier_reading):
        return []
    for old in earlier.kc_models.filter(matched_steps__isnull=True):
        dataset.kc_models.filter(name=old.name).update(description=old.description, author=old.author)
    found_models.remember(dataset, [model for _, model in carried])
    return KCModel.objects.bulk_create(
        KCModel(
            dataset=dataset,
            name=model.name,
            file=file,
            matched_steps=old.matched_steps,
            version=contents.version_of(dataset),
            found_by_search=model.found_by_search,
        ).inherit_from(old)
        for (old, model), file in zip(carried, files, strict=True)
    )
