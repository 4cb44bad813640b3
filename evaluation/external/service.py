"""Analyses run elsewhere: the observations go out, and held-out predictions come back to be scored."""

from functools import partial

from django.core.files import File
from django.db import transaction
from django.http import StreamingHttpResponse
from django.utils import timezone

import studentmodels
from evaluation.datasets.uploads import checked_file_name
from evaluation.file_limits import limits_beside
from evaluation.models import Run
from evaluation.runs.tasks import queue_runs_without_kcs
from evaluation.web.downloads import streamed
from jobs.files import local_path, storing
from registry import contents
from registry import services as registry
from registry.models import LONGEST_NAME, Dataset, KCModel
from studentmodels import InputError
from studentmodels.external import observations_file, score_predictions
from studentmodels.reading import unique_name
from studentmodels.runs.estimates import write_errors
from studentmodels.support.wording import quoted


def download_observations(dataset: Dataset, kc_model: KCModel | None = None) -> StreamingHttpResponse:
    """The rows that `kc_model` covers, or else all graded rows."""
    chunks = observations_file(contents.load_log(dataset), _loaded(kc_model))
    return streamed(chunks, f"{dataset.name} {kc_model.file_stem if kc_model else ''}", "observations.csv")


def add_analysis(
    dataset: Dataset,
    file: File,
    *,
    name: str,
    description: str = "",
    author: str = "",
    kc_model: KCModel | None = None,
    log_likelihood: float | None = None,
    parameters: int | None = None,
) -> Run:
    """Scores and keeps a file of predictions, or raises `InputError` and stores nothing."""
    file_name = checked_file_name(file)
    with local_path(file) as path:
        result = score_predictions(
            contents.shared_log(dataset),
            path,
            name=name,
            model=_loaded(kc_model),
            log_likelihood=log_likelihood,
            parameters=parameters,
            file_name=file_name,
            limits=limits_beside(dataset),
        )
    with storing([file, partial(write_errors, result.errors)]) as (stored, estimates):
        locked = registry.lock(dataset.pk)
        if kc_model and not locked.kc_models.filter(pk=kc_model.pk).exists():
            raise InputError(f"“{kc_model.name}” has been deleted.")
        if locked.version_id != dataset.version_id:
            raise InputError("This dataset's log was read again meanwhile. Download its observations again.")
        run = Run.objects.create(
            dataset=dataset,
            version=contents.version_of(dataset),
            finished_at=timezone.now(),
            name=_free_name(name, locked),
            description=description,
            author=author,
            rows_of=kc_model,
            file=stored,
            file_name=file_name,
            estimates_file=estimates,
            **Run.fields_for(result),
        )
        queue_runs_without_kcs(locked, among=[run.fingerprint])
        return run


@transaction.atomic
def edit_analysis(analysis: Run, **texts: str) -> None:
    """Takes `name`, `description` and `author`."""
    name, dataset = texts.get("name", analysis.name), registry.lock(analysis.dataset_id)
    if name != analysis.name and name in _names_in(dataset):
        raise InputError(f"This dataset already has an external analysis named {quoted(name)}.")
    Run.objects.filter(pk=analysis.pk).update(**texts)
    vars(analysis).update(texts)


def _names_in(dataset: Dataset) -> list[str]:
    return list(dataset.runs.external().values_list("name", flat=True))


def _free_name(name: str, dataset: Dataset) -> str:
    """A suffix, where a refusal would break a script that is run twice."""
    taken = _names_in(dataset)
    return unique_name(name[: LONGEST_NAME - 15], taken) if name in taken else name


def _loaded(model: KCModel | None) -> studentmodels.KCModel | None:
    return contents.load_kc_model(model) if model else None
