"""Řihák and Pelánek's comparison of Elo variants: accuracy, impact on the parameters, and stability."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from studentmodels.data.log import Log
from studentmodels.elo import findings
from studentmodels.elo.answers import Answers, answers_of, report, time_chart
from studentmodels.elo.beside_afm import CAVEAT, afm_scores
from studentmodels.elo.groupings import skill_tree, with_levels
from studentmodels.elo.intervals import over_runs
from studentmodels.elo.listing import order_rows
from studentmodels.elo.passes import USUAL_RATES, Pass, run_pass
from studentmodels.elo.protocols import METRICS, RUNS, Run, held_out_students, score_run, tuned_rates
from studentmodels.elo.settings import EloSettings, supported_variants, with_defaults
from studentmodels.elo.skills import Domain, build_domain
from studentmodels.elo.stability import REPEATS, sample_sizes, stability
from studentmodels.elo.tables import difficulties_table, skills_table
from studentmodels.elo.variants import Variant
from studentmodels.errors import InputError
from studentmodels.fitting.design import build_design
from studentmodels.fitting.metrics import spearman_matrix
from studentmodels.ranking.leaderboard import Row
from studentmodels.support.grouping import count_distinct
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
    """By repeat, size and lane."""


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
    answers = answers_of(log, settings.fast_seconds)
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
    splits = (
        [held_out_students(answers, settings.seed, run) for run in range(RUNS)] if is_split else [everyone]
    )
    sizes, names = sample_sizes(answers), list(dict.fromkeys(variant.domain for variant in variants))
    started: list[None] = []

    def report_progress(_: float = 0) -> None:
        progress(0.99 * len(started) / len(names) / (len(splits) + REPEATS))

    def counted(work: Callable[[Any], Any], argument: Any) -> Any:
        started.append(None)
        report_progress()
        return work(argument)

    results = {}
    with thread_pool(threads or usable_cores()) as pool:
        afm = design and pool.submit(afm_scores, log, design, answers, splits, report_progress)
        for name in names:
            domain = build_domain(
                name, log, answers, {"concept": concepts, "hierarchical": levels}.get(name, ())
            )
            runs = pool.map(
                partial(counted, partial(score_run, answers, domain, shared=shared, tune=settings.tune)),
                splits,
            )
            every_answer = np.arange(len(answers.rows))
            rates = tuned_rates(answers, domain, every_answer) if settings.tune else USUAL_RATES
            repeats = pool.map(
                partial(counted, partial(stability, answers, domain, rates, sizes, settings.seed)),
                range(REPEATS),
            )
            whole = run_pass(answers, domain, every_answer, rates=rates)
            results[name] = _DomainResults(domain, whole, list(runs), np.array(list(repeats)))

    summary = {
        "settings": asdict(settings) | {"levels": list(settings.levels or ()), "runs": len(splits)},
        "report": counts,
        "left_out": left_out,
        "tree": skill_tree(log, levels, answers.rows) if levels else None,
        "times": time_chart(answers),
        "beside_afm": afm
        and _beside_afm(str(settings.afm_model), afm.result(), int(shared.sum()), variants, results),
        **_comparisons(answers, variants, results, sizes),
    }
    passes = {name: (each.domain, each.whole) for name, each in results.items()}
    tables = (
        difficulties_table(log, answers.rows, variants, passes, [*concepts, *levels]),
        skills_table(log, variants, passes),
    )
    progress(1.0)
    return EloStudy(summary, *tables)


def _comparisons(
    answers: Answers, variants: Sequence[Variant], results: Mapping[str, _DomainResults], sizes: list[int]
) -> dict[str, Any]:
    scores = {
        each: np.array([run.scores[:, each.lane] for run in results[each.domain].runs]) for each in variants
    }
    aucs = {each: by_run[:, METRICS.index("auc")] for each, by_run in scores.items()}
    stabilities = {each: results[each.domain].stabilities[:, :, each.lane] for each in variants}
    overlaps = [size / (len(answers.rows) - size) for size in sizes]
    best, effects = (
        findings.best_variant(aucs),
        findings.effects(aucs, stabilities, float(np.mean(overlaps or [0]))),
    )
    rows = []
    for each in variants:
        gap = over_runs(aucs[each] - aucs[best or each])
        told_apart = {"told_apart": None if gap.low is None else bool(gap.sign)}
        rows.append(
            each.as_row()
            | _metrics(scores[each])
            | gap.as_row("auc_gap")
            | told_apart
            | _rates(each, results)
        )
    seen = results[variants[0].domain].whole.item_answers > 0
    correlations = spearman_matrix(
        np.array([results[each.domain].whole.difficulties[seen, each.lane] for each in variants])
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
        "effects": [effect.as_row() for effect in effects],
        "findings": findings.sentences(
            aucs, effects, sizes, stabilities, count_distinct(answers.stream.student)
        ),
    }


def _metrics(by_run: NDArray[np.float64], wanted: Sequence[str] = METRICS) -> Row:
    intervals = (over_runs(by_run[:, METRICS.index(metric)]).as_row(metric) for metric in wanted)
    return {field: value for interval in intervals for field, value in interval.items()}


def _within_one(values: Mapping[str, float | None]) -> Row:
    return {field: value and min(max(value, -1.0), 1.0) for field, value in values.items()}


def _rates(variant: Variant, results: Mapping[str, _DomainResults]) -> Row:
    """With tuning, the pair that most runs chose."""
    pairs = [tuple(run.rates[:, variant.lane].tolist()) for run in results[variant.domain].runs]
    alpha, beta = (None, None) if variant.domain == "item_average" else max(pairs, key=pairs.count)
    return {"alpha": alpha, "beta": beta}


def _beside_afm(
    model: str,
    afm: NDArray[np.float64],
    answers: int,
    variants: Sequence[Variant],
    results: Mapping[str, _DomainResults],
) -> dict[str, Any]:
    rows = [{"name": f"AFM, {model}", "variant": None} | _metrics(afm, ("rmse", "auc"))]
    for each in variants:
        if each.time == "none":
            by_run = np.array([run.scores_on_shared[:, each.lane] for run in results[each.domain].runs])
            rows.append(
                {"name": each.in_words.replace(", no time", ""), "variant": each.name}
                | _metrics(by_run, ("rmse", "auc"))
            )
    return {"model": model, "answers": answers, "caveat": CAVEAT, "rows": rows}
