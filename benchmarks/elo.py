"""The Elo kernel and the whole study, beside one pass of the hierarchical model in plain Python."""

from collections.abc import Iterator
from itertools import pairwise
from math import exp

import numpy as np

from benchmarks.harness import Bench, Timing, best_time, one_core
from studentmodels import Log, add_kc_models, elo_study, read_log
from studentmodels.elo.groupings import with_levels
from studentmodels.models.elo.answers import answers_of
from studentmodels.models.elo.passes import run_pass
from studentmodels.models.elo.skills import build_domain
from studentmodels.simulation import TRUE_MODEL, simulate_log

_REFERENCE = "one Python pass"


def run(bench: Bench) -> Iterator[Timing]:
    for path in bench.real("geography/answers.csv.gz"):
        log = add_kc_models(read_log(path), path.with_name("concepts.csv"))
        yield from _time_log(bench.label(path), log, ("level 1", "level 2"))
    for rows in (100_000, 1_000_000):
        log = simulate_log(students=rows // 100, steps=1000, kcs=50, rows=rows).log
        yield from _time_log(f"simulated: {rows:,} answers", log, ("Level (Unit)", TRUE_MODEL))


def _time_log(label: str, log: Log, levels: tuple[str, str]) -> Iterator[Timing]:
    answers = answers_of(log)
    domain = build_domain("hierarchical", log, answers, [with_levels(log).kc_model(name) for name in levels])
    skills, count = domain.paths.skills.tolist(), len(answers.rows)
    paths = [skills[start:end] for start, end in pairwise(domain.paths.starts.tolist())]
    stream = list(zip(paths, answers.stream.item.tolist(), answers.stream.correct.tolist(), strict=True))
    sizes, everything = (len(domain.student_of_skill), answers.items), np.arange(count)
    np.testing.assert_allclose(
        _python_pass(stream, *sizes), run_pass(answers, domain, everything, count).predicted[:, 0]
    )
    with one_core():
        python = best_time(lambda: _python_pass(stream, *sizes))
        ours = best_time(lambda: run_pass(answers, domain, everything, count))
    yield Timing("hierarchical Elo, one pass", "Python", label, ours, _REFERENCE, python)
    variants = len(elo_study(log).rows)
    yield Timing(
        f"Elo study, {variants} variants",
        "Python",
        label,
        best_time(lambda: elo_study(log)),
        _REFERENCE,
        python,
    )


def _python_pass(stream: list[tuple[list[int], int, int]], skills: int, items: int) -> list[float]:
    offsets, difficulties, predicted = [0.0] * skills, [0.0] * items, []
    offset_updates, item_updates = [0] * skills, [0] * items
    for path, item, correct in stream:
        total = above = -difficulties[item]
        for node in path:
            offset = offsets[node]
            total += offset
            offset += (correct - 1 / (1 + exp(-above - offset))) / (1 + 0.1 * offset_updates[node])
            offsets[node] = offset
            offset_updates[node] += 1
            above += offset
        chance = 1 / (1 + exp(-total))
        difficulties[item] -= (correct - chance) / (1 + 0.1 * item_updates[item])
        item_updates[item] += 1
        predicted.append(chance)
    return predicted
