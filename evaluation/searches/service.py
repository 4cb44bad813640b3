"""Searches for better KC models: starting, stopping and running them, and reading what they stored."""

from dataclasses import asdict, replace
from itertools import islice
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

import studentmodels
from evaluation.costs import cost_of_rows
from evaluation.editor.service import curves_of
from evaluation.models import Result, Search
from evaluation.runs.results import require_students
from evaluation.runs.tasks import start_fits
from evaluation.searches.privacy import for_viewers
from jobs import queue
from jobs.attempts import Attempt, job_task, spare_threads
from jobs.files import storing
from jobs.models import LONGEST_QUICK_SECONDS, Job
from registry import contents, found_models
from registry import services as registry
from registry.memory import remembered
from registry.models import Dataset, KCModel
from studentmodels import InputError, Log
from studentmodels.data import storage
from studentmodels.data.kc_sets import step_kc_pairs, steps_without_kc
from studentmodels.editing.edits import MOST_EDITS, apply_edits
from studentmodels.fitting.figures import VERSION
from studentmodels.fitting.fitted import fit_afm
from studentmodels.search import Found, SearchResult, SearchSettings, search_options
from studentmodels.search import search as find_models
from studentmodels.search.naming import unused_model_names
from studentmodels.search.results import methods_of_search
from studentmodels.support.wording import quoted

MOST_SECONDS = 3600
"""A search holds a worker's long lane for all of its budget."""

_MOST_STEPS_NAMED = 30
_OTHER_FOLDS = (
    "The leaderboard has the folds of seed 0, so it cannot show this search's figure on unseen steps. "
    "There, all the found model's figures are optimistic."
)


def options(dataset: Dataset) -> dict[str, Any]:
    """The `kc_models` that settings may name, the usable `custom_fields`, and the fields left out."""
    of_log = remembered(
        (contents.version_of(dataset).rows_file.name, "search options"),
        lambda: search_options(contents.shared_log(dataset, None)),
        lambda _: 0,
    )
    return {
        "kc_models": registry.kc_model_names(dataset),
        "custom_fields": of_log.fields,
        "varying_fields": of_log.varying_fields,
        "most_seconds": MOST_SECONDS,
    }


@transaction.atomic
def start_search(dataset: Dataset, settings: SearchSettings | None = None) -> Search:
    """Queues a search, or raises `InputError` if the settings do not suit the dataset."""
    settings, dataset = settings or SearchSettings(), registry.lock(dataset.pk)
    if dataset.status != Dataset.Status.READY:
        raise InputError("This dataset's log has not been imported.")
    if settings.seconds > MOST_SECONDS:
        raise InputError(f"The time budget can be at most {MOST_SECONDS:,} seconds.")
    known = dict(dataset.kc_models.values_list("name", "pk"))
    named = [name for name in (settings.start, *(settings.factors or ())) if name is not None]
    for name in named:
        if name not in known:
            raise InputError(f"This dataset has no KC model named {quoted(name)}.")
    # However small the log, a search may use its whole budget, so it takes the long queue.
    (job,) = queue.submit(run_search, [LONGEST_QUICK_SECONDS + cost_of_rows(dataset.rows)])
    ids = {name: known[name] for name in named}
    return Search.objects.create(dataset=dataset, job=job, settings=asdict(settings), kc_model_ids=ids)


def stop(search: Search) -> None:
    """A running search ends with what it has found. One that has not begun is cancelled."""
    if search.job.attempt == 0:
        queue.cancel([search.job_id])
    else:
        Search.objects.filter(pk=search.pk, job__state__in=Job.UNFINISHED).update(stop_requested=True)


@transaction.atomic
def retry(search: Search) -> None:
    stopped = Search.objects.filter(pk=search.pk, job__state__in=Job.STOPPED)
    stopped.update(stop_requested=False, best_so_far=None)
    queue.retry(Job.objects.filter(pk=search.job_id))


def searches_of(dataset: Dataset) -> QuerySet[Search]:
    """The newest first, each with its `job`, which has the state, progress and error."""
    return dataset.search_set.select_related("job").defer("summary")


def _students_of(figures: dict[str, Any]) -> int:
    """AFM has a parameter for each student, and two for each KC."""
    return figures["parameters"] - 2 * figures["kcs"]


def summary(search: Search) -> dict[str, Any] | None:
    """The start and each found model have the `name` that they have now, and an `id` unless deleted."""
    if search.summary is None:
        return None
    require_students(search.dataset, _students_of(search.summary["start"]), "This search covers")
    names = dict(search.dataset.kc_models.values_list("pk", "name"))

    def as_now(model: dict[str, Any]) -> dict[str, Any]:
        return model | ({"name": names[model["id"]]} if model["id"] in names else {"id": None})

    found = list(map(as_now, search.summary["found"]))
    whole = search.summary | {"start": as_now(search.summary["start"]), "found": found}
    return whole if search.dataset.can_edit else for_viewers(search, whole)


def move_curves(search: Search, model: int = 1, move: int = 1) -> dict[str, Any]:
    """The curves of the KCs that a move took and left, each from a full fit. Both numbers count from 1."""
    if search.summary is None:
        raise InputError(f"This search has no results. {search.error or 'It has not finished yet.'}")
    found = search.summary["found"]
    if not 1 <= model <= len(found) or not 1 <= move <= len(found[model - 1]["moves"]):
        raise InputError(f"This search has no model {model} with a move {move}.")
    *earlier, chosen = found[model - 1]["moves"][:move]
    fewest = search.dataset.fewest_students

    def compute() -> dict[str, Any]:
        log = contents.shared_log(search.dataset)
        with contents.open_stored(search.start_file) as file:
            before = storage.load_kc_model(file, "Start")
        for first in range(0, len(earlier), MOST_EDITS):
            before = apply_edits(log, before, [each["edit"] for each in earlier[first : first + MOST_EDITS]])
        sides = {"before": before, "after": apply_edits(log, before, [chosen["edit"]])}
        return {side: curves_of(fit_afm(log, each)[0], chosen[side], fewest) for side, each in sides.items()}

    return remembered((search.start_file.name, model, move, fewest), compute, lambda _: 0)


def step_names_of(search: Search, kcs: list[dict[str, Any]]) -> list[list[str]]:
    """The first few steps of each of these `final_kcs`."""
    steps, shown = contents.load_steps(search.dataset), [kc["steps"][:_MOST_STEPS_NAMED] for kc in kcs]
    listed = steps.select(["problem", "name"]).take([step for each in shown for step in each]).to_pylist()
    names = (" / ".join(filter(None, step.values())) for step in listed)
    return [list(islice(names, len(each))) for each in shown]


@job_task("run_search")
def run_search(attempt: Attempt) -> None:
    search = Search.objects.select_related("dataset").get(job=attempt.job_id)
    settings, stored = SearchSettings(**search.settings), _usable_models(search)
    log = contents.shared_log(search.dataset, () if settings.field_factors is False else None)
    log = replace(log, kc_models={name: contents.load_kc_model(model) for name, model in stored.items()})
    fitted = Result.objects.afm().filter(kc_model__dataset=search.dataset)
    scores = dict(fitted.values_list("kc_model", settings.criterion))
    running = Search.objects.filter(pk=search.pk, job__attempt=attempt.number, job__state=Job.State.RUNNING)

    def show(so_far: SearchResult) -> None:
        running.update(best_so_far=_best(so_far))

    result = find_models(
        log,
        settings,
        scores={name: scores[model.pk] for name, model in stored.items() if model.pk in scores},
        threads=spare_threads(),
        progress=attempt.report,
        on_improvement=show,
        should_stop=lambda: running.filter(stop_requested=True).exists(),
    )
    _store(search, result, log, stored, attempt)


def _usable_models(search: Search) -> dict[str, KCModel]:
    """Those that the settings name, under the names that they had then, and those that defaults choose from.

    Defaults pass over found models: they were chosen on the steps that the honest gain holds out.
    """
    models = search.dataset.kc_models.in_bulk()
    named = {}
    for name, pk in search.kc_model_ids.items():
        if pk not in models:
            raise InputError(
                f"The KC model {quoted(name)} was deleted before this search ran. Start another."
            )
        named[name] = models.pop(pk)
        named[name].name = name
    has_defaults = search.settings["start"] is None or search.settings["factors"] is None
    others = {model.name: model for model in models.values() if has_defaults and not model.found_by_search}
    return dict(sorted((others | named).items(), key=lambda item: item[1].pk))


def _store(
    search: Search, result: SearchResult, log: Log, used: dict[str, KCModel], attempt: Attempt
) -> None:
    """Models and results arrive in the transaction that ends the job, so no rerun can add them twice."""
    rows = _found_earlier(search.dataset, result.found)
    new = [found for found in result.found if found not in rows]
    start = used.get(result.start.name)
    stored = result.summary
    stored["start"]["id"] = start.pk if start else None
    if search.settings["seed"] and result.winner.model.nested and result.found:
        stored["notes"].append(_OTHER_FOLDS)
    if rows:
        stored["notes"].append("Models that an earlier search had already found were not added again.")
    with storing(contents.kc_model_contents(each.model for each in (result.start, *new)), attempt) as files:
        dataset = registry.lock(search.dataset_id)
        parent = dataset.kc_models.filter(pk=start.pk).first() if start else None
        names = unused_model_names(registry.kc_model_names(dataset), len(new))
        added = [
            dataset.kc_models.create(
                version=contents.version_of(dataset),
                name=name,
                file=file,
                parent=parent,
                found_by_search=True,
                description=f"Found by a search from {quoted(result.start.name)}.",
                search_record={
                    "id": search.pk,
                    "moves": [move.sentence for move in found.moves],
                    "methods": methods_of_search(result, found),
                },
                matched_steps=len(log.steps) - len(steps_without_kc(found.model, log)),
            )
            for found, name, file in zip(new, names, files[1:], strict=True)
        ]
        found_models.remember(dataset, [found.model for found in new], log.steps)
        start_fits(added)
        rows |= dict(zip(new, added, strict=True))
        for found, listed in zip(result.found, stored["found"], strict=True):
            listed.update(id=rows[found].pk, name=rows[found].name)
        Search.objects.filter(pk=search.pk).update(
            summary=stored, best_so_far=_best(result), start_file=files[0], version=VERSION
        )


def _found_earlier(dataset: Dataset, found: tuple[Found, ...]) -> dict[Found, KCModel]:
    equal: dict[Found, KCModel] = {}
    for earlier in dataset.kc_models.filter(found_by_search=True) if found else ():
        model = contents.load_kc_model(earlier)
        equal |= {each: earlier for each in found if _adds_nothing(each.model, model)}
    return equal


def _adds_nothing(new: studentmodels.KCModel, earlier: studentmodels.KCModel) -> bool:
    """A new figure on unseen steps is something, if the earlier model has none on the leaderboard."""
    is_scored = [model.nested is not None and model.nested.seed == 0 for model in (new, earlier)]
    is_equal = new.kcs == earlier.kcs and np.array_equal(step_kc_pairs(new), step_kc_pairs(earlier))
    return is_equal and is_scored != [True, False]


def _best(result: SearchResult) -> dict[str, Any]:
    best = (*result.found, result.start)[0]
    score, start_score = (getattr(each, result.criterion) for each in (best, result.start))
    return {
        "score": score,
        "gain": start_score - score,
        "kcs": best.kcs,
        "students": _students_of(best.figures),
        "moves": len(best.moves),
        "start": result.start.name,
        "evaluated": result.evaluated,
        "honest_gain": result.honest_gain.estimate,
    }
