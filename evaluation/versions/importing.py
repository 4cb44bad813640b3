"""Adding a file to a dataset, which makes its next version."""

from contextlib import suppress
from dataclasses import replace

from django.conf import settings
from django.core.files import File

from evaluation.costs import cost_of_import, cost_of_rows
from evaluation.datasets.deletion import delete_unimported_data
from evaluation.datasets.tasks import read_upload_as_log
from evaluation.datasets.uploads import checked_file_name, demo_file
from evaluation.runs.tasks import run_finished, start_runs
from evaluation.versions.carrying import KCModelsChangedError, ModelsToCarry
from evaluation.versions.comparing import compare_once_ranked
from jobs import queue
from jobs.attempts import Attempt, job_task
from jobs.files import storing
from jobs.models import Job
from registry import contents, shown_versions
from registry import services as registry
from registry.models import Dataset, VersionUpload
from registry.sharing import close_exposures
from studentmodels import InputError, Log
from studentmodels.data.overlap import Footprint
from studentmodels.reading.logs.mapping import MappingNeededError
from studentmodels.versions.appending import ADD, append_log, needs_overlap, overlap_question

MOST_VERSIONS = 500

_NO_MAPPING_OF_ITS_OWN = (
    "An added file is read with the dataset's mapping, and cannot have its own. Give it the headings and "
    "values of the first file, or upload it as a new dataset."
)

run_finished.connect(compare_once_ranked)  # Here, since every worker imports this module for its task.


def add_data(dataset: Dataset, file: File, mode: str = ADD, overlap: str = "") -> VersionUpload:
    """Stores the file and queues its import. It takes the place of any earlier one that failed."""
    file_name = checked_file_name(file)
    if objection := objection_to_adding(dataset):
        raise InputError(objection)
    if mode == ADD and not overlap and asks_overlap(dataset):
        raise overlap_question("This log has no times or attempt ids")
    with storing([file]) as (stored,):
        dataset = registry.lock(dataset.pk)
        if objection := objection_to_adding(dataset):
            raise InputError(objection)
        delete_unimported_data(dataset)
        cost = cost_of_import(file_name, file.size) + cost_of_rows(dataset.rows)
        (job,) = queue.submit(import_version, [cost])
        return dataset.version_uploads.create(
            file=stored, file_name=file_name, mode=mode, overlap=overlap, job=job
        )


def add_demo_week(dataset: Dataset) -> None:
    with demo_file("simulated-week-2.txt", week=2) as file:
        add_data(dataset, file)


def objection_to_adding(dataset: Dataset) -> str:
    """Why the dataset cannot take a file now. Empty if it can."""
    if dataset.filters:
        return "A sample takes no data of its own. Add the file to its parent, and make a sample of that."
    if not dataset.version:
        return "Data can be added once the first log is imported."
    if dataset.version_uploads.filter(job__state__in=Job.UNFINISHED).exists():
        return "Another file is still being added. Wait for it, or cancel it."
    if dataset.versions.count() >= MOST_VERSIONS:
        return f"A dataset can have {MOST_VERSIONS} versions. Delete an old one first."
    return ""


def asks_overlap(dataset: Dataset) -> bool:
    return needs_overlap(contents.row_columns(dataset))


@job_task("import_version")
def import_version(attempt: Attempt) -> None:
    upload = VersionUpload.objects.select_related("dataset").get(job=attempt.job_id)
    try:
        more, checksum = read_upload_as_log(upload, upload.dataset, attempt)
    except MappingNeededError as error:
        raise InputError(
            f"{_NO_MAPPING_OF_ITS_OWN} Read alone, it would raise this question: {error}"
        ) from error
    while True:  # Starts again if someone changes the KC models meanwhile.
        with suppress(KCModelsChangedError):
            return _make_version(upload, more, checksum, attempt)


def _make_version(upload: VersionUpload, more: Log, checksum: str, attempt: Attempt) -> None:
    dataset = Dataset.objects.select_related("version").get(pk=upload.dataset_id)
    models = ModelsToCarry(dataset)
    log = append_log(
        replace(contents.load_log(dataset), kc_models=models.load()),
        replace(more, kc_models=models.still_wanted(more)),
        mode=upload.mode,
        overlap=upload.overlap or None,
    )
    if len(log.rows) > (most := settings.READING_LIMITS.rows):
        raise InputError(f"With this file the log would have {len(log.rows):,} rows. The limit is {most:,}.")
    close = shown_versions.too_close(Footprint.of(log), dataset.versions.filter(is_shown=True))
    own = contents.log_contents(log)
    with storing(own + contents.kc_model_contents(log.kc_models.values()), attempt) as files:
        dataset = registry.lock(dataset.pk)
        models.check_unchanged(dataset)
        number = dataset.last_version_number + 1
        upload.version = registry.record_version(dataset, log, files[: len(own)], number, checksum)
        upload.save(update_fields=["version"])
        shown_versions.show_or_hold_back(dataset, upload.version, close)
        start_runs(models.record(dataset, log, files[len(own) :]), log.kc_models.values())
        close_exposures(dataset)
