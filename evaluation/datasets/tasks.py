"""Importing a log, and the KC models that came meanwhile."""

import hashlib
from dataclasses import replace

from django.conf import settings
from django.core.files import File

from evaluation.analyses.service import queue_analysis
from evaluation.costs import cost_of_rows
from evaluation.datasets.carrying_over import carried_models, record_carried, with_carried_texts
from evaluation.file_limits import limits_beside
from evaluation.runs.tasks import start_runs
from jobs import queue
from jobs.attempts import Attempt, job_task
from jobs.files import local_path, storing
from registry import contents, found_models
from registry import services as registry
from registry.models import Dataset, KCModelUpload, VersionUpload
from registry.sharing import close_exposures
from studentmodels import Log
from studentmodels.elo import EloSettings
from studentmodels.reading import ColumnMapping, KCModelImport, read_kc_models, read_log
from studentmodels.simulation import DEMO_DESCRIPTIONS

_SHARE_OF_READING = 0.9


@job_task("import_log")
def import_log(attempt: Attempt) -> None:
    dataset = Dataset.objects.get(job=attempt.job_id)
    log, checksum = read_upload_as_log(dataset, dataset, attempt)
    models = found_models.recognised(dataset, log.kc_models.values(), log.steps)
    log = replace(with_carried_texts(dataset, log), kc_models={model.name: model for model in models})
    parts = contents.log_contents(log) + contents.kc_model_contents(log.kc_models.values())
    carried = carried_models(dataset, log)
    parts += contents.kc_model_contents(model for _, model in carried)
    with storing(parts, attempt) as files:
        dataset = registry.lock(dataset.pk)
        dataset.checksum = checksum
        own = len(files) - len(carried)
        added = registry.record_log(dataset, log, files[:own], DEMO_DESCRIPTIONS if dataset.is_demo else {})
        start_runs(
            added + record_carried(dataset, carried, files[own:]), [*models, *(model for _, model in carried)]
        )
        close_exposures(dataset)
        start_early_uploads(dataset)
        if dataset.is_demo:
            queue_analysis(dataset, EloSettings())


def read_upload_as_log(
    upload: Dataset | VersionUpload, dataset: Dataset, attempt: Attempt
) -> tuple[Log, str]:
    """Under the dataset's mapping, and with the file's checksum."""
    with local_path(upload.file) as path:
        with path.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
        log = read_log(
            path,
            name=upload.file_name,
            mapping=ColumnMapping.from_dict(dataset.mapping),
            limits=settings.READING_LIMITS,
            progress=lambda share: attempt.report(share * _SHARE_OF_READING),
        )
    return log, checksum


@job_task("import_kc_models")
def import_kc_models(attempt: Attempt) -> None:
    upload = KCModelUpload.objects.select_related("dataset").get(job=attempt.job_id)
    imported = read_upload(upload, upload.file)
    with storing(contents.kc_model_contents(imported.models), attempt) as files:
        registry.lock(upload.dataset_id)
        start_runs(registry.record_kc_models(upload, imported, files), imported.models)


def read_upload(upload: KCModelUpload, file: File) -> KCModelImport:
    steps, taken = contents.load_steps(upload.dataset), registry.kc_model_names(upload.dataset)
    with local_path(file) as path:
        imported = read_kc_models(
            path,
            steps,
            taken=taken,
            name=upload.file_name,
            kind=upload.kind or None,
            kc_separator=upload.kc_separator or None,
            sheet=upload.sheet or None,
            encoding=upload.encoding or None,
            load_rows=lambda: contents.shared_log(upload.dataset).rows,
            limits=limits_beside(upload.dataset),
        )
    return replace(imported, models=found_models.recognised(upload.dataset, imported.models, steps))


def start_early_uploads(dataset: Dataset) -> None:
    for upload in dataset.kc_model_uploads.all():
        (upload.job,) = queue.submit(import_kc_models, [cost_of_rows(dataset.rows)])
        upload.save(update_fields=["job"])
