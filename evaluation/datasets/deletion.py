"""Deleting datasets and KC models, with their jobs, results and files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.db.models import FileField, Q, QuerySet
from django.db.models.deletion import Collector

from evaluation.analyses.kinds import kinds_with_pages
from evaluation.boards.work import jobs_of
from evaluation.models import Analysis, Run
from jobs import files, queue
from jobs.models import Job
from registry.models import Dataset, KCModel, KCModelUpload, Version
from registry.services import lock
from studentmodels import InputError
from studentmodels.support.wording import counted


@dataclass(frozen=True)
class Deletion:
    """What would go."""

    kc_models: list[str]
    results: int
    uploads: list[str]
    """Names of uploaded files."""
    unfinished_jobs: int
    samples: tuple[str, ...] = ()
    """These stay, each with its own copy of the rows."""
    analyses: tuple[str, ...] = ()
    """Such as "2 searches"."""
    shares: tuple[str, ...] = ()
    """The usernames of those who lose their role."""
    published: bool = False


def dataset_deletion(dataset: Dataset) -> Deletion:
    uploads = [dataset.file_name] if dataset.file else []
    uploads += dataset.kc_model_uploads.values_list("file_name", flat=True)
    uploads += dataset.version_uploads.values_list("file_name", flat=True)
    uploads += dataset.all_runs.external().values_list("file_name", flat=True)
    return replace(
        _deletion(dataset.all_kc_models.all(), uploads, jobs_of(dataset)),
        samples=tuple(dataset.samples.values_list("name", flat=True)),
        analyses=_counted_analyses(dataset.all_analyses.all(), dataset.all_runs.external()),
        shares=tuple(dataset.shares.order_by("user__username").values_list("user__username", flat=True)),
        published=dataset.published,
    )


def version_deletion(version: Version) -> Deletion:
    uploads = [getattr(version, "upload", version.dataset).file_name]
    uploads += _kc_model_uploads_of(version).values_list("file_name", flat=True)
    uploads += version.runs.external().values_list("file_name", flat=True)
    jobs = Job.objects.filter(Q(run__version=version) | Q(analysis__version=version))
    analyses = _counted_analyses(version.analyses.all(), version.runs.external())
    return replace(_deletion(version.kc_models.all(), uploads, jobs), analyses=analyses)


def kc_model_deletion(model: KCModel) -> Deletion:
    uploads = [upload.file_name for upload in _uploads_holding_only(model)]
    return _deletion(KCModel.objects.filter(pk=model.pk), uploads, Job.objects.filter(run__kc_model=model))


@transaction.atomic
def delete_dataset(dataset: Dataset) -> None:
    lock(dataset.pk)
    _delete(Dataset.objects.filter(pk=dataset.pk))


@transaction.atomic
def delete_version(version: Version) -> None:
    """With the file that made it. If it is the newest, the one before takes its place."""
    dataset = lock(version.dataset_id)
    others = dataset.versions.exclude(pk=version.pk).order_by("number")
    if not (newest := others.last()):
        raise InputError("This is the dataset's only version. Delete the dataset instead.")
    if not others.filter(is_shown=True).exists():
        if dataset.has_audience:
            raise InputError(
                "Viewers or the public would then see a version that differs from this one by only a few "
                "students. Unpublish the dataset and remove its viewers first."
            )
        others.filter(pk=newest.pk).update(is_shown=True)
    if version.number == 1:
        files.discard([dataset.file.name])
        dataset.file = ""
    dataset.version = newest
    dataset.save()
    uploads = list(_kc_model_uploads_of(version).values_list("pk", flat=True))
    _delete(Version.objects.filter(pk=version.pk))
    _delete(KCModelUpload.objects.filter(pk__in=uploads))


@transaction.atomic
def delete_unimported_data(dataset: Dataset) -> None:
    """Withdraws a file that has made no version, because it failed or has yet to be read."""
    _delete(lock(dataset.pk).version_uploads.filter(version=None))


@transaction.atomic
def delete_analysis(analysis: Analysis) -> None:
    lock(analysis.dataset_id)
    _delete(Analysis.objects.filter(pk=analysis.pk))


@transaction.atomic
def delete_run(run: Run) -> None:
    dataset = lock(run.dataset_id)
    _delete(Run.objects.filter(pk=run.pk))
    _delete_lone_runs(dataset)


@transaction.atomic
def delete_kc_model(model: KCModel) -> None:
    """The file that it came in goes too, if no other model came from it."""
    dataset = lock(model.dataset_id)
    uploads = [upload.pk for upload in _uploads_holding_only(model)]
    if model.column:
        dataset.ignored_kc_columns.append(model.column)
        dataset.save(update_fields=["ignored_kc_columns"])
    _delete(model.analyses.all())
    _delete(KCModel.objects.filter(pk=model.pk))
    _delete(KCModelUpload.objects.filter(pk__in=uploads))
    _delete_lone_runs(dataset)


@transaction.atomic
def delete_kc_model_upload(upload: KCModelUpload) -> None:
    """Withdraws a file that has added no models, because it failed or has yet to be read."""
    lock(upload.dataset_id)
    if upload.kc_models.exists():
        raise InputError(f"{upload.file_name} has added KC models. It goes when the last of them is deleted.")
    _delete(KCModelUpload.objects.filter(pk=upload.pk))


def _delete_lone_runs(dataset: Dataset) -> None:
    """A run without KCs is there for other runs on the same rows, and goes with the last of them."""
    _delete(
        dataset.runs.without_kcs().exclude(
            fingerprint__in=dataset.runs.with_known_rows().values("fingerprint")
        )
    )


def _deletion(models: QuerySet[KCModel], uploads: list[str], jobs: QuerySet[Job]) -> Deletion:
    return Deletion(
        kc_models=list(dict.fromkeys(models.values_list("name", flat=True))),
        results=Run.objects.finished().filter(kc_model__in=models).count(),
        uploads=uploads,
        unfinished_jobs=jobs.filter(state__in=Job.UNFINISHED).count(),
    )


def _counted_analyses(analyses: QuerySet[Analysis], external: QuerySet[Run]) -> tuple[str, ...]:
    counts = [
        (analyses.filter(kind=kind.name).count(), kind.label, kind.plural) for kind in kinds_with_pages()
    ]
    counts.append((external.count(), "external analysis", "external analyses"))
    return tuple(counted(count, noun, plural) for count, noun, plural in counts if count)


def _kc_model_uploads_of(version: Version) -> QuerySet[KCModelUpload]:
    return KCModelUpload.objects.filter(pk__in=version.kc_models.values("upload"))


def _uploads_holding_only(model: KCModel) -> list[KCModelUpload]:
    return [model.upload] if model.upload and not model.upload.kc_models.exclude(pk=model.pk) else []


class _RowCollector(Collector):
    """Lists every row that a deletion reaches, where Django would delete some unseen."""

    def can_fast_delete(self, *args: Any, **kwargs: Any) -> bool:
        return False


def _delete(rows: QuerySet[Any]) -> None:
    """With all that depends on them, and the jobs and files of all those."""
    jobs = _values_of(rows, lambda field: field.related_model is Job)
    queue.cancel(jobs)  # First, so that no result can arrive after its file would have been listed.
    files.discard(_values_of(rows, lambda field: isinstance(field, FileField)))
    rows.delete()
    Job.objects.filter(pk__in=jobs).delete()


def _values_of(rows: QuerySet[Any], is_wanted: Callable[[Any], bool]) -> list[Any]:
    """What the wanted fields hold, in the rows that would go."""
    collector = _RowCollector(rows.db)
    collector.collect(rows.all())
    return [
        value
        for model, doomed in collector.data.items()
        for field in filter(is_wanted, model._meta.concrete_fields)
        for value in model._base_manager.filter(pk__in=[row.pk for row in doomed]).values_list(
            field.name, flat=True
        )
        if value
    ]
