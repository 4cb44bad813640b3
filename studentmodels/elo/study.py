"""Řihák and Pelánek's comparison of Elo variants: accuracy, impact on the parameters, and stability."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.kc_model import KCModel
from studentmodels.data.log import Log
from studentmodels.elo import effects, findings
from studentmodels.elo.beside_afm import CAVEAT, afm_scores
from studentmodels.elo.distributions import answers_per_student, runs_of_skips, time_chart
from studentmodels.elo.groupings import is_found, skill_tree, with_levels
from studentmodels.elo.guessing import guessing_floors
from studentmodels.elo.intervals import Interval, over_runs
from studentmodels.elo.listing import order_rows
from studentmodels.elo.protocols import METRICS, RUNS, Run, score_run, training_rates
from studentmodels.elo.settings import EloSettings, supported_variants, with_defaults
from studentmodels.elo.speed import speed_study
from studentmodels.elo.stability import REPEATS, sample_sizes, stability
from studentmodels.elo.tables import difficulties_table, skills_table
from studentmodels.errors import InputError
from studentmodels.fitting.design import build_design
from studentmodels.fitting.metrics import spearman_matrix
from studentmodels.fitting.schemes import random_splits
from studentmodels.models.elo.answers import Answers, answers_of, report
from studentmodels.models.elo.passes import Pass, run_pass
from studentmodels.models.elo.skills import Domain, build_domain
from studentmodels.models.elo.tuning import Grid
from studentmodels.models.elo.variants import PLAINEST, Variant, codes_of
from studentmodels.ranking.leaderboard import Row
from studentmodels.support.grouping import Integers, count_distinct
from studentmodels.support.progress import Progress, ignore_progress
from studentmodels.support.threads import thread_pool, usable_cores


@dataclass(frozen=True, eq=False, repr=False)
class EloStudy:
    summary: dict[str, Any]
    """Plain values that JSON can hold. `elo_study` lists its keys."""
    difficulties: pa.Table
    """`hierarchy`, `problem`, `step`, `answers`, `students`, `kcs`, and a column for each variant."""
    skills: pa.Table
    """`student`, `domain`, `skill`, `answers`, and a column for each time model and skip handling."""

    @property
    def rows(self) -> list[Row]:
        return self.summary["rows"]


@dataclass(frozen=True, eq=False)
class _DomainResults:
    domain: Domain
    whole: Pass
    runs: list[Run]
    stabilities: NDArray[np.float64]
    """By repeat, size and variant."""
    optimistic: bool
    """Whether it uses a KC model that a search found."""
    codes: list[int]

    def place(self, variant: Variant) -> int:
        """The variant's index along the last axis of every array here."""
        return self.codes.index(variant.code)


def elo_study(
    log: Log,
    settings: EloSettings | None = None,
    *,
    aics: Mapping[str, float] | None = None,
    threads: int | None = None,
    progress: Progress = ignore_progress,
) -> EloStudy:
    """Runs every variant that the log supports. Known `aics` spare fitting models to choose concepts."""
    settings = settings or EloSettings()
    answers = answers_of(log, settings.fast_seconds, guesses=guessing_floors(log, settings.answer_options))
    counts, is_split = report(answers), settings.protocol == "split"
    if is_split and counts["students"] < 2:
        raise InputError("The split protocol needs at least two students. Use the online protocol.")
    settings, log = with_defaults(settings, log, answers, aics), with_levels(log)
    variants, left_out = supported_variants(settings, answers)
    concepts = [log.kc_model(settings.concepts)] if settings.concepts else []
    levels = [log.kc_model(name) for name in settings.levels or ()]
    design = build_design(log, log.kc_model(str(settings.afm_model))) if is_split else None
    shared = (
        np.isin(answers.rows, design.rows, kind="table") if design else np.ones(len(answers.rows), np.bool_)
    )
    everyone = np.ones(answers.students, np.bool_)
    splits = random_splits(log, settings.seed, RUNS) if is_split else [everyone]
    sizes, names = sample_sizes(answers), list(dict.fromkeys(variant.domain for variant in variants))
    started: list[None] = []

    def report_progress(_: float = 0) -> None:
        progress(0.99 * len(started) / len(names) / (len(splits) + REPEATS))

    def counted(work: Callable[[Any], Any], argument: Any) -> Any:
        started.append(None)
        report_progress()
        return work(argument)

    grid, groupings = (
        Grid.holding(settings.alpha, settings.beta),
        {"concept": concepts, "hierarchical": levels},
    )
    codes = codes_of(variants)

    def run_split(domain: Domain, held: NDArray[np.bool_]) -> Run:
        rates = training_rates(answers, domain, held, grid, codes, settings.seed)
        return score_run(answers, domain, held, rates, shared, codes)

    results = {}
    with thread_pool(threads or usable_cores()) as pool:
        afm = design and pool.submit(afm_scores, design, answers, splits, report_progress)
        for name in names:
            models = groupings.get(name, [])
            domain = build_domain(name, log, answers, models)
            runs = pool.map(partial(counted, partial(run_split, domain)), splits)
            rates = training_rates(answers, domain, ~everyone, grid, codes, settings.seed)
            repeats = pool.map(
                partial(counted, partial(stability, answers, domain, rates, codes, sizes, settings.seed)),
                range(REPEATS),
            )
            whole = run_pass(answers, domain, np.arange(len(answers.rows)), rates=rates, variants=codes)
            optimistic = any(model.found_by_search for model in models)
            results[name] = _DomainResults(
                domain, whole, list(runs), np.array(list(repeats)), optimistic, codes
            )
        plain = results[PLAINEST["domain"]]
        speed = speed_study(
            answers, splits, grid, settings.seed, plain.domain, plain.whole, pool, report_progress
        )

    summary = {
        "settings": asdict(settings) | {"levels": list(settings.levels or ()), "runs": len(splits)},
        "report": counts,
        "left_out": left_out,
        "tree": skill_tree(log, levels, answers.rows) if levels else None,
        "times": time_chart(answers),
        "answers_per_student": answers_per_student(answers),
        "runs_of_skips": runs_of_skips(answers),
        "speed": speed,
        "beside_afm": afm
        and _beside_afm(
            log.kc_model(str(settings.afm_model)),
            afm.result(),
            answers.stream.student[shared],
            variants,
            results,
        ),
        **_comparisons(answers, variants, results, sizes, grid),
    }
    summary["findings"] += _optimism(settings, log, results)
    passes = {name: (each.domain, each.whole) for name, each in results.items()}
    tables = (
        difficulties_table(log, answers.rows, variants, passes, [*concepts, *levels]),
        skills_table(log, variants, passes),
    )
    progress(1.0)
    return EloStudy(summary, *tables)


def _comparisons(
    answers: Answers,
    variants: Sequence[Variant],
    results: Mapping[str, _DomainResults],
    sizes: list[int],
    grid: Grid,
) -> dict[str, Any]:
    scores = {
        each: np.array([run.scores[:, results[each.domain].place(each)] for run in results[each.domain].runs])
        for each in variants
    }
    aucs = {each: by_run[:, METRICS.index("auc")] for each, by_run in scores.items()}
    stabilities = {
        each: results[each.domain].stabilities[:, :, results[each.domain].place(each)] for each in variants
    }
    overlaps = [size / (len(answers.rows) - size) for size in sizes]
    earned = {each: runs for each, runs in aucs.items() if not results[each.domain].optimistic}
    best, lead = effects.best_variant(earned), effects.over_baseline(earned)
    found = effects.effects(earned, stabilities, float(np.mean(overlaps or [0])))
    rows = []
    for each in variants:
        gap = over_runs(aucs[each] - aucs[best or each]) if each in earned else Interval(None)
        rows.append(
            each.as_row()
            | _metrics(scores[each])
            | gap.as_row("auc_gap")
            | {"told_apart": None if gap.low is None else bool(gap.sign)}
            | _rates(each, results, grid)
            | {"baseline": each.is_baseline, "optimistic": each not in earned}
        )
    said = findings.sentences(earned, found, sizes, stabilities, count_distinct(answers.stream.student))
    said += findings.bounds_reached([Variant.of(row) for row in order_rows(rows) if row["runs_at_bound"]])
    seen = results[variants[0].domain].whole.item_answers > 0
    correlations = spearman_matrix(
        np.array(
            [
                results[each.domain].whole.difficulties[seen, results[each.domain].place(each)]
                for each in variants
            ]
        )
    )
    spearman = [[None if math.isnan(value) else value for value in row] for row in correlations.tolist()]
    return {
        "rows": order_rows(rows),
        "impact": {"variants": [each.as_row() for each in variants], "spearman": spearman},
        "stability": [
            each.as_row()
            | {"answers": size}
            | _within_one(over_runs(by_repeat, overlap=overlap).as_row("correlation"))
            for each in variants
            for size, overlap, by_repeat in zip(sizes, overlaps, stabilities[each].T, strict=True)
            if not np.isnan(by_repeat).all()
        ],
        "baseline": lead and lead.as_row(),
        "effects": [effect.as_row() for effect in found],
        "findings": said,
    }


def _optimism(settings: EloSettings, log: Log, results: Mapping[str, _DomainResults]) -> list[str]:
    afm_models = [str(settings.afm_model)] if settings.protocol == "split" else []
    used = dict.fromkeys([settings.concepts, *(settings.levels or ()), *afm_models])
    affected = [f"the {name} model" for name, each in results.items() if each.optimistic]
    affected += ["AFM" for name in afm_models if is_found(log, name)]
    return findings.optimism([name for name in used if name and is_found(log, name)], affected)


def _metrics(by_run: NDArray[np.float64], wanted: Sequence[str] = METRICS) -> Row:
    intervals = (over_runs(by_run[:, METRICS.index(metric)]).as_row(metric) for metric in wanted)
    return {field: value for interval in intervals for field, value in interval.items()}


def _within_one(values: Mapping[str, float | None]) -> Row:
    return {field: value and min(max(value, -1.0), 1.0) for field, value in values.items()}


def _rates(variant: Variant, results: Mapping[str, _DomainResults], grid: Grid) -> Row:
    """With tuning, the pair that most runs chose."""
    if variant.is_baseline:
        return {"alpha": None, "beta": None, "runs_at_bound": None}
    pairs = [
        tuple(run.rates[:, results[variant.domain].place(variant)].tolist())
        for run in results[variant.domain].runs
    ]
    alpha, beta = max(pairs, key=pairs.count)
    return {"alpha": alpha, "beta": beta, "runs_at_bound": sum(grid.is_bound(*pair) for pair in pairs)}


def _beside_afm(
    model: KCModel,
    afm: NDArray[np.float64],
    students: Integers,
    variants: Sequence[Variant],
    results: Mapping[str, _DomainResults],
) -> dict[str, Any]:
    """`students` has the student of each answer that AFM covers."""
    rows = [
        {"name": f"AFM, {model.name}", "variant": None, "optimistic": model.found_by_search}
        | _metrics(afm, ("rmse", "auc"))
    ]
    for each in variants:
        if each.time == "none":
            by_run = np.array(
                [
                    run.scores_on_shared[:, results[each.domain].place(each)]
                    for run in results[each.domain].runs
                ]
            )
            rows.append(
                {"name": each.in_words.replace(", no time", ""), "variant": each.name}
                | {"optimistic": results[each.domain].optimistic}
                | _metrics(by_run, ("rmse", "auc"))
            )
    counts = {"answers": len(students), "students": count_distinct(students)}
    return {"model": model.name, **counts, "caveat": CAVEAT, "rows": rows}
