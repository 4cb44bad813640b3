"""Elo studies: starting them, running them, and reading what they stored."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.fields.files import FieldFile
from django.http import StreamingHttpResponse
from pyarrow import csv

import studentmodels
from evaluation.costs import cost_of_rows
from evaluation.models import EloStudy, Result
from evaluation.runs.results import require_students
from evaluation.web.downloads import streamed
from jobs import queue
from jobs.attempts import Attempt, job_task, spare_threads
from jobs.files import storing
from registry import contents
from registry import services as registry
from registry.memory import remembered
from registry.models import Dataset, Role
from studentmodels import InputError
from studentmodels.data import storage
from studentmodels.data.kc_sets import SINGLE_KC, UNIQUE_STEP, unique_step_model
from studentmodels.elo import ELO_COLUMNS, EloSettings, elo_options, elo_study
from studentmodels.elo.groupings import pruned_tree
from studentmodels.elo.listing import DEFAULT_ELO_ORDERING, order_rows, rows_table
from studentmodels.fitting.figures import VERSION
from studentmodels.ranking.leaderboard import Row
from studentmodels.support.spreadsheet import guard
from studentmodels.support.wording import quoted

DOWNLOADS = {"table": Role.VIEWER, "difficulties": Role.VIEWER, "skills": Role.EDITOR}
"""With the role that each takes."""
MOST_ITEMS = 5000
"""In a scatter plot."""

_MOST_CANDIDATES = 20
_FITS_PER_STUDY = 10  # A guess at the cost, for choosing a queue.
_DIFFICULTIES, _SKILLS = "Elo difficulties", "Elo skills"
_ITEM_NAMES = ("hierarchy", "problem", "step", "kcs")
_NO_BAR = {"correct": None, "incorrect": None, "students": None}
_FIRST_FIELDS = ("group", "rank", "variant", "domain", "time", "skips")


def options(dataset: Dataset) -> dict[str, Any]:
    """`groupings` (the names that settings may give), `has_times`, `has_skips` and `median_seconds`."""
    of_log = remembered(
        (contents.version_of(dataset).rows_file.name, "Elo options"),
        lambda: elo_options(contents.shared_log(dataset, ELO_COLUMNS)),
        lambda found: 0,
    )
    names = dataset.kc_models.order_by("pk").values_list("name", flat=True)
    return of_log | {"groupings": list(dict.fromkeys([*names, *of_log["groupings"]]))}


def start_study(dataset: Dataset, settings: EloSettings | None = None) -> EloStudy:
    """Queues a study, or raises `InputError` if the settings do not suit the dataset."""
    settings, groupings = settings or EloSettings(), options(dataset)["groupings"]
    for name in _names_in(settings):
        if name not in groupings:
            raise InputError(f"This dataset has no KC model or hierarchy level named {quoted(name)}.")
    if settings.protocol == "split" and len(contents.shared_log(dataset, ELO_COLUMNS).students) < 2:
        raise InputError("The split protocol needs at least two students. Use the online protocol.")
    with transaction.atomic():
        return queue_study(registry.lock(dataset.pk), settings)


def queue_study(dataset: Dataset, settings: EloSettings) -> EloStudy:
    """Call this in a transaction that has locked the dataset."""
    ids = dict(dataset.kc_models.filter(name__in=_names_in(settings)).values_list("name", "pk"))
    (job,) = queue.submit(run_study, [cost_of_rows(dataset.rows) * _FITS_PER_STUDY])
    return EloStudy.objects.create(dataset=dataset, job=job, settings=asdict(settings), kc_model_ids=ids)


def studies_of(dataset: Dataset) -> QuerySet[EloStudy]:
    """The newest first, each with its `job`, which has the state, progress and error."""
    return dataset.elostudy_set.select_related("job")


def summary(study: EloStudy, ordering: str = DEFAULT_ELO_ORDERING) -> dict[str, Any]:
    found = _finished(study)
    tree, afm, fewest = found["tree"], found["beside_afm"], study.dataset.fewest_students
    if tree and not study.dataset.can_edit:
        tree = pruned_tree(tree, fewest)
    if afm and (afm["students"] or 1) < fewest:
        afm = None
    if (times := found["times"]) and not study.dataset.can_edit:
        # A bar that 0.1.0 stored has no count of students.
        bars = [bar if bar.get("students", 0) >= fewest else bar | _NO_BAR for bar in times["histogram"]]
        found = found | {"times": times | {"histogram": bars}}
    return found | {"rows": order_rows(found["rows"], ordering), "tree": tree, "beside_afm": afm}


def scatter(study: EloStudy, x: str = "", y: str = "", *, highlight: str = "") -> dict[str, Any]:
    """The items' difficulties under two variants: by default, the best and the plainest.

    Gives `x`, `y`, `spearman`, the `count` of all items, how many of them are `highlighted` because a name or
    KC contains `highlight`, and `items`. Past `MOST_ITEMS` it lists the most answered, keeping up to half of
    the places for highlighted ones.
    """
    found = _finished(study)
    variants = [each["variant"] for each in found["impact"]["variants"]]
    x = x or found["rows"][0]["variant"]
    y = y or next(name for name in variants if name != x)
    for name in (x, y):
        if name not in variants:
            raise InputError(f"This study has no variant {quoted(name)}. It has: {', '.join(variants)}.")
    with contents.open_stored(study.difficulties_file) as file:
        table = storage.load_table(file, _DIFFICULTIES, {*_ITEM_NAMES, "answers", "students", x, y})
    table = _shown_items(study, table)
    marked = np.zeros(len(table), np.bool_)
    for name in _ITEM_NAMES if highlight.strip() else ():
        marked |= pc.match_substring(table[name], highlight.strip(), ignore_case=True).to_numpy()
    by_answers = np.argsort(-table["answers"].to_numpy(), kind="stable")
    reserved = by_answers[marked[by_answers]][: MOST_ITEMS // 2]
    shown = np.sort(np.concatenate([reserved, by_answers[~np.isin(by_answers, reserved)]])[:MOST_ITEMS])
    items = table.select([*_ITEM_NAMES, "answers"]).take(shown)
    for name, column in {"x": table[x], "y": table[y], "highlighted": pa.array(marked)}.items():
        items = items.append_column(name, column.take(shown))
    return {
        "x": x,
        "y": y,
        "spearman": found["impact"]["spearman"][variants.index(x)][variants.index(y)],
        "count": len(table),
        "highlighted": int(marked.sum()),
        "items": [
            item | {"kcs": item["kcs"].split("~~") if item["kcs"] else []} for item in items.to_pylist()
        ],
    }


def download(study: EloStudy, kind: str, ordering: str = DEFAULT_ELO_ORDERING) -> StreamingHttpResponse:
    """One of `DOWNLOADS`, as CSV. `skills` has students' ids."""
    rows = summary(study, ordering)["rows"]
    parts = {
        "table": lambda: rows_table(list(map(_in_field_order, rows))).to_batches(),
        "difficulties": lambda: (
            _shown_items(study, part) for part in _stored_parts(study.difficulties_file, _DIFFICULTIES)
        ),
        "skills": lambda: _stored_parts(study.skills_file, _SKILLS),
    }[kind]()
    return streamed(_as_csv(parts), study.dataset.name, f"elo-{study.pk}-{kind}.csv")


@job_task("run_study")
def run_study(attempt: Attempt) -> None:
    study = EloStudy.objects.select_related("dataset").get(job=attempt.job_id)
    settings = EloSettings(**study.settings)
    named = _named_models(study)
    # Defaults follow the concepts, unless a search found them.
    leads = settings.concepts and not (
        settings.concepts in named and named[settings.concepts].found_by_search
    )
    models, aics = ({}, {}) if leads and settings.levels is not None else _candidates(study.dataset)
    log = contents.shared_log(study.dataset, ELO_COLUMNS)
    if not (leads or settings.afm_model):  # AFM's last resort, even if the dataset's is deleted.
        models[UNIQUE_STEP] = unique_step_model(log.steps)
    log = replace(log, kc_models=models | named)
    done = elo_study(log, settings, aics=aics, threads=spare_threads(), progress=attempt.report)
    tables = {_DIFFICULTIES: done.difficulties, _SKILLS: done.skills}
    with storing(
        [partial(storage.write_table, each, kind) for kind, each in tables.items()], attempt
    ) as files:
        EloStudy.objects.filter(pk=study.pk).update(
            summary=done.summary,
            difficulties_file=files[0],
            skills_file=files[1],
            version=VERSION,
        )


def _names_in(settings: EloSettings) -> list[str]:
    return [name for name in (settings.concepts, settings.afm_model) if name] + list(settings.levels or ())


def _named_models(study: EloStudy) -> dict[str, studentmodels.KCModel]:
    """Under the names that they had when the study was asked for."""
    stored = study.dataset.kc_models.in_bulk(study.kc_model_ids.values())
    models = {}
    for name, pk in study.kc_model_ids.items():
        if pk not in stored:
            raise InputError(f"The KC model {quoted(name)} was deleted before this study ran. Start another.")
        stored[pk].name = name
        models[name] = contents.load_kc_model(stored[pk])
    return models


def _candidates(dataset: Dataset) -> tuple[dict[str, studentmodels.KCModel], dict[str, float]]:
    """The few models that default concepts and levels are chosen from, and the AICs of those with one."""
    own = dataset.kc_models.filter(found_by_search=False).exclude(name__in=(SINGLE_KC, UNIQUE_STEP))
    results = Result.objects.afm().filter(kc_model__in=own)
    best = results.select_related("kc_model").order_by("-observations", "aic", "kc_model")[:_MOST_CANDIDATES]
    unfitted = own.exclude(pk__in=results.values("kc_model")).order_by("pk")[:_MOST_CANDIDATES]
    chosen = sorted([*(result.kc_model for result in best), *unfitted], key=lambda model: model.pk)
    return (
        {model.name: contents.load_kc_model(model) for model in chosen},
        {result.kc_model.name: result.aic for result in best if result.aic is not None},
    )


def _finished(study: EloStudy) -> dict[str, Any]:
    if (found := study.shown_summary) is None:
        raise InputError(f"This study has no results. {study.error or 'It has not finished yet.'}")
    require_students(study.dataset, study.students, "This study covers")
    return found


def _shown_items(study: EloStudy, items: pa.Table | pa.RecordBatch) -> Any:
    dataset = study.dataset
    return items if dataset.can_edit else items.filter(pc.field("students") >= dataset.fewest_students)


def _in_field_order(row: Row) -> Row:
    """PostgreSQL does not keep the order of an object's keys."""
    return {field: row[field] for field in (*_FIRST_FIELDS, *sorted(row))}


def _stored_parts(stored: FieldFile, kind: str) -> Iterator[pa.RecordBatch]:
    with contents.open_stored(stored) as file:
        yield from storage.load_in_parts(file, kind)


def _as_csv(parts: Iterable[pa.RecordBatch]) -> Iterator[bytes]:
    for number, part in enumerate(parts):
        is_text = (pa.string(), pa.large_string())
        columns = [guard(column) if column.type in is_text else column for column in part.columns]
        text = io.BytesIO()
        csv.write_csv(
            pa.table(columns, part.schema.names), text, csv.WriteOptions(include_header=number == 0)
        )
        yield text.getvalue()
