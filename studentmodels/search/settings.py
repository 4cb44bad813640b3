from collections.abc import Sequence
from dataclasses import dataclass

from studentmodels.errors import InputError
from studentmodels.fitting.folds import LARGEST_SEED
from studentmodels.support.settings import KC_MODELS, first_fault, setting

CRITERIA = {"aic": "AIC", "bic": "BIC"}
MOVES = {"split": "Splits only", "merge": "Merges only", "both": "Splits and merges"}
MOST_SECONDS = 86_400


@dataclass(frozen=True)
class SearchSettings:
    """The defaults need no choices. `dataclasses.asdict` makes it JSON."""

    start: str | None = setting(
        None,
        "By default, the best of the KC models that cover most rows and that no search found.",
        label="Start from",
        one_of=KC_MODELS,
    )
    factors: Sequence[str] | None = setting(
        None,
        "Their KCs are the factors. By default, all KC models but those that a search found "
        "and those with a KC for nearly every step.",
        label="KC models to split by",
        one_of=KC_MODELS,
    )
    field_factors: bool | None = setting(
        None, "Whether custom fields are factors too. By default they are, unless the factors are given."
    )
    criterion: str = setting(
        "aic", "It picks each move. BIC charges more for each KC.", noun="The criterion", choices=CRITERIA
    )
    seconds: float = setting(
        60.0,
        "For the search and its honest gain together. It ends sooner if it stops gaining.",
        label="Time budget in seconds",
        noun="The time budget",
        above=0,
        most=MOST_SECONDS,
    )
    seed: int = setting(
        0,
        "It deals the item folds. A server's leaderboard has those of seed 0.",
        noun="The seed",
        least=0,
        most=LARGEST_SEED,
    )
    honest_gain: bool = setting(
        True, "Whether unseen steps decide how many moves to keep. If not, the criterion alone does."
    )
    moves: str = setting(
        "both", "A split cuts a KC by a factor, and a merge joins two KCs.", noun="The moves", choices=MOVES
    )
    text_factors: bool | None = setting(
        None,
        "Whether the steps' words, formula shapes and text groups are factors too. By default they are "
        "if the steps have texts or there is nothing else to split by, unless the factors are given.",
        label="Split by text",
    )

    def __post_init__(self) -> None:
        if fault := first_fault(self):
            raise InputError(fault)
        if self.factors is not None:
            names = [self.factors] if isinstance(self.factors, str) else self.factors
            object.__setattr__(self, "factors", tuple(dict.fromkeys(names)))
