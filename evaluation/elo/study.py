"""Running an Elo study of a dataset."""

from dataclasses import replace
from functools import partial
from typing import Any

import studentmodels
from evaluation.analyses.running import Outcome, Running
from evaluation.elo.results import DIFFICULTIES, SKILLS
from jobs.attempts import spare_threads
from registry import contents
from registry.memory import remembered
from registry.models import Dataset, Version
from studentmodels import InputError
from studentmodels.data import storage
from studentmodels.data.kc_sets import SINGLE_KC, UNIQUE_STEP, unique_step_model
from studentmodels.elo import ELO_COLUMNS, EloSettings, elo_options, elo_study
from studentmodels.elo.guessing import columns_for, guessing_floors
from studentmodels.models import AFM
from studentmodels.support.settings import names_in
from studentmodels.support.wording import quoted

_MOST_CANDIDATES = 20


def options(dataset: Dataset) -> dict[str, Any]:
    """`groupings` (the names that settings may give), `has_times`, `has_skips` and `median_seconds`."""
    of_log = remembered(
        (contents.version_of(dataset).rows_file.name, "Elo options"),
        lambda: elo_options(contents.shared_log(dataset, ELO_COLUMNS)),
        lambda found: 0,
    )
    names = dataset.kc_models.order_by("pk").values_list("name", flat=True)
    return of_log | {"groupings": list(dict.fromkeys([*names, *of_log["groupings"]]))}


def check(dataset: Dataset, settings: EloSettings) -> None:
    groupings = options(dataset)["groupings"]
    for name in names_in(settings):
        if name not in groupings:
            raise InputError(f"This dataset has no KC model or hierarchy level named {quoted(name)}.")
    log = _log(dataset, settings)
    guessing_floors(log, settings.answer_options)
    if settings.protocol == "split" and len(log.students) < 2:
        raise InputError("The split protocol needs at least two students. Use the online protocol.")


def run(running: Running, settings: EloSettings) -> Outcome:
    version = running.analysis.version
    named = {name: contents.load_kc_model(model) for name, model in running.named_models().items()}
    # Defaults follow the concepts, unless a search found them.
    leads = settings.concepts and not (
        settings.concepts in named and named[settings.concepts].found_by_search
    )
    models, aics = ({}, {}) if leads and settings.levels is not None else _candidates(version)
    log = _log(version, settings)
    if not (leads or settings.afm_model):  # AFM's last resort, even if the dataset's is deleted.
        models[UNIQUE_STEP] = unique_step_model(log.steps)
    log = replace(log, kc_models=models | named)
    done = elo_study(log, settings, aics=aics, threads=spare_threads(), progress=running.report)
    files = {
        "difficulties": partial(storage.write_table, done.difficulties, DIFFICULTIES),
        "skills": partial(storage.write_table, done.skills, SKILLS),
    }
    return Outcome(done.summary, files)


def _log(source: Dataset | Version, settings: EloSettings) -> studentmodels.Log:
    return contents.shared_log(source, (*ELO_COLUMNS, *columns_for(settings.answer_options)))


def _candidates(version: Version) -> tuple[dict[str, studentmodels.KCModel], dict[str, float]]:
    """The few models that default concepts and levels are chosen from, and the AICs of those with one."""
    own = version.kc_models.filter(found_by_search=False).exclude(name__in=(SINGLE_KC, UNIQUE_STEP))
    runs = version.runs.finished().filter(kc_model__in=own, statistical_model=AFM.name)
    aics = {run.kc_model_id: (-(run.observations or 0), run.other_figures["aic"]) for run in runs}
    best = sorted((model for model in own if model.pk in aics), key=lambda model: aics[model.pk])[
        :_MOST_CANDIDATES
    ]
    unfitted = [model for model in own if model.pk not in aics][:_MOST_CANDIDATES]
    chosen = sorted([*best, *unfitted], key=lambda model: model.pk)
    return (
        {model.name: contents.load_kc_model(model) for model in chosen},
        {model.name: aics[model.pk][1] for model in best},
    )
