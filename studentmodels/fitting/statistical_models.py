"""AFM, PFA and IFA, each as a description of its columns, penalty and bounds. One solver fits them all."""

from dataclasses import dataclass

from studentmodels.data.log import Outcome
from studentmodels.errors import InputError
from studentmodels.fitting.folds import SCHEMES

USES_OUTCOMES = "PFA and IFA use a held-out student's earlier outcomes, and AFM does not."
"""To be said wherever they are compared."""
LEAKING_SCHEME = "Under this scheme, held-out outcomes would leak into the training rows' counts."

_SUCCESSES = (Outcome.CORRECT,)
_FAILURES = (Outcome.INCORRECT, Outcome.HINT)
_NO_PROFICIENCY = 1e30


@dataclass(frozen=True)
class StatisticalModel:
    """logit p = θ[student] + Σ over the step's KCs of (intercept + Σ slope · count)"""

    name: str
    title: str
    counts: tuple[tuple[Outcome, ...], ...]
    """For each of a KC's slopes, the outcomes of the student's earlier rows of that KC that it counts."""
    slopes_bounded: bool = False
    """Whether the slopes stay at or above 0."""
    has_proficiencies: bool = True
    schemes: tuple[str, ...] = ("student",)

    @property
    def label(self) -> str:
        return self.name.upper()

    @property
    def student_ridge(self) -> float:
        """An overwhelming penalty holds every proficiency at 0."""
        return 1.0 if self.has_proficiencies else _NO_PROFICIENCY


AFM = StatisticalModel(
    "afm", "Additive Factors Model", (_SUCCESSES + _FAILURES,), slopes_bounded=True, schemes=SCHEMES
)
PFA = StatisticalModel(
    "pfa", "Performance Factors Analysis", (_SUCCESSES, _FAILURES), has_proficiencies=False
)
IFA = StatisticalModel("ifa", "Instructional Factors Analysis", (_SUCCESSES, _FAILURES, (Outcome.STUDY,)))
STATISTICAL_MODELS = {each.name: each for each in (AFM, PFA, IFA)}


def statistical_model_named(name: str) -> StatisticalModel:
    if name.lower() not in STATISTICAL_MODELS:
        raise InputError(
            f"There is no statistical model “{name}”. Choose from: {', '.join(STATISTICAL_MODELS)}."
        )
    return STATISTICAL_MODELS[name.lower()]
