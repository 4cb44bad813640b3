"""What a search returns."""

from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from typing import Any

from studentmodels.data.kc_model import KCModel
from studentmodels.editing.edits import Edit
from studentmodels.support.wording import quoted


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

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def figures(self) -> dict[str, Any]:
        named = (each.name for each in fields(self) if each.name not in ("model", "moves"))
        return {"name": self.name} | {name: getattr(self, name) for name in named}

    @property
    def summary(self) -> dict[str, Any]:
        moves = [vars(move) | {"before": list(move.before), "after": list(move.after)} for move in self.moves]
        return self.figures | {"moves": moves}


@dataclass(frozen=True)
class HonestGain:
    """The fall in RMSE on held-out students with its 95% interval, or the `reason` for none."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    start: str | None = None
    """What the repeat started from. Where no start was named, it chose its own."""
    rmse_start: float | None = None
    rmse_found: float | None = None
    students_held_out: int = 0
    students_searched: int = 0
    finished: bool = False
    """Whether the repeated search came to its own end."""
    reason: str | None = None

    @property
    def sentence(self) -> str:
        if self.reason:
            return self.reason
        return (
            f"Honest gain: {self.estimate:+.4f} (95% interval {self.low:+.4f} to {self.high:+.4f}). "
            f"That is the fall in RMSE from {quoted(self.start or '')} for {self.students_held_out:,} "
            "students held out of a repeat of the search."
        )


@dataclass(frozen=True, eq=False)
class SearchResult:
    criterion: str
    start: Found
    found: tuple[Found, ...]
    """The best few models that beat the start, best first. There may be none."""
    honest_gain: HonestGain
    factors: tuple[str, ...]
    """The models, fields and levels that gave the factors."""
    notes: tuple[str, ...]
    ended: Ending
    evaluated: int
    """How many distinct partitions had a full fit, leaving out the honest gain's."""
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
            "honest_gain": asdict(self.honest_gain) | {"sentence": self.honest_gain.sentence},
            "factors": list(self.factors),
            "notes": list(self.notes),
            "ended": self.ended.value,
            "evaluated": self.evaluated,
            "seconds": self.seconds,
        }
