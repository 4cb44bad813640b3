"""Rasch, AFM with step effects and iAFM, each as a choice of terms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from studentmodels.fitting.contract import Likelihood, Mask, Tables, Traits, Work
from studentmodels.fitting.design import Design, rows_by_kc
from studentmodels.models.logistic.family import FOLD_KC_RIDGE, training_logit
from studentmodels.models.mixed.fitter import Fitter
from studentmodels.models.mixed.laplace import Estimate
from studentmodels.models.mixed.predicting import chances
from studentmodels.models.mixed.regression import Floats, Term
from studentmodels.models.mixed.tables import tables_of
from studentmodels.models.mixed.terms import kc_term, overall_term, practice_unit, step_term, student_term
from studentmodels.support.grouping import Integers

MOST_ROWS_REESTIMATED = 10_000
"""Folds of a larger log keep the full fit's variances, which a tenth of its rows hardly moves."""

_WHOLE_SHARE = 0.3  # Of the progress, when there are folds.
_TYPICAL_STEPS = 30
_MOST_FROM_PENALTY = 0.05  # A coefficient that owes more of its precision to the penalty is undetermined.

_Columns = dict[str, dict[str, Floats]]


@dataclass(frozen=True)
class Mixed:
    name: str
    traits: Traits
    terms: Callable[[Design], list[Term]]
    """The students, the other random term, and the fixed one."""
    definition: str

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> list["MixedFit"]:
        progress = _Progress(work, len(trainings))
        fitter = Fitter(self.terms(data), data.correct, progress.step)
        every_row, has_whole = np.ones(len(data), np.bool_), bool(trainings[0].all())
        keeps_variances = len(data) > MOST_ROWS_REESTIMATED
        whole = fitter.estimate(every_row) if has_whole or keeps_variances else None

        def fit_fold(place: int) -> MixedFit:
            training = trainings[place]
            if whole and keeps_variances:
                prior, mode = whole.prior, fitter.refit(whole, training)
                converged = mode.converged
            else:
                prior, mode, *_, converged = fitter.estimate(training)
            progress.folds += 1
            tables = tables_of(data, training, prior, mode.effects)
            return MixedFit(self, self._completed(tables, data, training), converged)

        fits = [self._full_fit(data, fitter, whole)] if whole and has_whole else []
        return fits + list(work.pool.map(fit_fold, range(len(fits), len(trainings))))

    def load(self, tables: Tables) -> "MixedFit":
        return MixedFit(self, tables)

    def _full_fit(self, data: Design, fitter: Fitter, whole: Estimate) -> "MixedFit":
        every_row, regression, effects = np.ones(len(data), np.bool_), fitter.regression, whole.mode.effects
        tables = self._completed(tables_of(data, every_row, whole.prior, effects), data, every_row)
        fixed, value = slice(regression.random_size, None), fitter.log_likelihood(whole)
        parameters = len(fitter.overall) + sum(t.width * (t.width + 1) // 2 for t in regression.random)
        if not fitter.overall:
            tables["kcs"] |= _kc_errors(data, fitter.fixed_variances(whole))
            parameters += 2 * int(np.count_nonzero(rows_by_kc(data.data)))
        penalty = float(effects[fixed] @ whole.prior.pull(effects)[fixed]) / 2
        return MixedFit(self, tables, whole.converged, Likelihood(value, parameters, value + penalty))

    def _completed(self, tables: _Columns, data: Design, training: Mask) -> _Columns:
        """With the columns that only the full fit fills, and what a model without an intercept needs."""
        if "intercept" not in tables["overall"]:
            tables["overall"]["logit"] = np.array([training_logit(data, training)])
            tables["kcs"] |= dict.fromkeys(("intercept_se", "slope_se"), np.full(data.data.kcs, np.nan))
        return tables


@dataclass
class _Progress:
    work: Work
    fits: int
    steps: int = 0
    folds: int = 0

    def step(self) -> None:
        self.steps += 1
        share = _WHOLE_SHARE if self.fits > 1 else 1
        whole = self.steps / (self.steps + _TYPICAL_STEPS)
        self.work.progress(share * whole + (1 - share) * self.folds / self.fits)


def _kc_errors(data: Design, variances: Floats) -> dict[str, Floats]:
    """NaN where the penalty, and not the data, holds a coefficient in place."""
    variances = variances.reshape(-1, 2) / [1, practice_unit(data) ** 2]
    successes = rows_by_kc(data.data, data.correct == 1)
    variances[(successes == 0) | (successes == rows_by_kc(data.data))] = np.nan
    variances[variances * FOLD_KC_RIDGE > _MOST_FROM_PENALTY] = np.nan
    return dict(zip(("intercept_se", "slope_se"), np.sqrt(variances).T, strict=True))


@dataclass(frozen=True, eq=False)
class MixedFit:
    model: Mixed
    parameters: Tables
    converged: bool = True
    likelihood: Likelihood | None = None
    """Of a full fit that was not loaded."""

    def predict(self, data: Design, rows: Integers, adapt: bool) -> Floats:
        return chances(self.parameters, data, rows, adapt)

    def tables(self) -> Tables:
        return self.parameters

    def support(self, data: Design) -> Mapping[str, Mask]:
        """Which KCs of which rows inform the slopes, in the order of `data.kcs`' entries."""
        return {"slope": data.data.counts > 0} if "kcs" in self.parameters else {}

    def describe(self) -> str:
        return (
            f"{self.model.definition} The variances maximised Laplace's approximation to the marginal "
            "likelihood, which is the reported log-likelihood. Folds estimated them afresh on a dataset of "
            f"up to {MOST_ROWS_REESTIMATED:,} observations, and kept the full fit's on a larger one. A "
            "held-out student's effects were 0, except in next-answer prediction, where they started at 0 "
            "with the estimated variance and were updated after each answer."
        )


RASCH = Mixed(
    "rasch",
    Traits(label="Rasch", kcs="unused", likelihood="marginal", cost=4),
    lambda data: [student_term(data, slopes=False), step_term(data), overall_term(data, slopes=False)],
    "We fitted the Rasch model, a logistic regression with an intercept and normally distributed effects of "
    "students and of steps. It uses no KCs.",
)
AFM_STEPS = Mixed(
    "afm_steps",
    Traits(
        label="AFM + steps", title="Additive Factors Model with step effects", likelihood="marginal", cost=8
    ),
    lambda data: [student_term(data, slopes=False), step_term(data), kc_term(data, random=False)],
    "We fitted the Additive Factors Model with step effects, a logistic regression with normally distributed "
    "effects of students and of steps and, for each KC, an intercept and a slope of either sign on the "
    f"student's number of earlier opportunities. Every fit had a penalty of {FOLD_KC_RIDGE:g} · ½ times the "
    "sum of the squared KC coefficients, whose standard errors used restricted (REML) variances.",
)
IAFM = Mixed(
    "iafm",
    Traits(label="iAFM", title="Individualized Additive Factors Model", likelihood="marginal", cost=8),
    lambda data: [
        student_term(data, slopes=True),
        kc_term(data, random=True),
        overall_term(data, slopes=True),
    ],
    "We fitted the individualized Additive Factors Model (iAFM), a logistic regression with an overall "
    "intercept and slope on the number of earlier opportunities, and with bivariate normal departures from "
    "both for each student and each KC. The overall and student slopes multiplied the mean count of the "
    "step's KCs.",
)
