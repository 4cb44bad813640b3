"""What a search returns."""

from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

from studentmodels.data.kc_model import KCModel
from studentmodels.editing.edits import Edit
from studentmodels.support.wording import counted, quoted


class Ending(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    OUT_OF_TIME = "out_of_time"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Move:
    sentence: str
    edit: Edit = field(repr=False)
    """For `apply_edits`, after the moves before it."""
    before: tuple[str, ...]
    """The KCs that it took."""
    after: tuple[str, ...]
    """The KCs that it left in their place."""
    gain: float
    """The fall in the criterion. It is negative for a move that only paid off through later ones."""
    aic: float
    bic: float
    folds: int | None = None
    """How many item folds made much the same move. None if there were no folds."""


@dataclass(frozen=True)
class FinalKC:
    name: str
    steps: list[int] = field(repr=False)
    """Positions in `log.steps`."""
    origin: list[str]
    """For each part of it, the start's KC that it was and the factors that chose it."""
    changed: bool


@dataclass(frozen=True, eq=False)
class Found:
    """A model with the figures of its full fit, and the moves that lead to it from the start."""

    model: KCModel = field(repr=False)
    kcs: int
    observations: int
    parameters: int
    log_likelihood: float
    aic: float
    bic: float
    converged: bool
    moves: tuple[Move, ...] = field(repr=False)
    final_kcs: tuple[FinalKC, ...] = field(repr=False)
    """Those that moves changed come first."""

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def figures(self) -> dict[str, Any]:
        named = (each.name for each in fields(self) if each.name not in ("model", "moves", "final_kcs"))
        marked = {"name": self.name, "found_by_search": self.model.found_by_search}
        return marked | {name: getattr(self, name) for name in named}

    @property
    def summary(self) -> dict[str, Any]:
        moves = [vars(move) | {"before": list(move.before), "after": list(move.after)} for move in self.moves]
        return self.figures | {"moves": moves, "final_kcs": list(map(vars, self.final_kcs))}


@dataclass(frozen=True)
class CurvePoint:
    """The RMSE on unseen steps after some moves, and its fall from the start with a 95% interval."""

    moves: int
    rmse: float
    gain: float
    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class HonestGain:
    """The fall in RMSE on unseen steps with its 95% interval over steps, or the `reason` for none."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    start: str | None = None
    rmse_start: float | None = None
    rmse_found: float | None = None
    moves: int = 0
    """How many were kept. With none, the gain is 0."""
    folds: int = 0
    steps: int = 0
    curve: tuple[CurvePoint, ...] = field(default=(), repr=False)
    reason: str | None = None

    @property
    def sentence(self) -> str:
        if self.reason:
            return self.reason
        start = quoted(self.start or "")
        if not self.moves:
            return f"Nothing found: no move from {start} helps on unseen steps by more than chance would."
        return (
            f"Honest gain: {self.estimate:+.4f} (95% interval {self.low:+.4f} to {self.high:+.4f}). "
            f"That is the fall in RMSE on unseen steps after {counted(self.moves, 'move')} from {start}, "
            f"with the search repeated inside each of {self.folds} item folds."
        )

    @property
    def summary(self) -> dict[str, Any]:
        return vars(self) | {"curve": list(map(vars, self.curve)), "sentence": self.sentence}


@dataclass(frozen=True, eq=False)
class SearchResult:
    criterion: str
    start: Found
    found: tuple[Found, ...]
    """The model that unseen steps chose or, with no honest gain asked for, the best few. It may be empty."""
    honest_gain: HonestGain
    factors: tuple[str, ...]
    """The models, fields, levels and text that gave the factors."""
    notes: tuple[str, ...]
    ended: Ending
    evaluated: int
    """How many partitions had a full fit, leaving out the folds'."""
    seconds: float

    @property
    def winner(self) -> Found:
        """The start, if nothing beats it."""
        return self.found[0] if self.found else self.start

    @property
    def summary(self) -> dict[str, Any]:
        """All but the `KCModel`s, as JSON."""
        return {
            "criterion": self.criterion,
            "start": self.start.figures,
            "found": [each.summary for each in self.found],
            "honest_gain": self.honest_gain.summary,
            "factors": list(self.factors),
            "notes": list(self.notes),
            "ended": self.ended.value,
            "evaluated": self.evaluated,
            "seconds": self.seconds,
        }


def methods_of_search(result: SearchResult, found: Found) -> str:
    """For the methods paragraph of a model that the search found."""
    gain = result.honest_gain
    made = (
        f"The KC model was found by Learning Factors Analysis, in {counted(len(found.moves), 'move')} from "
        f"{quoted(result.start.name)}, each chosen by {result.criterion.upper()}."
    )
    if gain.reason:
        return f"{made} {gain.reason}"
    return (
        f"{made} The search was repeated inside each of {gain.folds} item folds, and the RMSE on held-out "
        f"steps chose the number of moves. It fell from {gain.rmse_start:.4f} to {gain.rmse_found:.4f}, by "
        f"{gain.estimate:.4f} (95% interval over steps {gain.low:.4f} to {gain.high:.4f})."
    )
