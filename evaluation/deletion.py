"""Deleting datasets and KC models, with their jobs, results and files."""

from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet

from evaluation.boards import jobs_of
from evaluation.models import Result
from jobs import files, queue
from jobs.models import Job
from registry.models import Dataset, KCModel, KCModelUpload
from registry.services import lock
from studentmodels import InputError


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


def dataset_deletion(dataset: Dataset) -> Deletion:
    uploads = [dataset.file_name] if dataset.file else []
    uploads += dataset.kc_model_uploads.values_list("file_name", flat=True)
    samples = tuple(dataset.samples.values_list("name", flat=True))
    return replace(_deletion(dataset.kc_models.all(), uploads, jobs_of(dataset)), samples=samples)


def kc_model_deletion(model: KCModel) -> Deletion:
    uploads = [upload.file_name for upload in _uploads_holding_only(model)]
    return _deletion(KCModel.objects.filter(pk=model.pk), uploads, Job.objects.filter(fit__kc_model=model))


@transaction.atomic
def delete_dataset(dataset: Dataset) -> None:
    dataset = lock(dataset.pk)
    jobs = list(jobs_of(dataset).values_list("pk", flat=True))
    queue.cancel(jobs)
    _delete_kc_models(dataset.kc_models.all())
    _delete_uploads(dataset.kc_model_uploads.all())
    own_files = (dataset.file, dataset.rows_file, dataset.steps_file, dataset.students_file)
    files.discard(file.name for file in own_files)
    dataset.delete()
    Job.objects.filter(pk__in=jobs).delete()


@transaction.atomic
def delete_kc_model(model: KCModel) -> None:
    """The file that it came in goes too, if no other model came from it."""
    lock(model.dataset_id)
    uploads = [upload.pk for upload in _uploads_holding_only(model)]
    _delete_kc_models(KCModel.objects.filter(pk=model.pk))
    _delete_uploads(KCModelUpload.objects.filter(pk__in=uploads))


@transaction.atomic
def delete_kc_model_upload(upload: KCModelUpload) -> None:
    """Withdraws a file that has added no models, because it failed or has yet to be read."""
    lock(upload.dataset_id)
    if upload.kc_models.exists():
        raise InputError(f"{upload.file_name} has added KC models. It goes when the last of them is deleted.")
    _delete_uploads(KCModelUpload.objects.filter(pk=upload.pk))


def _deletion(models: QuerySet[KCModel], uploads: list[str], jobs: QuerySet[Job]) -> Deletion:
    return Deletion(
        kc_models=list(models.values_list("name", flat=True)),
        results=Result.objects.filter(kc_model__in=models).count(),
        uploads=uploads,
        unfinished_jobs=jobs.filter(state__in=Job.UNFINISHED).count(),
    )


def _uploads_holding_only(model: KCModel) -> list[KCModelUpload]:
    return [model.upload] if model.upload and not model.upload.kc_models.exclude(pk=model.pk) else []


def _delete_kc_models(models: QuerySet[KCModel]) -> None:
    jobs = list(models.values_list("fit__job", flat=True))
    queue.cancel(jobs)  # First, so that no result can arrive after its file would have been listed.
    files.discard(name for names in models.values_list("file", "result__estimates_file") for name in names)
    models.delete()
    Job.objects.filter(pk__in=jobs).delete()


def _delete_uploads(uploads: QuerySet[KCModelUpload]) -> None:
    jobs = list(uploads.values_list("job", flat=True))
    files.discard(uploads.values_list("file", flat=True))
    uploads.delete()
    Job.objects.filter(pk__in=jobs).delete()
