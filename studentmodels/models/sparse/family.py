"""Best-LR and DAS3H, each as a description of its features."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from studentmodels.fitting.contract import Likelihood, Mask, Tables, Traits, Work
from studentmodels.fitting.design import Design
from studentmodels.fitting.online import Course, OnlineStudent
from studentmodels.models.logistic.family import training_logit
from studentmodels.models.sparse.features import INTERCEPT, Features, History, add_entries
from studentmodels.models.sparse.layout import lay_out
from studentmodels.models.sparse.newton import Batch, Point, Solution
from studentmodels.models.sparse.online import SparseStudent
from studentmodels.solver import WIDTH
from studentmodels.support.grouping import Integers

FIT_TOLERANCE, FOLD_TOLERANCE = 1e-3, 0.01

_HALFWAY_PASSES = 5
_NO_ERRORS = "The penalty draws these values towards 0, so they have no standard errors."


@dataclass(frozen=True)
class SparseLogistic:
    """logit p = intercept + the step's + Σ over the step's KCs of theirs + Σ slope · ln(1 + count)"""

    name: str
    traits: Traits
    features: Features
    slopes_in_words: str

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> list["SparseFit"]:
        """Eight fits at a time. Later batches start from the first fit."""
        entries, own = self.features.entries(data), len(self.features.own)
        layout, kcs = lay_out(data, entries), data.data.kcs
        passes = [0] * math.ceil(len(trainings) / WIDTH)

        def flat(logit: float) -> Point:
            coefficients = np.zeros((kcs, len(layout.columns)))
            coefficients[:, -1] = logit
            return Point(np.zeros(len(data.log.steps)), coefficients)

        def solve(batch: int, start: Point | None) -> list[Solution]:
            def tick() -> None:
                work.progress(sum(each / (each + _HALFWAY_PASSES) for each in passes) / len(passes))
                passes[batch] += 1

            masks = trainings[batch * WIDTH : (batch + 1) * WIDTH]
            logits = [training_logit(data, mask) for mask in masks]
            # With one outcome, an infinite intercept fits every row and leaves nothing to search for.
            starts = [start if start and math.isfinite(logit) else flat(logit) for logit in logits]
            tolerances = [FIT_TOLERANCE if mask.all() else FOLD_TOLERANCE for mask in masks]
            return Batch(layout, kcs, own, masks, tick).fit(starts, tolerances)

        first = solve(0, None)
        start = first[0].point if first[0].point.is_finite else None
        rest = work.pool.map(lambda batch: solve(batch, start), range(1, len(passes)))
        return [self._read(solution) for batch in (first, *rest) for solution in batch]

    def _read(self, solution: Solution) -> "SparseFit":
        (intercepts, coefficients), own = solution.point, len(self.features.own)
        steps = np.where(solution.trained_steps, intercepts, np.nan)
        kcs = np.where(solution.trained_kcs[:, None], coefficients[:, :own], np.nan)
        shared = coefficients[0, own:].copy()
        penalised = np.concatenate([steps, kcs.ravel(), shared[:-1]])
        penalised = penalised[~np.isnan(penalised)]
        penalty, value = float(np.square(penalised).sum()) / 2, 0.0 - solution.loss
        likelihood = Likelihood(value, len(penalised) + 1, value + penalty)
        return SparseFit(self, steps, kcs, shared, likelihood, solution.converged)

    def load(self, tables: Tables) -> "SparseFit":
        kcs = np.column_stack([tables["kcs"][name] for name in self.features.own]).astype(np.float64)
        steps = tables["steps"][INTERCEPT].astype(np.float64)
        overall = [tables["overall"][name] for name in self.features.shared]
        if any(len(each) != 1 for each in overall):
            raise ValueError("“overall” must have one row")
        shared = np.concatenate(overall).astype(np.float64)
        # Only the overall intercept can be infinite, and only a step or KC can be unknown.
        if np.isnan(shared).any() or any(np.isinf(each).any() for each in (kcs, steps, shared[:-1])):
            raise ValueError("a coefficient is missing or infinite")
        return SparseFit(self, steps, kcs, shared)


@dataclass(frozen=True, eq=False)
class SparseFit:
    """A step or KC with no training row has NaN, and predicts with the 0 that the penalty would give it."""

    model: SparseLogistic
    steps: NDArray[np.float64]
    kcs: NDArray[np.float64]
    shared: NDArray[np.float64]
    likelihood: Likelihood | None = None
    """A fit that was loaded has only its parameters."""
    converged: bool = True

    def predict(self, data: Design, rows: Integers, adapt: bool) -> NDArray[np.float64]:
        entries, (intercepts, coefficients) = self.model.features.entries(data), self._point()
        logits = intercepts.take(data.step.take(rows))
        add_entries(
            rows.astype(np.uint32), data.entry_starts, entries.kcs, entries.values, coefficients, logits
        )
        return expit(logits, out=logits)

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        return partial(SparseStudent, self.model.features, *self._point())

    def _point(self) -> Point:
        coefficients = np.hstack([np.nan_to_num(self.kcs), np.tile(self.shared, (len(self.kcs), 1))])
        return Point(np.nan_to_num(self.steps), np.ascontiguousarray(coefficients))

    def tables(self) -> Tables:
        features = self.model.features
        return {
            "kcs": dict(zip(features.own, self.kcs.T, strict=True)),
            "steps": {INTERCEPT: self.steps},
            "overall": dict(zip(features.shared, self.shared[:, None], strict=True)),
        }

    def examine(self, data: Design, thorough: bool = True) -> tuple[Tables, tuple[str, ...]]:
        """The tables with each value's status. A slope that no row informs is NaN, not the penalty's 0."""
        tables, entry_kcs = self.tables(), self.model.features.entries(data).kcs
        support, kcs = self.support(data), {}
        for name, values in tables["kcs"].items():
            informed = np.bincount(entry_kcs, support.get(name), len(values)) > 0
            kcs[name] = np.where(informed, values, np.nan)
            kcs[f"{name}_status"] = np.where(informed, "estimated", "not unique")
        overall = dict(tables["overall"])
        if np.isinf(logit := self.shared[-1]):
            status = "+infinite" if logit > 0 else "-infinite"
            overall |= {INTERCEPT: np.array([np.nan]), f"{INTERCEPT}_status": np.array([status])}
        return {**tables, "kcs": kcs, "overall": overall}, (_NO_ERRORS,)

    def support(self, data: Design) -> Mapping[str, NDArray[np.bool_]]:
        """For each slope, which KCs of which rows inform it, in the order of `data.kcs`' entries."""
        features = self.model.features
        values = features.entries(data).values
        return {name: values[:, place] > 0 for place, name in enumerate(features.own) if name != INTERCEPT}

    def describe(self) -> str:
        return (
            f"We fitted {self.model.traits.label}, a logistic regression with an overall intercept, an "
            "intercept for each step and each KC, and slopes on ln(1 + the student's earlier attempts) and "
            f"ln(1 + earlier successes), {self.model.slopes_in_words} The fit and its folds maximised the "
            "log-likelihood minus the penalty ½ Σ w² on every coefficient but the overall intercept, and the "
            "reported log-likelihood includes that penalty."
        )


BEST_LR = SparseLogistic(
    "best_lr",
    Traits(
        label="Best-LR",
        uses_outcomes=True,
        title="Logistic regression on counts of earlier answers",
        citation="The model follows Gervet, Koedinger, Schneider and Mitchell (2020).",
        cost=0.8,
    ),
    Features((History("kc"), History("step", "same_step_"), History("student", "all_steps_"))),
    "counted on each KC (a pair of slopes for each KC), on the same step (one pair) and on all steps "
    "(one pair).",
)
DAS3H = SparseLogistic(
    "das3h",
    Traits(
        label="DAS3H",
        uses_outcomes=True,
        columns=("time",),
        needs_times=True,
        title="Logistic regression on counts in windows of time",
        citation="The model follows Choffin et al. (2019), as Gervet et al. (2020) fit it.",
        cost=1.6,
    ),
    Features(
        (
            History("kc", "hour_", timedelta(hours=1)),
            History("kc", "day_", timedelta(days=1)),
            History("kc", "week_", timedelta(days=7)),
            History("kc", "month_", timedelta(days=30)),
            History("kc"),
        )
    ),
    "with a pair of slopes for each KC in each of the last hour, day, 7 days, 30 days and all time. A row "
    "without a time took that of the student's previous row.",
)
