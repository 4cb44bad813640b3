"""What the differences between two models amount to, in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass

from studentmodels.fitting.figures import ONE_OUTCOME, Figures
from studentmodels.ranking.earned import caveat_of
from studentmodels.ranking.leaderboard import COLUMNS
from studentmodels.runs.result import Result

_CLOSE_CRITERIA = 2.0  # The price of one parameter in AIC.


@dataclass(frozen=True)
class FigureDifference:
    field: str
    a: float | None
    b: float | None
    difference: float | None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    note: str = ""
    comparable: bool = True
    """False where the figures mean different things, as when one is optimistic. `note` says why."""

    @property
    def favours(self) -> str | None:
        """Either "a" or "b", if the interval leaves out zero or AIC or BIC differs by more than 2."""
        if self.difference is None or not self.comparable:
            return None
        if self.field in ("aic", "bic"):
            clear = abs(self.difference) > _CLOSE_CRITERIA
        elif self.low is not None and self.high is not None:
            clear = self.low > 0 or self.high < 0
        else:
            clear = False
        return ("a" if self.difference < 0 else "b") if clear else None


@dataclass(frozen=True)
class Verdict:
    winner: str | None
    """The side that predicts unseen students better, if the interval says so."""
    headline: str
    details: list[str]


def verdict(a: Result, b: Result, differences: Mapping[str, FigureDifference]) -> Verdict:
    """Says which model wins. One scheme decides, since trying several would find more false winners.

    For two student models that is the next answer: holding a new student's θ at 0 would handicap only some.
    So it is for a model that learns online, whose KCs play no part while its skills stay at 0.
    """
    by_next_answer = a.statistical_model != b.statistical_model or a.student_model.traits.learns_online
    names, student = _names(a, b), differences["rmse_next_answer" if by_next_answer else "rmse_student"]
    fits = {names["a"]: a, names["b"]: b}
    if a.one_outcome:
        return Verdict(None, ONE_OUTCOME, [])
    if a.found_by_search or b.found_by_search:
        headline, details = _after_search(names, fits, differences["rmse_item"])
    else:
        headline, details = _by_interval(names, student, "students")
        details += _other_figures(names, differences, student)
    if by_next_answer:
        details.append("They are judged on each new student's next answer.")
    details += [f"{name}: {fit.notes['converged']}" for name, fit in fits.items() if not fit.converged]
    return Verdict(student.favours, headline, details)


def _names(a: Result, b: Result) -> dict[str, str]:
    """A name for each side, with as much detail as it takes to tell the two apart."""
    fits = {"a": a, "b": b}
    if a.statistical_model != b.statistical_model:
        return {
            side: f"“{fit.name}”" + f" under {fit.student_model.traits.label}" * bool(fit.model)
            for side, fit in fits.items()
        }
    return {side: f"“{fit.name}”{f' ({side.upper()})' * (a.name == b.name)}" for side, fit in fits.items()}


def _after_search(
    names: Mapping[str, str], fits: Mapping[str, Figures], steps: FigureDifference
) -> tuple[str, list[str]]:
    """The verdict when a search found one of the models, which can be judged only on unseen steps."""
    found = {name: fit for name, fit in fits.items() if fit.found_by_search}
    caveats = [f"{name}: {caveat_of(fit.as_row())}" for name, fit in found.items()]
    if all(fit.nested for fit in found.values()):
        headline, details = _by_interval(names, steps, "steps")
        return headline, details + caveats
    untested = " and ".join(name for name, fit in found.items() if not fit.nested)
    return f"These figures cannot say which is better, since a search chose {untested}.", caveats


def _by_interval(names: Mapping[str, str], found: FigureDifference, units: str) -> tuple[str, list[str]]:
    if found.difference is None or found.low is None or found.high is None:
        return f"There are too few {units} to tell whether either model leads.", []
    if found.low == found.high == 0:
        return f"{names['a']} and {names['b']} predict unseen {units} equally well.", []
    if winner := found.favours:
        least, most = sorted([abs(found.low), abs(found.high)])
        return (
            f"{names[winner]} predicts unseen {units} better than {names['b' if winner == 'a' else 'a']}.",
            [f"Its RMSE is lower by {abs(found.difference):.5f} (95% interval {least:.5f} to {most:.5f})."],
        )
    return (
        f"{names['a']} and {names['b']} cannot be told apart on unseen {units}.",
        [f"The difference in RMSE could be anything from {found.low:+z.5f} to {found.high:+z.5f}."],
    )


def _other_figures(
    names: Mapping[str, str], differences: Mapping[str, FigureDifference], deciding: FigureDifference
) -> list[str]:
    details = []
    for field in ("aic", "bic"):
        found, label = differences[field], COLUMNS[field].label
        if found.difference is None:
            continue
        if not found.comparable:
            details.append(f"{label}: {found.note}")
        elif found.favours and found.difference:
            details.append(f"{label} prefers {names[found.favours]}, by {abs(found.difference):,.1f}.")
        else:
            details.append(
                f"{label} differs by {_CLOSE_CRITERIA:g} or less, which is too little to choose by."
            )
    for side, name in names.items():
        schemes = [
            COLUMNS[field].label
            for field, found in differences.items()
            if field.startswith("rmse_") and found.favours == side != deciding.favours
        ]
        if schemes:
            details.append(f"Under other schemes, {name} leads: {', '.join(schemes)}.")
    return details
