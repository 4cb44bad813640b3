"""A run's line on a leaderboard."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from importlib.metadata import version
from typing import Any, NamedTuple

from studentmodels.fitting.contract import Likelihood
from studentmodels.fitting.design import Design
from studentmodels.fitting.schemes import SCHEMES

VERSION = version("kcboard")
EXTERNAL = "external"
"""The `statistical_model` of a self-reported result."""
ONE_OUTCOME = "All these answers have the same outcome, so they cannot tell models apart."
_NOT_COMPUTED = "This scheme has not been computed for this run."


class Score(NamedTuple):
    rmse: float
    auc: float | None
    log_loss: float
    trained: int | None
    calibration: list[dict[str, float]] | None = None
    """By tenths of the chance: mean `predicted`, `observed`, `observations` and `students`."""


SCORE_FIELDS = {
    f"{measure}_{scheme}": (measure, scheme)
    for measure in ("rmse", "auc", "log_loss", "trained")
    for scheme in SCHEMES
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Figures:
    """`leaderboard.COLUMNS` explains each figure. Each of `SCORE_FIELDS` is an attribute too."""

    name: str
    statistical_model: str
    """A student model's name, or `external`."""
    likelihood: str | None
    """Its kind, as in `Traits`."""
    kcs: int | None
    observations: int
    students: int
    parameters: int | None
    log_likelihood: float | None
    plain_log_likelihood: float | None
    aic: float | None
    bic: float | None
    aicc: float | None
    scores: Mapping[str, Score | None] = field(repr=False)
    """By scheme. None where it gives no figure, and missing where it was not tried."""
    rows_without_kc: int
    converged: bool | None
    """None for an external analysis, of which nobody has said."""
    one_outcome: bool
    seed: int
    fingerprint: str
    """Equal for two runs on one log exactly when they cover the same rows."""
    version: str
    """Of the KCBoard that computed the figures."""
    notes: dict[str, str]
    """By field: why a figure is absent, or what to know about it."""
    found_by_search: bool = False
    nested: bool = False
    """Whether the figures on unseen steps are those of the search, repeated inside each item fold."""

    def __getattr__(self, name: str) -> Any:
        if name not in SCORE_FIELDS:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        measure, scheme = SCORE_FIELDS[name]
        return getattr(self.scores.get(scheme), measure, None)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *SCORE_FIELDS]

    def as_row(self) -> dict[str, Any]:
        """The figures as plain values that JSON can hold."""
        row = {name: getattr(self, name) for name in FIGURE_FIELDS if name != "scores"}
        untried = {f"rmse_{scheme}": _NOT_COMPUTED for scheme in SCHEMES if scheme not in self.scores}
        scores = {
            name: getattr(self.scores.get(scheme), measure, None)
            for name, (measure, scheme) in SCORE_FIELDS.items()
        }
        return row | scores | {"notes": untried | self.notes}

    def as_stored(self) -> dict[str, Any]:
        """For JSON, with the scores by scheme. The name and the mark are left out, since they can change."""
        own = {name: getattr(self, name) for name in FIGURE_FIELDS if name not in ("name", "found_by_search")}
        return own | {"scores": {scheme: score and score._asdict() for scheme, score in self.scores.items()}}

    @staticmethod
    def from_stored(stored: Mapping[str, Any], *, name: str, found_by_search: bool) -> "Figures":
        scores = {scheme: score and Score(**score) for scheme, score in stored["scores"].items()}
        return Figures(**{**stored, "scores": scores}, name=name, found_by_search=found_by_search)


FIGURE_FIELDS = tuple(each.name for each in fields(Figures))


def about_rows(design: Design, seed: int) -> dict[str, Any]:
    """The figures that follow from the rows alone."""
    return {
        "students": design.students,
        "rows_without_kc": design.rows_without_kc,
        "one_outcome": design.has_one_outcome,
        "seed": seed,
        "fingerprint": design.fingerprint,
        "version": VERSION,
    }


def criteria(n: int, likelihood: Likelihood | None) -> dict[str, Any]:
    """The figures that follow from a likelihood of `n` observations."""
    value, k, plain, caveat = likelihood or (None, None, None, "")
    given = {"observations": n, "parameters": k, "log_likelihood": value, "plain_log_likelihood": plain}
    if k is None or value is None or caveat:
        return given | dict.fromkeys(("aic", "bic", "aicc"))
    aic = 2 * k - 2 * value
    aicc = aic + 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else None
    return given | {"aic": aic, "bic": k * math.log(n) - 2 * value, "aicc": aicc}
