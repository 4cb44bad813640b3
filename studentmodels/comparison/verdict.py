"""What the differences between two models amount to, in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass

from studentmodels.fitting.figures import ONE_OUTCOME, Figures
from studentmodels.ranking.leaderboard import COLUMNS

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

    @property
    def favours(self) -> str | None:
        """Either "a" or "b", if the interval leaves out zero or AIC or BIC differs by more than 2."""
        if self.difference is None:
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


def verdict(a: Figures, b: Figures, differences: Mapping[str, FigureDifference]) -> Verdict:
    """Rests on the student scheme alone, so that four intervals are not four chances of a winner."""
    names = {"a": f"“{a.name}”", "b": f"“{b.name}”"}
    student = differences["rmse_student"]
    details: list[str]
    if ONE_OUTCOME in a.notes.values():
        return Verdict(None, ONE_OUTCOME, [])
    if student.difference is None or student.low is None or student.high is None:
        headline, details = "There are too few students to tell whether either model leads.", []
    elif student.low == student.high == 0:
        headline, details = f"{names['a']} and {names['b']} predict unseen students equally well.", []
    elif winner := student.favours:
        headline = (
            f"{names[winner]} predicts unseen students better than {names['b' if winner == 'a' else 'a']}."
        )
        least, most = sorted([abs(student.low), abs(student.high)])
        details = [
            f"Its RMSE is lower by {abs(student.difference):.5f} (95% interval {least:.5f} to {most:.5f})."
        ]
    else:
        headline = f"{names['a']} and {names['b']} cannot be told apart on unseen students."
        details = [
            f"The difference in RMSE could be anything from {student.low:+z.5f} to {student.high:+z.5f}."
        ]

    for field in ("aic", "bic"):
        found, label = differences[field], COLUMNS[field].label
        if found.favours and found.difference:
            details.append(f"{label} prefers {names[found.favours]}, by {abs(found.difference):,.1f}.")
        else:
            details.append(
                f"{label} differs by {_CLOSE_CRITERIA:g} or less, which is too little to choose by."
            )
    for side, name in names.items():
        schemes = [
            COLUMNS[field].label
            for field, found in differences.items()
            if field.startswith("rmse_") and found.favours == side != student.favours
        ]
        if schemes:
            details.append(f"Under other schemes, {name} leads: {', '.join(schemes)}.")
    details += [f"“{fit.name}”: {fit.notes['converged']}" for fit in (a, b) if not fit.converged]
    return Verdict(student.favours, headline, details)
