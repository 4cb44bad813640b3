"""Samples: datasets made from part of another."""

from dataclasses import replace
from itertools import chain, count

from django.db import transaction
from django.db.models import QuerySet

from evaluation.costs import cost_of_rows
from evaluation.datasets import tasks
from evaluation.runs.tasks import start_runs
from jobs import queue
from jobs.attempts import Attempt, job_task
from jobs.files import storing
from registry import contents
from registry import services as registry
from registry.models import LONGEST_NAME, Dataset, KCModel, Role, Visitor
from registry.sharing import close_exposures, inherit_editors
from studentmodels import InputError, Log
from studentmodels.data.dates import Dates, checked_dates, date_range
from studentmodels.data.samples import (
    LABEL_FIELDS,
    Choices,
    SampleCounts,
    count_sample,
    sample_fields,
    take_sample,
)


def samples_of(dataset: Dataset, user: Visitor) -> QuerySet[Dataset]:
    return Dataset.objects.visible_to(user, Role.PUBLIC).filter(parent=dataset).for_listing()


def fields_of(dataset: Dataset) -> dict[str, dict[str, int]]:
    return sample_fields(_labelled_log(dataset))


def dates_of(dataset: Dataset) -> dict[str, str] | None:
    return date_range(_labelled_log(dataset))


def preview(dataset: Dataset, keep: Choices, drop: Choices, dates: Dates | None = None) -> SampleCounts:
    return count_sample(_labelled_log(dataset), keep=keep, drop=drop, dates=dates)


def create_sample(
    parent: Dataset, *, keep: Choices, drop: Choices, dates: Dates | None = None, name: str = ""
) -> Dataset:
    """Queues the sample's import, or raises `InputError` if it would have nothing to fit.

    It has its parent's owner and editors, whoever makes it, so that no editor can publish the rows.
    """
    days = checked_dates(dates)
    if not keep and not drop and not days:
        raise InputError("Choose at least one filter.")
    if not preview(parent, keep, drop, days).observations:
        raise InputError("No graded row passes these filters.")
    with transaction.atomic():
        (job,) = queue.submit(import_sample, [cost_of_rows(parent.rows)])
        parent = registry.lock(parent.pk)
        sample = Dataset.objects.create(
            owner_id=parent.owner_id,
            name=name.strip()[:LONGEST_NAME] or _default_name(parent),
            job=job,
            parent=parent,
            lineage=[*parent.lineage, {"id": parent.pk, "filters": parent.filters}],
            filters={"keep": keep, "drop": drop} | ({"dates": days} if days else {}),
            file_name=parent.file_name,
            file_size=0,
            checksum=parent.checksum,
            citation=parent.citation,
        )
        inherit_editors(sample, parent)
        return sample


@job_task("import_sample")
def import_sample(attempt: Attempt) -> None:
    dataset = Dataset.objects.select_related("parent").get(job=attempt.job_id)
    if dataset.parent is None or dataset.filters is None:
        raise InputError("The dataset that this sample was to come from has been deleted.")
    sources = {model.name: model for model in dataset.parent.kc_models.all()}
    models = {name: contents.load_kc_model(model) for name, model in sources.items()}
    log = take_sample(replace(contents.load_log(dataset.parent), kc_models=models), **dataset.filters)
    attempt.report(0.5)
    with storing(
        contents.log_contents(log) + contents.kc_model_contents(log.kc_models.values()), attempt
    ) as files:
        dataset = registry.lock(dataset.pk)
        recorded = registry.record_log(dataset, log, files, descriptions={})
        inherited = [model.inherit_from(sources[model.name]) for model in recorded]
        KCModel.objects.bulk_update(inherited, KCModel.INHERITED)
        start_runs(inherited, log.kc_models.values())
        close_exposures(dataset)
        tasks.start_early_uploads(dataset)


def _default_name(parent: Dataset) -> str:
    """The first that none of its samples has. Needs the lock."""
    taken = set(parent.samples.values_list("name", flat=True))
    starts = chain(["Sample"], (f"Sample {number}" for number in count(2)))
    names = (f"{start} of {parent.name}"[:LONGEST_NAME] for start in starts)
    return next(name for name in names if name not in taken)


def _labelled_log(dataset: Dataset) -> Log:
    return contents.shared_log(dataset, (*LABEL_FIELDS, "time"))
