"""BKT's fit with its 10 folds, on one core, beside the baseline's fit of AFM with 40."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.baseline import fit_with_folds
from benchmarks.harness import Bench, Timing, best_time, one_core
from studentmodels import Log, evaluate, read_log
from studentmodels.models.bkt.model import BKT, BKT_FORGETTING, KnowledgeTracing

_KC_MODEL = "Skills"


def run(bench: Bench) -> Iterator[Timing]:
    for path in bench.real("statics.txt.gz", "assistments09.txt.gz"):
        log, theirs = read_log(path), None
        with one_core():
            ours = {model: best_time(partial(_evaluate, log, model)) for model in (BKT, BKT_FORGETTING)}
            if bench.baseline:
                steps = bench.baseline.read_steps(path, _KC_MODEL)
                theirs = best_time(partial(fit_with_folds, bench.baseline, steps))
        for model, seconds in ours.items():
            feature = f"{model.traits.label}, fit and 10 folds"
            yield Timing(feature, "Python", bench.label(path), seconds, "AFM baseline", theirs)


def _evaluate(log: Log, model: KnowledgeTracing) -> None:
    # A copy of the log has no folds yet, so dealing them is timed too.
    evaluate(replace(log), _KC_MODEL, statistical_model=model, schemes=["next_answer"], threads=1)
