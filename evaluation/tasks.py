"""The background work: import a log, read KC models that came meanwhile, and fit each model."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from django.conf import settings
from django.core.files import File

import studentmodels
from evaluation.carrying_over import carried_models, record_carried
from evaluation.costs import cost_of_rows
from evaluation.elo import queue_study
from evaluation.leads import current_contenders
from evaluation.models import FIGURES, Fit, Result
from jobs import queue
from jobs.attempts import Attempt, job_task, spare_threads
from jobs.files import local_path, storing
from registry import contents, found_models
from registry import services as registry
from registry.models import Dataset, KCModel, KCModelUpload
from registry.sharing import close_exposures
from studentmodels.elo import EloSettings
from studentmodels.fitting.estimates import write_estimates
from studentmodels.fitting.statistical_models import AFM
from studentmodels.reading import ColumnMapping, KCModelImport, read_kc_models, read_log
from studentmodels.simulation import DEMO_DESCRIPTIONS

_SHARE_OF_READING = 0.9


@job_task("import_log")
def import_log(attempt: Attempt) -> None:
    dataset = Dataset.objects.get(job=attempt.job_id)
    with local_path(dataset.file) as path:
        with path.open("rb") as upload:
            checksum = hashlib.file_digest(upload, "sha256").hexdigest()
        log = read_log(
            path,
            name=dataset.file_name,
            mapping=ColumnMapping.from_dict(dataset.mapping),
            limits=settings.READING_LIMITS,
            progress=lambda share: attempt.report(share * _SHARE_OF_READING),
        )
    models = found_models.recognised(dataset, log.kc_models.values(), log.steps)
    log = replace(log, kc_models={model.name: model for model in models})
    parts = contents.log_contents(log) + contents.kc_model_contents(log.kc_models.values())
    carried = carried_models(dataset, log)
    parts += contents.kc_model_contents(model for _, model in carried)
    with storing(parts, attempt) as files:
        dataset = registry.lock(dataset.pk)
        dataset.checksum = checksum
        own = len(files) - len(carried)
        added = registry.record_log(dataset, log, files[:own], DEMO_DESCRIPTIONS if dataset.is_demo else {})
        start_fits(added + record_carried(dataset, carried, files[own:]))
        close_exposures(dataset)
        start_early_uploads(dataset)
        if dataset.is_demo:
            queue_study(dataset, EloSettings())


@job_task("import_kc_models")
def import_kc_models(attempt: Attempt) -> None:
    upload = KCModelUpload.objects.select_related("dataset").get(job=attempt.job_id)
    imported = read_upload(upload, upload.file)
    with storing(contents.kc_model_contents(imported.models), attempt) as files:
        registry.lock(upload.dataset_id)
        start_fits(registry.record_kc_models(upload, imported, files))


@job_task("fit")
def fit(attempt: Attempt) -> None:
    wanted = Fit.objects.select_related("kc_model__dataset").get(job=attempt.job_id)
    model = wanted.kc_model
    result = studentmodels.evaluate(
        contents.shared_log(model.dataset),
        contents.load_kc_model(model),
        statistical_model=wanted.statistical_model,
        threads=spare_threads(),
        progress=attempt.report,
    )
    figures = {field: getattr(result, field) for field in FIGURES}
    with storing([partial(write_estimates, result.estimates)], attempt) as (file,):
        Result.objects.create(kc_model=model, estimates_file=file, **figures)
    # Now, so that the board's next reader finds the comparisons made.
    current_contenders(model.dataset_id, wanted.statistical_model, fingerprint=result.fingerprint)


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
            limits=settings.READING_LIMITS,
        )
    return replace(imported, models=found_models.recognised(upload.dataset, imported.models, steps))


def start_fits(models: Sequence[KCModel]) -> None:
    """For new models of one dataset: AFM first, then whatever else has been asked of the dataset."""
    if models:
        others = models[0].dataset.wanted_boards.values_list("statistical_model", flat=True)
        queue_fits([(model, kind) for kind in (AFM.name, *others) for model in models])


def queue_fits(wanted: Sequence[tuple[KCModel, str]]) -> None:
    """Each is a KC model, with the name of a statistical model."""
    jobs = queue.submit(fit, [cost_of_rows(wanted[0][0].dataset.rows) for _ in wanted])
    Fit.objects.bulk_create(
        Fit(kc_model=model, statistical_model=kind, job=job)
        for (model, kind), job in zip(wanted, jobs, strict=True)
    )


def start_early_uploads(dataset: Dataset) -> None:
    for upload in dataset.kc_model_uploads.all():
        (upload.job,) = queue.submit(import_kc_models, [cost_of_rows(dataset.rows)])
        upload.save(update_fields=["job"])
