"""Accepting files. When one of these functions returns, the upload survives any crash."""

import tempfile
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.core.files import File

from evaluation import tasks
from jobs import queue
from jobs.files import storing
from registry import contents
from registry import services as registry
from registry.models import LONGEST_NAME, Dataset, KCModelUpload
from studentmodels import InputError
from studentmodels.simulation import write_demo_log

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
    day_first: bool | None = None,
    is_demo: bool = False,
) -> Dataset:
    """Stores a log and queues its import. The name defaults to the file's."""
    file_name, size = _checked_file_name(file), file.size
    with storing([file]) as (stored,):
        (job,) = queue.submit(tasks.import_log)
        return Dataset.objects.create(
            owner=owner,
            name=name.strip() or Path(file_name.removesuffix(".gz")).stem or file_name,
            description=description,
            is_demo=is_demo,
            day_first=day_first,
            job=job,
            file=stored,
            file_name=file_name,
            file_size=size,
        )


def add_kc_models(dataset: Dataset, file: File, *, description: str = "", author: str = "") -> KCModelUpload:
    """Adds a file's KC models and queues their fits, or raises `InputError` and adds nothing.

    While the log is importing there are no steps to match, so the file is kept and read afterwards. The
    upload's `report` is None until then.
    """
    dataset = Dataset.objects.select_related("job").filter(pk=dataset.pk).first() or dataset
    if dataset.status == Dataset.Status.FAILED:
        raise InputError("This dataset's log could not be imported, so it has no steps to give KCs to.")
    upload = KCModelUpload(
        dataset=dataset, file_name=_checked_file_name(file), description=description, author=author
    )
    if dataset.status == Dataset.Status.IMPORTING:
        with storing([file]) as (upload.file,):
            if registry.lock(dataset.pk).rows_file:  # The import has ended since.
                (upload.job,) = queue.submit(tasks.import_kc_models)
            upload.save()
        return upload

    imported = tasks.read_upload(upload, file)
    with storing([file, *contents.kc_model_contents(imported.models)]) as (upload.file, *files):
        registry.lock(dataset.pk)
        tasks.start_fits(registry.record_kc_models(upload, imported, files))
    return upload


def load_demo(owner: User) -> Dataset:
    """The owner's demo dataset, which is uploaded if they have none."""
    if existing := Dataset.objects.filter(owner=owner, is_demo=True).first():
        return existing
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        path = Path(folder, "simulated-tutor.txt")
        write_demo_log(path)
        with path.open("rb") as file:
            return create_dataset(
                owner, File(file), name="Demo (simulated)", description=_DEMO_DESCRIPTION, is_demo=True
            )


def _checked_file_name(file: File) -> str:
    name = Path(file.name or "upload").name[-LONGEST_NAME:]
    if not file.size:
        raise InputError(f"{name} is empty.")
    if file.size > settings.MAX_UPLOAD_BYTES:
        raise InputError(f"{name} has {file.size:,} bytes, and the limit is {settings.MAX_UPLOAD_BYTES:,}.")
    return name
