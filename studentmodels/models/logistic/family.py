"""AFM, PFA and IFA, each as a description of its columns, penalty and bounds."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.data.log import Outcome
from studentmodels.fitting.contract import Likelihood, Mask, Tables, Traits, Work
from studentmodels.fitting.design import OPPORTUNITIES, Design
from studentmodels.fitting.online import Course, OnlineStudent, Tally
from studentmodels.models.logistic import statuses
from studentmodels.models.logistic.predicting import Fits, LogisticStudent, chances
from studentmodels.solver import Fit, Goal, Observations, Solver
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers
from studentmodels.support.wording import listed

FIT_TOLERANCE = 1e-5
FOLD_KC_RIDGE, FOLD_TOLERANCE = 0.01, 0.02

_NO_PROFICIENCY = 1e18  # A penalty that holds every proficiency at 0.
_COUNTS = {
    "slope": OPPORTUNITIES[0],
    "success_slope": (Outcome.CORRECT,),
    "failure_slope": (Outcome.INCORRECT, Outcome.HINT),
    "study_slope": (Outcome.STUDY,),
}
_COUNTS_IN_WORDS = {"success_slope": "successes", "failure_slope": "failures", "study_slope": "study events"}


@dataclass(frozen=True)
class Logistic:
    """logit p = θ[student] + Σ over the step's KCs of (intercept + Σ slope · count)"""

    name: str
    traits: Traits
    slopes: tuple[str, ...]
    slopes_bounded: bool = False
    """Whether the slopes stay at or above 0."""
    has_proficiencies: bool = True

    def fit_many(self, data: Design, trainings: Sequence[Mask], work: Work) -> list["LogisticFit"]:
        has_studies = "study_slope" in self.slopes and Outcome.STUDY.value in data.log.column("outcome")
        slopes = tuple(slope for slope in self.slopes if slope != "study_slope" or has_studies)
        goals = [Goal(FOLD_KC_RIDGE, FOLD_TOLERANCE)] * len(trainings)
        if trainings[0].all():
            goals[0] = Goal(0.0, FIT_TOLERANCE)
        fits = self.solver(data, slopes).fit_folds(trainings, goals, work.pool, work.progress)
        return [self.read(fit, data, mask, slopes) for fit, mask in zip(fits, trainings, strict=True)]

    def predict_together(
        self,
        fits: Sequence["LogisticFit"],
        data: Design,
        rows: Integers,
        fit_of_row: NDArray[np.uint8],
        adapt: bool,
    ) -> NDArray[np.float64]:
        """Each row by one of the fits, in a single pass. With `adapt`, a student's rows share a fit."""
        known = self.has_proficiencies and not adapt
        parameters = Fits(
            np.array([fit.coefficients for fit in fits]),
            np.array([fit.proficiencies for fit in fits]) if known else np.empty((len(fits), 0)),
            np.array([fit.fallback for fit in fits]),
        )
        counted = self.observations(data, fits[0].slopes)
        return chances(data, counted, rows, fit_of_row, parameters, adapt and self.has_proficiencies)

    def solver(self, data: Design, slopes: tuple[str, ...], whole_hessian: bool = False) -> Solver:
        student_ridge = 1.0 if self.has_proficiencies else _NO_PROFICIENCY
        return Solver(self.observations(data, slopes), student_ridge, whole_hessian)

    def observations(self, data: Design, slopes: tuple[str, ...]) -> Observations:
        if self.slopes_bounded and slopes == ("slope",):
            return data.data
        return data.counting(tuple(_COUNTS[slope] for slope in slopes), self.slopes_bounded)

    def read(
        self, fit: Fit, data: Design, training: Mask, slopes: tuple[str, ...] = ("slope",)
    ) -> "LogisticFit":
        """From the solver's answer for these training rows."""
        coefficients = np.empty((len(fit.trained), 1 + len(slopes)))
        _trained_coefficients(fit.parameters, fit.trained, coefficients)
        proficiencies, fallback = fit.parameters[coefficients.size :], training_logit(data, training)
        return LogisticFit(self, slopes, coefficients, proficiencies, fallback, fit, data.students)

    def load(self, tables: Tables) -> "LogisticFit":
        slopes = tuple(slope for slope in self.slopes if slope in tables["kcs"])
        coefficients = np.column_stack([tables["kcs"][column] for column in ("intercept", *slopes)])
        proficiencies = (
            np.nan_to_num(tables["students"]["proficiency"]) if self.has_proficiencies else np.empty(0)
        )
        return LogisticFit(self, slopes, coefficients, proficiencies, tables["overall"]["logit"].item())


@dataclass(frozen=True, eq=False)
class LogisticFit:
    model: Logistic
    slopes: tuple[str, ...]
    coefficients: NDArray[np.float64]
    """By KC: the intercept, then the slopes. NaN for a KC with no training row."""
    proficiencies: NDArray[np.float64]
    fallback: float
    """The logit of the training rows' success rate, which stands in where no KC of a row was trained."""
    solved: Fit | None = None
    students: int = 0

    @property
    def converged(self) -> bool:
        return self.solved is None or self.solved.converged

    @property
    def likelihood(self) -> Likelihood:
        assert self.solved, "A fit that was loaded has only its parameters."
        parameters = self.students * self.model.has_proficiencies + np.count_nonzero(
            ~np.isnan(self.coefficients)
        )
        penalty = float(np.square(self.proficiencies).sum()) / 2
        return Likelihood(-self.solved.loss, int(parameters), penalty - self.solved.loss)

    def predict(self, data: Design, rows: Integers, adapt: bool) -> NDArray[np.float64]:
        return self.model.predict_together([self], data, rows, np.zeros(len(rows), np.uint8), adapt)

    def online(self, course: Course) -> Callable[[], OnlineStudent]:
        counts, has_proficiency = [_COUNTS[slope] for slope in self.slopes], self.model.has_proficiencies
        return lambda: LogisticStudent(self.coefficients, self.fallback, has_proficiency, Tally(counts))

    def tables(self) -> Tables:
        tables = {
            "kcs": dict(zip(("intercept", *self.slopes), self.coefficients.T, strict=True)),
            "overall": {"logit": np.array([self.fallback])},
        }
        return tables | (
            {"students": {"proficiency": self.proficiencies}} if self.model.has_proficiencies else {}
        )

    def examine(self, data: Design, thorough: bool = True) -> tuple[Tables, tuple[str, ...]]:
        """The tables with each value's status and, if `thorough`, its standard error; and notes."""
        proficiencies = self.proficiencies if self.model.has_proficiencies else None
        predicted = self.predict(data, np.arange(len(data)), False)
        solver = self.model.solver(data, self.slopes, whole_hessian=True)
        return statuses.examine(solver, self.tables()["kcs"], proficiencies, predicted, thorough)

    def support(self, data: Design) -> Mapping[str, NDArray[np.bool_]]:
        """For each slope, which KCs of which rows inform it, in the order of `data.kcs`' entries."""
        counts = self.model.observations(data, self.slopes).counts.reshape(-1, len(self.slopes))
        return {slope: counts[:, place] > 0 for place, slope in enumerate(self.slopes)}

    def describe(self) -> str:
        model, traits = self.model, self.model.traits
        if model.slopes_bounded:
            slopes = "a non-negative slope on the student's number of earlier opportunities"
        else:
            counts = listed([_COUNTS_IN_WORDS[slope] for slope in self.slopes])
            slopes = f"unbounded slopes on the student's numbers of earlier {counts}"
        students = "a proficiency θ for each student" if model.has_proficiencies else "no student parameter"
        sentences = [
            f"We fitted {'the ' * traits.title.endswith('Model')}{traits.title} ({traits.label}), a logistic "
            f"regression with {students} and, for each KC, an intercept and {slopes}.",
            "The fit maximised the log-likelihood minus the penalty ½ Σ θ², and the reported log-likelihood, "
            "AIC and BIC include that penalty."
            if model.has_proficiencies
            else "The fit maximised the log-likelihood, without a penalty.",
            f"Fold fits added a penalty of {FOLD_KC_RIDGE:g} · ½ times the sum of the squared KC "
            "coefficients.",
            "A held-out student's proficiency was 0, except in next-answer prediction, where it started at 0 "
            "with variance 1 and was updated after each answer." * model.has_proficiencies,
        ]
        return " ".join(sentences).strip()


def training_logit(data: Design, training: Mask) -> float:
    """Of the success rate. Infinite if the rows have one outcome, and 0 if there are none."""
    right = np.count_nonzero(data.correct.view(np.bool_) & training)
    wrong = np.count_nonzero(training) - right
    if right and wrong:
        return math.log(right) - math.log(wrong)
    return math.inf if right else -math.inf if wrong else 0.0


@kernel
def _trained_coefficients(parameters: NDArray[np.float64], trained: Mask, out: NDArray[np.float64]) -> None:
    for kc in range(len(out)):
        for place in range(out.shape[1]):
            out[kc, place] = parameters[kc * out.shape[1] + place] if trained[kc] else np.nan


AFM = Logistic(
    "afm",
    Traits(
        label="AFM",
        title="Additive Factors Model",
        citation="The model follows Cen, Koedinger and Junker (2006).",
        likelihood="penalised",
    ),
    ("slope",),
    slopes_bounded=True,
)
PFA = Logistic(
    "pfa",
    Traits(
        label="PFA",
        title="Performance Factors Analysis",
        citation="The model follows Pavlik, Cen and Koedinger (2009).",
        uses_outcomes=True,
        likelihood="sequential",
    ),
    ("success_slope", "failure_slope"),
    has_proficiencies=False,
)
IFA = Logistic(
    "ifa",
    Traits(
        label="IFA",
        title="Instructional Factors Analysis",
        citation="The model follows Chi, Koedinger, Gordon, Jordan and VanLehn (2011).",
        uses_outcomes=True,
        likelihood="penalised",
    ),
    ("success_slope", "failure_slope", "study_slope"),
)
