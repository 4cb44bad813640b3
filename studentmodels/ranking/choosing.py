"""What “Compare student models” runs: the student models that a log supports, with its best KC model."""

from collections.abc import Collection, Iterable

from studentmodels.data.kc_sets import BUILT_IN_MODELS, SINGLE_KC
from studentmodels.fitting.contract import StudentModel, Traits
from studentmodels.models import STUDENT_MODELS
from studentmodels.ranking.leaderboard import Row

_CHEAP = 10  # Times AFM's cost.


def best_kc_model(board: Iterable[Row]) -> Row | None:
    """The first earned KC model on AFM's leaderboard that is not built in, or else Single-KC.

    Unique-step may lead by AIC, but has no skills for a student model to follow.
    """
    rows = [row for row in board if not row["mark"]]
    own = (row for row in rows if row["name"] not in BUILT_IN_MODELS)
    return next(own, None) or next(
        (row for row in rows if row["name"] == SINGLE_KC), rows[0] if rows else None
    )


def usual_models(columns: Collection[str]) -> list[StudentModel]:
    """The student models that a log with these columns supports, cheapest first."""
    usual = (kind for kind in STUDENT_MODELS.values() if not kind.traits.on_request)
    return sorted(
        (kind for kind in usual if not kind.traits.objection(columns)), key=lambda kind: kind.traits.cost
    )


def left_out(columns: Collection[str]) -> dict[str, str]:
    """Why each student model that is not among `usual_models` is left out, by its name."""
    return {
        name: kind.traits.objection(columns) or f"{kind.traits.label} is fitted only on request."
        for name, kind in STUDENT_MODELS.items()
        if kind.traits.objection(columns) or kind.traits.on_request
    }


def is_tried_without_kcs(traits: Traits) -> bool:
    """Whether to run it without a KC model. One that can do both is tried both ways only if it is cheap."""
    return traits.kcs == "unused" or (traits.kcs == "optional" and traits.cost <= _CHEAP)
