"""Accepting files. When one of these functions returns, the upload survives any crash."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File

from evaluation.costs import cost_of_import, cost_of_rows
from evaluation.datasets import tasks
from evaluation.file_limits import limits_of_preview
from evaluation.runs.tasks import start_runs
from jobs import queue
from jobs.files import local_path, storing
from jobs.models import Job
from registry import contents, found_models
from registry import services as registry
from registry.models import AWAITING_COLUMNS, LONGEST_NAME, Dataset, KCModel, KCModelUpload
from studentmodels import InputError
from studentmodels.reading import ColumnMapping, Preview, Understanding, kc_copy, preview_log, understand_log
from studentmodels.simulation import write_demo_log
from studentmodels.support.checkpoints import StoppedError

_UNKNOWN_LAYOUT = "KCBoard does not know this layout. Say which column is which, and it will import it."
_DEMO_DESCRIPTION = (
    "Simulated data: no real student is in it. One KC model generated the answers, "
    "and the others make typical mistakes."
)


def create_dataset(
    owner: User,
    file: File,
    *,
    name: str = "",
    description: str = "",
    citation: str = "",
    mapping: ColumnMapping | None = None,
    ask_columns: bool = False,
    is_demo: bool = False,
) -> Dataset:
    """Stores a log and queues its import. The name defaults to the file's.

    With `ask_columns`, a log of no known layout fails at once with `AWAITING_COLUMNS`, until `import_again`.
    """
    file_name, size = checked_file_name(file), file.size
    held = ask_columns and _has_unknown_layout(file, file_name)
    with storing([file]) as (stored,):
        (job,) = queue.submit(tasks.import_log, [cost_of_import(file_name, size)])
        if held:
            job.state, job.error, job.error_code = Job.State.FAILED, _UNKNOWN_LAYOUT, AWAITING_COLUMNS
            job.save(update_fields=["state", "error", "error_code"])
        return Dataset.objects.create(
            owner=owner,
            name=name.strip() or Path(file_name.removesuffix(".gz").removesuffix(".zip")).stem or file_name,
            description=description,
            citation=citation,
            is_demo=is_demo,
            mapping=mapping.as_dict() if mapping else {},
            job=job,
            file=stored,
            file_name=file_name,
            file_size=size,
        )


def preview(dataset: Dataset, mapping: ColumnMapping | None = None) -> Preview:
    """The first rows of the upload, under `mapping` or else the dataset's own."""
    check_uploaded(dataset)
    mapping = mapping or ColumnMapping.from_dict(dataset.mapping)
    with local_path(dataset.file) as path:
        return preview_log(path, name=dataset.file_name, mapping=mapping, limits=limits_of_preview())


def understanding(dataset: Dataset, mapping: ColumnMapping | None = None) -> Understanding:
    """What the upload would become, under `mapping` or else the dataset's own."""
    check_uploaded(dataset)
    mapping = mapping or ColumnMapping.from_dict(dataset.mapping)
    with local_path(dataset.file) as path:
        return understand_log(path, name=dataset.file_name, mapping=mapping, limits=limits_of_preview())


def add_kc_models(
    dataset: Dataset,
    file: File,
    *,
    kind: str = "",
    kc_separator: str = "",
    sheet: str = "",
    encoding: str = "",
    description: str = "",
    author: str = "",
) -> KCModelUpload:
    """Adds a file's KC models and queues their fits, or raises `InputError` and adds nothing.

    While the log is importing there are no steps to match, so the file is kept and read afterwards. The
    upload's `report` is None until then.
    """
    dataset = Dataset.objects.select_related("job").filter(pk=dataset.pk).first() or dataset
    if dataset.status == Dataset.Status.FAILED:
        raise InputError("This dataset's log could not be imported, so it has no steps to give KCs to.")
    upload = KCModelUpload(
        dataset=dataset,
        file_name=checked_file_name(file),
        kind=kind,
        kc_separator=kc_separator,
        sheet=sheet,
        encoding=encoding,
        description=description,
        author=author,
    )
    if dataset.status == Dataset.Status.IMPORTING:
        with storing([file]) as (upload.file,):
            dataset = registry.lock(dataset.pk)
            if dataset.version:  # The import has ended since.
                (upload.job,) = queue.submit(tasks.import_kc_models, [cost_of_rows(dataset.rows)])
            upload.save()
        return upload

    imported = tasks.read_upload(upload, file)
    with storing([file, *contents.kc_model_contents(imported.models)]) as (upload.file, *files):
        registry.lock(dataset.pk)
        start_runs(registry.record_kc_models(upload, imported, files), imported.models)
    return upload


def copy_kc_models(dataset: Dataset, models: Sequence[KCModel]) -> KCModelUpload:
    """Adds another dataset's `models`, matched to this one's steps, and queues their fits.

    The first model's `dataset` must have the user's role, which decides how much of them is copied.
    """
    if len({model.version_id for model in models}) != 1 or models[0].dataset_id == dataset.pk:
        raise InputError("Choose KC models from one other dataset.")
    if not dataset.version:
        raise InputError("This dataset's log is not imported, so it has no steps to give KCs to yet.")
    source, steps = models[0].dataset, contents.load_steps(dataset)
    imported = kc_copy.copy_kc_models(
        *contents.load_as_shown(source.showing(models[0].version), models),
        steps,
        taken=registry.kc_model_names(dataset),
        name=source.name,
        limits=settings.READING_LIMITS,
    )
    imported = replace(imported, models=found_models.recognised(dataset, imported.models, steps))
    upload = KCModelUpload(dataset=dataset, file_name=f"Copy from {source.name}"[:LONGEST_NAME])
    by_name = {model.name: model for model in models}
    with storing(contents.kc_model_contents(imported.models)) as files:
        registry.lock(dataset.pk)
        copies = registry.record_kc_models(upload, imported, files)
        for copy, matched in zip(copies, imported.models, strict=True):
            # A model whose name was in use has gained a suffix such as “-2”.
            original = by_name.get(matched.name) or by_name[matched.name.rpartition("-")[0]]
            copy.description, copy.author = source.shown_description(original.description), original.author
            copy.text_methods, copy.quotes_text = original.text_methods, original.quotes_text
        KCModel.objects.bulk_update(copies, ["description", "author", "text_methods", "quotes_text"])
        start_runs(copies, imported.models)
    return upload


def load_demo(owner: User) -> Dataset:
    """The owner's demo dataset, which is uploaded if they have none."""
    if existing := Dataset.objects.filter(owner=owner, is_demo=True).first():
        return existing
    with demo_file("simulated-tutor.txt", week=1) as file:
        return create_dataset(
            owner, file, name="Demo (simulated)", description=_DEMO_DESCRIPTION, is_demo=True
        )


@contextmanager
def demo_file(name: str, week: int) -> Iterator[File]:
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        write_demo_log(path := Path(folder, name), week=week)
        with path.open("rb") as file:
            yield File(file)


def _has_unknown_layout(file: File, name: str) -> bool:
    try:
        with local_path(file) as path:
            return preview_log(path, name=name, limits=limits_of_preview()).layout is None
    except (InputError, StoppedError):
        return False  # The import has more time, and reports any fault.


def check_uploaded(dataset: Dataset) -> None:
    if not dataset.file:
        raise InputError(
            "A sample, an earlier reading or a dataset whose first version was deleted has no uploaded file, "
            "so no columns to choose."
        )


def checked_file_name(file: File) -> str:
    name = Path(file.name or "upload").name[-LONGEST_NAME:]
    if not file.size:
        raise InputError(f"{name} is empty.")
    if file.size > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"{name} has {file.size:,} bytes, and the limit is {settings.MAX_UPLOAD_BYTES:,}.")
    return name
