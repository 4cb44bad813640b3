"""Rasch, AFM with step effects and iAFM, each as a choice of terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from studentmodels.fitting.contract import Likelihood, Mask, Tables, Traits, Work
from studentmodels.fitting.design import Design, rows_by_kc
from studentmodels.models.logistic.family import FOLD_KC_RIDGE
from studentmodels.models.mixed.conditions import NO_CONTRASTS, contrasts
from studentmodels.models.mixed.errors import kc_errors
from studentmodels.models.mixed.fit import MixedFit
from studentmodels.models.mixed.fitter import Fitter
from studentmodels.models.mixed.laplace import Estimate
from studentmodels.models.mixed.regression import Term
from studentmodels.models.mixed.tables import tables_of
from studentmodels.models.mixed.terms import afm_steps_terms, iafm_terms, rasch_terms

MOST_ROWS_REESTIMATED = 20_000
"""Folds of a larger log keep the full fit's variances, which its held-out rows hardly move."""
MOST_HELD_OUT = 0.15
"""Unless they hold out more. Students' last rows, for one, tell much of how slopes vary."""

_WHOLE_SHARE = 0.3  # Of the progress, when there are folds.
_TYPICAL_STEPS = 30
_METHOD = (
    "The variances maximised Laplace's approximation to the marginal likelihood, which is the reported "
    f"log-likelihood. On a dataset of over {MOST_ROWS_REESTIMATED:,} observations, a fold that holds out at "
    f"most {MOST_HELD_OUT:.0%} of them keeps the full fit's variances; any other fold estimates its own. A "
    "held-out student's effects were 0, except in next-answer prediction, where they started at 0 with the "
    "estimated variance and were updated after each answer."
)


@dataclass(frozen=True)
class Mixed:
    name: str
    traits: Traits
    terms: Callable[[Design], list[Term]]
    """The students, the other random term, and the fixed one."""
    definition: str

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> list[MixedFit]:
        progress = _Progress(work, len(trainings))
        fitter = Fitter(self.terms(data), data.correct, progress.step)
        every_row, has_whole = np.ones(len(data), np.bool_), bool(trainings[0].all())
        is_large = len(data) > MOST_ROWS_REESTIMATED
        whole = fitter.estimate(every_row) if has_whole or is_large else None

        def fit_fold(place: int) -> MixedFit:
            training = trainings[place]
            keeps_variances = is_large and np.count_nonzero(~training) <= MOST_HELD_OUT * len(data)
            fold = fitter.refit(whole, training) if whole and keeps_variances else fitter.estimate(training)
            tables = tables_of(data, training, fold.prior, fold.mode.effects)
            if self._compares_conditions:
                tables["conditions"] = NO_CONTRASTS
            progress.folds += 1
            return MixedFit(self._description, tables, fold.converged)

        fits = [self._full_fit(data, fitter, whole, progress.step)] if whole and has_whole else []
        return fits + list(work.pool.map(fit_fold, range(len(fits), len(trainings))))

    def load(self, tables: Tables) -> MixedFit:
        return MixedFit(self._description, tables)

    @property
    def _description(self) -> str:
        return f"{self.definition} {_METHOD}"

    @property
    def _compares_conditions(self) -> bool:
        return "condition" in self.traits.columns

    def _full_fit(self, data: Design, fitter: Fitter, whole: Estimate, step: Callable[[], None]) -> MixedFit:
        regression, effects = fitter.regression, whole.mode.effects
        tables = tables_of(data, np.ones(len(data), np.bool_), whole.prior, effects)
        parameters = len(fitter.overall) + sum(t.width * (t.width + 1) // 2 for t in regression.random)
        if not fitter.overall:
            tables["kcs"] |= kc_errors(data, fitter.fixed_variances(whole))
            parameters += 2 * int(np.count_nonzero(rows_by_kc(data.data)))
        if self._compares_conditions:
            tables["conditions"] = contrasts(data, step)
        fixed, value = slice(regression.random_size, None), fitter.log_likelihood(whole)
        penalty = float(effects[fixed] @ whole.prior.pull(effects)[fixed]) / 2
        return MixedFit(
            self._description, tables, whole.converged, Likelihood(value, parameters, value + penalty)
        )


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


RASCH = Mixed(
    "rasch",
    Traits(
        label="Rasch",
        title="Abilities and difficulties, with no learning",
        kcs="unused",
        likelihood="marginal",
        cost=5,
        citation="The model is that of Rasch (1960), with random items as in De Boeck (2008).",
    ),
    rasch_terms,
    "We fitted the Rasch model, a logistic regression with an intercept and normally distributed effects of "
    "students and of steps. It uses no KCs.",
)
AFM_STEPS = Mixed(
    "afm_steps",
    Traits(
        label="AFM + steps",
        title="Additive Factors Model with step effects",
        likelihood="marginal",
        cost=8,
        citation="AFM is from Cen, Koedinger and Junker (2006).",
    ),
    afm_steps_terms,
    "We fitted the Additive Factors Model with step effects, a logistic regression with normally distributed "
    "effects of students and of steps and, for each KC, an intercept and a slope of either sign on the "
    f"student's number of earlier opportunities. Every fit had a penalty of {FOLD_KC_RIDGE:g} · ½ times the "
    "sum of the squared KC coefficients, whose standard errors used restricted (REML) variances.",
)
IAFM = Mixed(
    "iafm",
    Traits(
        label="iAFM",
        title="Individualized Additive Factors Model",
        likelihood="marginal",
        cost=8,
        columns=("condition",),
        citation="iAFM is from Liu and Koedinger (2017), in the form of Koedinger et al. (2023).",
    ),
    iafm_terms,
    "We fitted the individualized Additive Factors Model (iAFM), a logistic regression with an overall "
    "intercept and slope on the number of earlier opportunities, and with bivariate normal departures from "
    "both for each student and each KC. The overall and student slopes multiplied the mean count of the "
    "step's KCs.",
)
