"""Grouping texts, proposing KC models from them, and suggesting KCs for new steps."""

import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pandas as pd

from benchmarks.harness import Bench, Timing, best_time, first_time, peak_bytes
from studentmodels import group_texts, propose_kc_models, read_log, suggest_kcs
from studentmodels.data.kc_sets import model_from_lists
from studentmodels.data.texts import with_texts
from studentmodels.reading.text_cells.markup import plain_text
from studentmodels.simulation import simulate_log
from studentmodels.simulation.question_bank import word_bank

_SIZES = ((630, 99), (100_000, 1_000))
"""Texts and groups."""


def run(bench: Bench) -> Iterator[Timing]:
    for path in bench.real("elearning/questions.csv"):
        yield _in_a_new_process(bench.label(path), pd.read_csv(path)["text"].tolist(), 99)
    for size, groups in _SIZES:
        yield _in_a_new_process("simulated", word_bank(size, groups)[0], groups)
    for path in bench.real("geometry/transactions.txt.gz", "kddcup-sample.txt.gz"):
        seconds = best_time(partial(propose_kc_models, read_log(path)))
        yield Timing("propose KC models", "Python", bench.label(path), seconds)
    yield _suggest_for_new_steps(*_SIZES[-1])
    few, many = (best_time(partial(_read_broken_markup, repeats)) for repeats in (5_000, 50_000))
    yield Timing("read broken HTML", "Python", "simulated: 50,000 unclosed marks", many, "5,000", few)


def _read_broken_markup(repeats: int) -> None:
    for part in ("<", "<!--", '<a x="', "<a b ", "&", "</"):
        plain_text(part * repeats)


def _suggest_for_new_steps(steps: int, kcs: int) -> Timing:
    texts, truth = word_bank(steps, kcs)
    log = with_texts(simulate_log(students=100, steps=steps, rows=6 * steps).log, texts)
    model = model_from_lists("Partial", [[str(kc)] if step % 10 else [] for step, kc in enumerate(truth)])
    seconds = first_time(partial(suggest_kcs, log, model))
    return Timing("suggest KCs", "Python", f"simulated: {steps:,} steps, a tenth of them new", seconds)


def _in_a_new_process(source: str, texts: list[str], groups: int) -> Timing:
    """So that the time includes what a first call imports, and the memory is this work's alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        seconds, peak = child.submit(_group, texts, groups).result()
    label = f"{source}: {len(texts):,} texts, {groups:,} groups"
    return Timing("group texts", "Python", label, seconds, peak_bytes=peak)


def _group(texts: list[str], groups: int) -> tuple[float, int | None]:
    return first_time(partial(group_texts, texts, groups)), peak_bytes(os.getpid())
