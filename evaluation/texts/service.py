"""Giving a dataset's steps their texts, and showing them to those who may see them."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import pyarrow.compute as pc
from django.core.files import File
from django.db import transaction

from evaluation.datasets.uploads import checked_file_name
from evaluation.file_limits import limits_beside
from jobs import files
from registry import contents
from registry import services as registry
from registry.models import Dataset, KCModel
from studentmodels import InputError
from studentmodels.data.storage import write_texts
from studentmodels.data.texts import EMBEDDING, TEXT, given_texts
from studentmodels.reading import read_texts
from studentmodels.reading.texts.pipeline import custom_fields, texts_of_field


def about_texts(dataset: Dataset) -> dict[str, Any]:
    """How many `steps` have text, the `report` of those last added, and the fields that could give some."""
    version = contents.version_of(dataset)
    texts = given_texts(contents.load_steps(version))
    return {
        "steps": len(texts),
        "steps_with_text": len(texts) - texts.null_count,
        "report": version.texts_report,
        "custom_fields": custom_fields(contents.row_columns(version)),
    }


def add_texts(dataset: Dataset, file: File | None = None, field: str = "", **reading: Any) -> None:
    """From a file, which is not kept, or a custom field. `reading` has the options of `read_texts`."""
    if (file is None) == (not field):
        raise InputError("Give either a file of texts or a custom field.")
    log = contents.load_log(dataset, (EMBEDDING, field, f"CF ({field})") if field else (EMBEDDING,))
    if file is None:
        read = texts_of_field(log, field, contents.row_columns(dataset))
    else:
        name = checked_file_name(file)
        with files.local_path(file) as path:
            read = read_texts(path, log.steps, name=name, limits=limits_beside(dataset), **reading)
    with files.storing([partial(write_texts, read.added_to(log))]) as (stored,):
        _replace_texts(dataset, stored, asdict(read.report))


@transaction.atomic
def remove_texts(dataset: Dataset) -> None:
    """Of the current version. KC models that were made from them stay."""
    _replace_texts(dataset, "", None)


def with_step_texts(dataset: Dataset, rows: Iterable[Mapping[Any, Any]]) -> list[dict[str, Any]]:
    """Rows that name a step, each with its `text`. That is None if it has none, or for the public.

    The rows must already be only those that this reader may see.
    """
    rows, texts = list(rows), {}
    if rows and dataset.can_view and contents.version_of(dataset).texts_file:
        steps = contents.load_steps(dataset)
        steps = steps.filter(pc.field("problem").isin({row["problem"] for row in rows}))
        names = zip(*(steps[part].to_pylist() for part in ("hierarchy", "problem", "name")), strict=True)
        texts = dict(zip(names, given_texts(steps).to_pylist(), strict=True))
    return [
        {**row, TEXT: texts.get((row["hierarchy"], row["problem"], row.get("step", row.get("name"))))}
        for row in rows
    ]


def hides_kc_names(model: KCModel) -> bool:
    """From the public, if they may be words of the text."""
    return model.quotes_text and not model.dataset.can_view


def _replace_texts(dataset: Dataset, file: str, report: dict[str, Any] | None) -> None:
    version = contents.version_of(dataset)
    if contents.log_key(registry.lock(dataset.pk)) != contents.log_key(version):
        raise InputError("This dataset has just gained a version or other texts. Try once more.")
    files.discard([version.texts_file.name])
    version.texts_file, version.texts_report = file, report
    version.save(update_fields=["texts_file", "texts_report"])
