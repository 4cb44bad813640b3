"""Changes to datasets and KC models that involve no evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet
from django.http import FileResponse, Http404

import studentmodels
from registry import found_models
from registry.contents import load_steps, log_contents, open_stored, version_of
from registry.models import LONGEST_NAME, Dataset, KCModel, KCModelUpload, StepIds, Version, VersionUpload
from studentmodels import InputError, Log
from studentmodels.data.hierarchy import with_step_ids
from studentmodels.reading import KCModelImport, unique_name


def lock(dataset_id: int) -> Dataset:
    """The dataset as it is now. Transactions that change what it holds take turns on this lock."""
    try:
        return Dataset.objects.select_for_update().get(pk=dataset_id)
    except Dataset.DoesNotExist:
        raise InputError("This dataset has been deleted.") from None


def kc_model_names(dataset: Dataset) -> list[str]:
    return list(dataset.kc_models.values_list("name", flat=True))


def record_log(
    dataset: Dataset, log: Log, files: Sequence[str], descriptions: Mapping[str, str]
) -> list[KCModel]:
    """Makes the log the dataset's first version. Needs the lock.

    `files` are the stored `log_contents`, then those of the log's KC models.
    """
    own = len(log_contents(log))
    version, model_files = record_version(dataset, log, files[:own], number=1), files[own:]
    found_models.remember(dataset, log.kc_models.values(), log.steps)
    return KCModel.objects.bulk_create(
        KCModel(
            dataset=dataset,
            version=version,
            name=storable_name(model),
            column=model.name,
            file=file,
            description=descriptions.get(model.name, ""),
            found_by_search=model.found_by_search,
        )
        for model, file in zip(log.kc_models.values(), model_files, strict=True)
    )


def record_version(
    dataset: Dataset, log: Log, files: Sequence[str], number: int, checksum: str = ""
) -> Version:
    """Makes the log, with its stored `log_contents`, the current version. Needs the lock."""
    rows_file, steps_file, students_file, *texts_files = files
    dataset.version = version = dataset.versions.create(
        number=number,
        rows_file=rows_file,
        steps_file=steps_file,
        students_file=students_file,
        texts_file=texts_files[0] if texts_files else "",
        rows=len(log.rows),
        students=len(log.students),
        steps=len(log.steps),
        report=asdict(log.report),
        checksum=checksum,
        was_seen=number == 1 and dataset.has_audience,
    )
    dataset.last_version_number = max(dataset.last_version_number, number)
    dataset.save()
    return version


def record_kc_models(upload: KCModelUpload, imported: KCModelImport, files: Sequence[str]) -> list[KCModel]:
    """Saves the upload with its report, and its models with their stored `files`. Needs the lock."""
    version = version_of(upload.dataset)
    _check_current(upload.dataset_id, version.pk)
    taken, notes, models = kc_model_names(upload.dataset), list(imported.report.notes), []
    for model, file in zip(imported.models, files, strict=True):
        # Another upload may have taken the name since this one was read.
        name = unique_name(storable_name(model), taken)
        if name != model.name:
            notes.append(f"The name “{model.name}” is in use, so this model is called “{name}”.")
        taken.append(name)
        models.append(
            KCModel(
                dataset=upload.dataset,
                version=version,
                upload=upload,
                name=name,
                file=file,
                description=upload.description,
                author=upload.author,
                matched_steps=imported.matched[model.name],
                found_by_search=model.found_by_search,
            )
        )
    upload.report = asdict(imported.report) | {"notes": notes}
    upload.unmatched_count = imported.unmatched_count
    upload.unmatched_rows = [asdict(row) for row in imported.unmatched_rows]
    upload.save()
    if any(imported.step_ids):
        ids = with_step_ids(load_steps(version), imported.step_ids)["step_id"].to_pylist()
        StepIds.objects.update_or_create(version=version, defaults={"ids": ids})
    found_models.remember(upload.dataset, imported.models)
    return KCModel.objects.bulk_create(models)


def factors_quote_text(version: Version) -> bool:
    """Whether a KC that a search splits off may be named by words of the steps' text."""
    return bool(version.texts_file) or version.kc_models.filter(quotes_text=True).exists()


def record_edited_model(
    parent: KCModel, model: studentmodels.KCModel, file: str, name: str, **details: str | int
) -> KCModel:
    """Adds a child with its stored `file`. Raises `InputError` if the name is in use. Needs a transaction."""
    models = lock(parent.dataset_id).kc_models
    _check_current(parent.dataset_id, parent.version_id)
    found_models.remember(parent.dataset, [model])
    return KCModel.objects.create(
        dataset_id=parent.dataset_id,
        version_id=parent.version_id,
        found_by_search=model.found_by_search,
        quotes_text=parent.quotes_text or (model.found_by_search and factors_quote_text(parent.version)),
        parent=models.filter(pk=parent.pk).first(),  # It may have been deleted since it was read.
        name=_free_name(name, models.all()),
        file=file,
        **details,
    )


def edit_dataset(
    dataset: Dataset, *, name: str | None = None, description: str | None = None, citation: str | None = None
) -> Dataset:
    _update(
        dataset,
        name=None if name is None else _checked_name(name),
        description=description,
        citation=citation,
    )
    return dataset


@transaction.atomic
def edit_kc_model(
    model: KCModel, *, name: str | None = None, description: str | None = None, author: str | None = None
) -> KCModel:
    """Raises `InputError` if another of the dataset's models has the name."""
    others = lock(model.dataset_id).kc_models.exclude(pk=model.pk)
    _update(
        model, name=None if name is None else _free_name(name, others), description=description, author=author
    )
    return model


def upload_behind(dataset: Dataset) -> Dataset | VersionUpload:
    """The row whose `file` and `file_name` made the version that the dataset shows."""
    return getattr(dataset.version, "upload", dataset)


def download_original(source: Dataset | KCModelUpload | VersionUpload) -> FileResponse:
    """The uploaded file, as an attachment that no browser will run."""
    if isinstance(source, Dataset):
        source = upload_behind(source)
    if not source.file:
        raise Http404("This came from another dataset, so there is no uploaded file.")
    return FileResponse(
        open_stored(source.file),
        as_attachment=True,
        filename=source.file_name,
        content_type="application/octet-stream",
    )


def _check_current(dataset_id: int, version_id: int) -> None:
    """Refuses a KC model if the dataset got a new version after the model was matched to its steps."""
    if not Dataset.objects.filter(pk=dataset_id, version=version_id).exists():
        raise InputError(
            "This dataset has just gained a version, or its log has been read again. Try once more."
        )


def _update(row: Dataset | KCModel, **values: str | None) -> None:
    """Writes only the given fields, since an import may be filling in the others."""
    changes = {field: value for field, value in values.items() if value is not None}
    type(row).objects.filter(pk=row.pk).update(**changes)
    for field, value in changes.items():
        setattr(row, field, value)


def _checked_name(name: str) -> str:
    if not 0 < len(name := name.strip()) <= LONGEST_NAME:
        raise InputError(f"A name needs between 1 and {LONGEST_NAME} characters.")
    return name


def _free_name(name: str, others: QuerySet[KCModel]) -> str:
    name = _checked_name(name)
    if others.filter(name=name).exists():
        raise InputError(f"This dataset already has a KC model named “{name}”.")
    return name


def storable_name(model: studentmodels.KCModel) -> str:
    longest = LONGEST_NAME - 15  # Leaves room for a suffix.
    if len(model.name) > longest:
        raise InputError(f"The name of the KC model “{model.name[:40]}…” is over {longest} characters long.")
    return model.name
