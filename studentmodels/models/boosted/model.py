"""The student model `boosted`."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Exhibit, Mask, Table, Tables, Traits, Work
from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Course, OnlineStudent
from studentmodels.models.boosted.importance import (
    NO_IMPORTANCES,
    aspect_names,
    importance_exhibits,
    measure_importances,
)
from studentmodels.models.boosted.inputs import COLUMNS, inputs_of
from studentmodels.models.boosted.online import BoostedStudent, Shared
from studentmodels.models.boosted.predictor import INNER_FOLDS, MOST_TREE_ROWS, Predictor, train
from studentmodels.models.boosted.storing import from_tables, to_tables
from studentmodels.models.boosted.trees import thread_pools
from studentmodels.support.grouping import Integers

_BYTES_AT_ONCE = 2_400_000_000  # For the fits that run side by side.
_BYTES_A_ROW, _BYTES_A_TREE_ROW = 150, 2500


@dataclass(frozen=True, eq=False)
class BoostedFit:
    predictor: Predictor
    importances: Table

    def predict(self, data: Design, rows: Integers, adapt: bool) -> NDArray[np.float64]:
        """All that it knows of a student is their earlier rows, so it always adapts."""
        return self.predictor.chances(inputs_of(data), rows)

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        return partial(BoostedStudent, Shared(self.predictor, course))

    def for_new_students(self) -> "BoostedFit":
        return BoostedFit(self.predictor.for_new_students(), NO_IMPORTANCES)

    def tables(self) -> Tables:
        return {**to_tables(self.predictor), "importances": self.importances}

    def row_names(self, data: Design) -> Tables:
        return {"importances": {"features": np.array(aspect_names(self.importances), np.str_)}}

    def exhibits(self, data: Design) -> list[Exhibit]:
        return importance_exhibits(self.importances)

    def describe(self) -> str:
        return (
            "We predicted each answer with gradient-boosted trees (scikit-learn's "
            "HistGradientBoostingClassifier), stacked on and averaged with a ridge logistic regression. The "
            "features were the step's difficulty and summaries of the student's earlier answers: overall, on "
            "the step, on related steps and, where the log had them, by KC and level of the hierarchy, with "
            "their times, durations and hints. Every statistic of a step in a training row came from other "
            f"students, by {INNER_FOLDS} inner folds. The trees' size followed from the number of training "
            f"rows, of which they used at most {MOST_TREE_ROWS:,}, and nothing was tuned on this dataset."
        )


@dataclass(frozen=True)
class Boosted:
    name: str = "boosted"
    traits: Traits = Traits(  # noqa: RUF009
        label="Boosted trees",
        title="Gradient-boosted trees on a student's history",
        kcs="optional",
        uses_outcomes=True,
        columns=COLUMNS,
        citation="Gradient boosting is due to Friedman (2001), and scikit-learn to Pedregosa et al. (2011).",
        cost=170,
    )

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> list[BoostedFit]:
        inputs, has_full_fit = inputs_of(data), bool(trainings[0].all())
        size = _BYTES_A_ROW * len(data) + _BYTES_A_TREE_ROW * min(len(data), MOST_TREE_ROWS)
        memory = threading.Semaphore(max(_BYTES_AT_ONCE // size, 1))
        shares = [0.0] * (len(trainings) + has_full_fit)

        def report(job: int, share: float) -> None:
            shares[job] = share
            work.progress(sum(shares) / len(shares))

        def fit(job: int) -> BoostedFit:
            training, importances = trainings[job], NO_IMPORTANCES
            with memory:
                report(job, 0.0)
                predictor = train(inputs, training, partial(report, job)).predictor
                if job == 0 and has_full_fit:
                    importances = measure_importances(inputs, partial(report, -1))
                elif not np.isin(data.student[~training], data.student[training], kind="table").any():
                    # It will predict only new students, so the inner folds' norms would only fill its file.
                    predictor = predictor.for_new_students()
            report(job, 1.0)
            return BoostedFit(predictor, importances)

        # BLAS sums in another order on more threads.
        with thread_pools().select(user_api="blas").limit(limits=1):
            return list(work.pool.map(fit, range(len(trainings))))

    def load(self, tables: Tables) -> BoostedFit:
        return BoostedFit(from_tables(tables), tables["importances"])


BOOSTED = Boosted()
