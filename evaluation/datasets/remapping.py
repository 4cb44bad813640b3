"""Reading a stored upload again, with another mapping."""

from typing import Any

from django.db import transaction

from evaluation.boards.work import jobs_of
from evaluation.costs import cost_of_import
from evaluation.datasets import tasks, uploads
from jobs import queue
from jobs.models import Job
from registry import services as registry
from registry.models import LONGEST_NAME, Dataset, Role, Share
from registry.sharing import relatives_of
from studentmodels import InputError
from studentmodels.reading import ColumnMapping
from studentmodels.reading.logs.account import in_words

_INHERITED = (
    *("owner_id", "job_id", "version_id", "description", "citation", "mapping"),
    *("file_name", "file_size", "checksum", "earlier_reading_id"),
)
_SUFFIX = " (earlier reading)"


def import_again(dataset: Dataset, mapping: ColumnMapping) -> None:
    """An import that is under way gives way to it. What a finished one made moves to a dataset of its own."""
    uploads.check_uploaded(dataset)
    if dataset.version:  # Then a mapping that cannot work must leave everything as it is.
        understood = uploads.understanding(dataset, mapping)
        if problem := understood.problem or in_words(understood.questions):
            raise InputError(problem)
    with transaction.atomic():
        dataset = registry.lock(dataset.pk)
        if dataset.version:
            _set_aside(dataset)
        else:
            queue.cancel([dataset.job_id])
            queue.retry(Job.objects.filter(pk=dataset.job_id))
        Dataset.objects.filter(pk=dataset.pk).update(mapping=mapping.as_dict())


def _set_aside(dataset: Dataset) -> None:
    """Stored rows never change, so results and analyses go with them, and every link to those stays true."""
    if dataset.versions.count() > 1:
        raise InputError(
            "Its later versions were read with this mapping, so it cannot change. Upload the log as a new "
            "dataset, and copy the KC models there."
        )
    if dataset.has_audience:
        raise InputError(
            "Whoever saw both readings could subtract their figures, and learn a few students' answers. "
            "The owner must first unpublish this dataset and remove its viewers."
        )
    if jobs_of(dataset).filter(state__in=Job.UNFINISHED, run__isnull=True).exists():
        raise InputError(
            "A search, a study or an import is under way. Let it end or cancel it, then try again."
        )
    (job,) = queue.submit(tasks.import_log, [cost_of_import(dataset.file_name, dataset.file_size)])
    this = Dataset.objects.filter(pk=dataset.pk)
    this.update(job=job, earlier_reading=None, version=None, ignored_kc_columns=[])
    earlier = Dataset.objects.create(
        name=dataset.name[: LONGEST_NAME - len(_SUFFIX)] + _SUFFIX,
        **{field: getattr(dataset, field) for field in _INHERITED},
    )
    this.update(earlier_reading=earlier)
    for sample in relatives_of(dataset):
        lineage = [each | {"id": earlier.pk} if each["id"] == dataset.pk else each for each in sample.lineage]
        Dataset.objects.filter(pk=sample.pk).update(lineage=lineage)
    for relation in _parts():
        rows = relation.related_model._base_manager.filter(**{relation.field.name: dataset})
        rows.update(**{relation.field.name: earlier})
    for board in earlier.wanted_boards.all():
        dataset.wanted_boards.create(statistical_model=board.statistical_model)
    for share in dataset.shares.filter(role=Role.EDITOR):
        earlier.shares.create(user_id=share.user_id, role=share.role)


def _parts() -> list[Any]:
    """Whatever belongs to a dataset's rows, also of kinds that are added later: all but who may see it."""
    relations = Dataset._meta.get_fields(include_hidden=True)
    return [
        each
        for each in relations
        if each.auto_created
        and not each.concrete
        and each.related_model is not Share
        and each.field.name != "earlier_reading"  # type: ignore[union-attr]
    ]
