"""Running a search, and adding the KC models that it finds."""

from dataclasses import replace
from typing import Any

import numpy as np

import studentmodels
from evaluation.analyses.running import Outcome, Running
from evaluation.models import Analysis
from evaluation.runs.tasks import start_runs
from evaluation.searches.results import students_of
from jobs.attempts import spare_threads
from registry import contents, found_models
from registry import services as registry
from registry.memory import remembered
from registry.models import Dataset, KCModel, Version
from studentmodels import Log
from studentmodels.data.kc_sets import step_kc_pairs, steps_without_kc
from studentmodels.data.texts import EMBEDDING
from studentmodels.models import AFM
from studentmodels.search import Found, SearchResult, SearchSettings, search_options
from studentmodels.search import search as find_models
from studentmodels.search.naming import unused_model_names
from studentmodels.search.results import methods_of_search
from studentmodels.support.wording import quoted

MOST_SECONDS = 3600
"""A search holds a worker's long queue for all of its budget."""

_OTHER_FOLDS = (
    "The leaderboard has the folds of seed 0, so it cannot show this search's figure on unseen steps. "
    "There, all the found model's figures are optimistic."
)


def options(dataset: Dataset) -> dict[str, Any]:
    """The `kc_models` that settings may name, the usable `custom_fields`, and the fields left out."""
    of_log = remembered(
        (contents.log_key(dataset), "search options"),
        lambda: search_options(contents.shared_log(dataset, None)),
        lambda _: 0,
    )
    return {
        "kc_models": registry.kc_model_names(dataset),
        "custom_fields": of_log.fields,
        "varying_fields": of_log.varying_fields,
        "most_seconds": MOST_SECONDS,
    }


def run(running: Running, settings: SearchSettings) -> Outcome:
    search, stored = running.analysis, _usable_models(running, settings)
    without_fields = [] if settings.text_factors is False else [EMBEDDING]
    log = contents.shared_log(search.version, without_fields if settings.field_factors is False else None)
    log = replace(log, kc_models={name: contents.load_kc_model(model) for name, model in stored.items()})
    fitted = search.version.runs.finished().filter(statistical_model=AFM.name)
    scores = {each.kc_model_id: each.other_figures[settings.criterion] for each in fitted}
    result = find_models(
        log,
        settings,
        scores={name: scores[model.pk] for name, model in stored.items() if model.pk in scores},
        threads=spare_threads(),
        progress=running.report,
        on_improvement=lambda so_far: running.show(_best(so_far)),
        should_stop=running.should_stop,
    )
    return _outcome(search, result, log, stored)


def _usable_models(running: Running, settings: SearchSettings) -> dict[str, KCModel]:
    """Those that the settings name, under the names that they had then, and those that defaults choose from.

    Defaults pass over found models: they were chosen on the steps that the honest gain holds out.
    """
    named, analysis = running.named_models(), running.analysis
    unnamed = analysis.version.kc_models.filter(found_by_search=False).exclude(
        pk__in=analysis.kc_model_ids.values()
    )
    others = {model.name: model for model in unnamed} if None in (settings.start, settings.factors) else {}
    return dict(sorted((others | named).items(), key=lambda item: item[1].pk))


def _outcome(search: Analysis, result: SearchResult, log: Log, used: dict[str, KCModel]) -> Outcome:
    rows = _found_earlier(search.version, result.found)
    new = [found for found in result.found if found not in rows]
    start = used.get(result.start.name)
    stored = result.summary
    stored["start"]["id"] = start.pk if start else None
    if search.settings["seed"] and result.winner.model.nested and result.found:
        stored["notes"].append(_OTHER_FOLDS)
    if rows:
        stored["notes"].append("Models that an earlier search had already found were not added again.")

    def add_models(files: list[str]) -> None:
        dataset = registry.lock(search.dataset_id).showing(search.version)
        parent = dataset.kc_models.filter(pk=start.pk).first() if start else None
        names = unused_model_names(registry.kc_model_names(dataset), len(new))
        quotes_text = registry.factors_quote_text(search.version) or any(
            model.quotes_text
            for model in used.values()  # One may have been deleted since.
        )
        added = [
            dataset.all_kc_models.create(
                version=search.version,
                name=name,
                file=file,
                parent=parent,
                found_by_search=True,
                quotes_text=quotes_text,
                description=f"Found by a search from {quoted(result.start.name)}.",
                search_record={
                    "id": search.number,
                    "moves": [move.sentence for move in found.moves],
                    "methods": methods_of_search(result, found),
                },
                matched_steps=len(log.steps) - len(steps_without_kc(found.model, log)),
            )
            for found, name, file in zip(new, names, files, strict=True)
        ]
        found_models.remember(dataset, [found.model for found in new], log.steps)
        start_runs(added, [found.model for found in new])
        rows.update(zip(new, added, strict=True))
        for found, listed in zip(result.found, stored["found"], strict=True):
            listed.update(id=rows[found].pk, name=rows[found].name)

    # The search keeps its own copy of the start, which its moves apply to, so it outlives any KC model.
    start_file, *new_files = contents.kc_model_contents(each.model for each in (result.start, *new))
    return Outcome(stored, {"start": start_file}, _best(result), new_files, add_models)


def _found_earlier(version: Version, found: tuple[Found, ...]) -> dict[Found, KCModel]:
    equal: dict[Found, KCModel] = {}
    for earlier in version.kc_models.filter(found_by_search=True) if found else ():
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
        "students": students_of(best.figures),
        "moves": len(best.moves),
        "start": result.start.name,
        "evaluated": result.evaluated,
        "honest_gain": result.honest_gain.estimate,
    }
