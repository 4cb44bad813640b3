"""Starting, finding, stopping and running analyses of every kind."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from evaluation.analyses.kinds import Kind, kinds
from evaluation.analyses.running import Running
from evaluation.models import Analysis, AnalysisCounter
from jobs import queue
from jobs.attempts import Attempt, job_task
from jobs.files import storing
from jobs.models import Job
from registry import contents
from registry import services as registry
from registry.access import visible_part
from registry.models import Dataset, Role
from studentmodels import InputError
from studentmodels.fitting.figures import VERSION
from studentmodels.support.settings import KC_MODELS, first_fault, names_in
from studentmodels.support.wording import quoted


def start(dataset: Dataset, settings: Any) -> Analysis:
    """Queues the analysis that these settings are for, or raises `InputError` if they do not suit."""
    kind = _kind_of(settings)
    if fault := first_fault(settings, kind.fields):
        raise InputError(fault)
    kind.check(dataset, settings)  # It may read the log, so it must not hold the lock.
    with transaction.atomic():
        return queue_analysis(registry.lock(dataset.pk), settings)


def queue_analysis(dataset: Dataset, settings: Any) -> Analysis:
    """Call this in a transaction that has locked the dataset."""
    kind, version = _kind_of(settings), contents.version_of(dataset)
    ids = dict(version.kc_models.filter(name__in=names_in(settings)).values_list("name", "pk"))
    for name in names_in(settings, KC_MODELS):
        if name not in ids:
            raise InputError(f"This dataset has no KC model named {quoted(name)}.")
    counter, _ = AnalysisCounter.objects.select_for_update().get_or_create(kind=kind.name)
    counter.last += 1
    counter.save()
    (job,) = queue.submit(run_analysis, [kind.cost(dataset)])
    return dataset.all_analyses.create(
        kind=kind.name,
        number=counter.last,
        version=version,
        job=job,
        settings=asdict(settings),
        kc_model_ids=ids,
    )


def analyses_of(dataset: Dataset, kind: str) -> QuerySet[Analysis]:
    """The newest first. A summary can be large, so it is fetched only when it is used."""
    return dataset.analyses.filter(kind=kind).select_related("job").defer("summary")


def visible_analysis(request: HttpRequest, kind: str, number: int, least: Role = Role.EDITOR) -> Analysis:
    pk = Analysis.objects.filter(kind=kind, number=number).values_list("pk", flat=True).first()
    return visible_part(request, Analysis.objects.select_related("job", "version"), pk or 0, least)


def stop(analysis: Analysis) -> bool:
    """If it has begun and can stop early, it ends with what it has. Otherwise it is cancelled.

    False if it had already ended.
    """
    if analysis.job.attempt and kinds()[analysis.kind].stops_early:
        unfinished = Analysis.objects.filter(pk=analysis.pk, job__state__in=Job.UNFINISHED)
        return bool(unfinished.update(stop_requested=True))
    return bool(queue.cancel([analysis.job_id]))


def retry(analysis: Analysis) -> None:
    retry_jobs(Job.objects.filter(pk=analysis.job_id))


@transaction.atomic
def retry_jobs(jobs: QuerySet[Job]) -> int:
    """`queue.retry` for jobs that may be analyses, which would otherwise obey an old request to stop."""
    stopped = Analysis.objects.filter(job__in=jobs.filter(state__in=Job.STOPPED))
    stopped.update(stop_requested=False, best_so_far=None)
    return queue.retry(jobs)


@job_task("run_analysis")
def run_analysis(attempt: Attempt) -> None:
    analysis = Analysis.objects.select_related("dataset", "version").get(job=attempt.job_id)
    kind = kinds()[analysis.kind]
    outcome = kind.run(Running(analysis, attempt), kind.settings(**analysis.settings))
    with storing([*outcome.files.values(), *outcome.other_files], attempt) as stored:
        outcome.record(stored[len(outcome.files) :])
        for name, file in zip(outcome.files, stored, strict=False):
            analysis.files.create(name=name, file=file)
        Analysis.objects.filter(pk=analysis.pk).update(
            summary=outcome.summary, best_so_far=outcome.best_so_far, release=VERSION
        )


def _kind_of(settings: Any) -> Kind:
    (kind,) = (kind for kind in kinds().values() if kind.settings is type(settings))
    return kind
