"""Best-LR and DAS3H beside scikit-learn, on one core."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression

from benchmarks.harness import Bench, Timing, best_time, first_time, one_core
from studentmodels import evaluate, read_log
from studentmodels.fitting.design import Design, build_design
from studentmodels.fitting.schemes import NEXT_ANSWER, Trainings
from studentmodels.models.sparse.family import BEST_LR, DAS3H
from studentmodels.models.sparse.features import Features
from studentmodels.simulation import TRUE_MODEL, simulate_log

_REAL = (
    ("statics.txt.gz", "Skills", BEST_LR),
    ("assistments09.txt.gz", "Skills", BEST_LR),
    ("kddcup-sample.txt.gz", "Default", DAS3H),
)
# At its default of 1e-4, scikit-learn stops short of the optimum.
_TOLERANCE = 1e-6


def run(bench: Bench) -> Iterator[Timing]:
    cases = [
        (bench.label(path), read_log(path), model, kind)
        for name, model, kind in _REAL
        for path in bench.real(name)
    ]
    simulated = simulate_log(students=200, steps=500, kcs=40, kcs_per_step=(1, 3), rows=20_000).log
    cases += [("simulated: 1-3 KCs a step", simulated, TRUE_MODEL, kind) for kind in (BEST_LR, DAS3H)]
    for label, log, model, kind in cases:
        design = build_design(log, log.kc_model(model))
        ours = partial(evaluate, log, model, statistical_model=kind, schemes=[NEXT_ANSWER.name], threads=1)
        theirs = partial(_scikit_learn, design, _matrix(design, kind.features))
        ours()  # Compiles the kernels.
        with one_core():
            seconds, reference = best_time(ours), first_time(theirs)
        feature = f"{kind.traits.label} fit and 10 folds"
        yield Timing(feature, "Python", label, seconds, "scikit-learn's newton-cg", reference)


def _matrix(design: Design, features: Features) -> csr_array:
    """Made outside scikit-learn's time, although ours includes counting the features."""
    (rows, kcs, values), own, size = features.entries(design), len(features.own), len(design)
    columns = np.hstack(
        [
            kcs[:, None] * own + np.arange(own),
            np.tile(design.data.kcs * own + np.arange(len(features.shared) - 1), (len(rows), 1)),
        ]
    )
    counts = csr_array((values[:, :-1].ravel(), (np.repeat(rows, columns.shape[1]), columns.ravel())))
    counts.eliminate_zeros()
    steps = csr_array((np.ones(size), (np.arange(size), design.step)))
    return hstack([steps, counts], format="csr")


def _scikit_learn(design: Design, matrix: csr_array) -> None:
    hold_out = NEXT_ANSWER.hold_out(design, 0)
    regression = LogisticRegression(solver="newton-cg", warm_start=True, tol=_TOLERANCE)
    for training in Trainings(design, [(hold_out, fold) for fold in hold_out.folds]):
        regression.fit(matrix[training], design.correct[training])
