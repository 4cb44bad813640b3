"""What can be chosen for a study, and which variants the data supports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from studentmodels.data.kc_sets import UNIQUE_STEP
from studentmodels.data.log import Log
from studentmodels.elo.answers import Answers, median_seconds, response_seconds
from studentmodels.elo.groupings import default_concepts, default_levels, with_levels
from studentmodels.elo.variants import DOMAINS, TIME_MODELS, Variant
from studentmodels.errors import InputError
from studentmodels.fitting.folds import check_seed

PROTOCOLS = ("split", "online")
MOST_LEVELS = 10


@dataclass(frozen=True)
class EloSettings:
    """None leaves a choice to the study. A KC model's name or a `Level (title)` names a grouping."""

    concepts: str | None = None
    levels: tuple[str, ...] | None = None
    """From the top."""
    afm_model: str | None = None
    fast_seconds: float | None = None
    """τ. By default, the median response time."""
    protocol: str = "split"
    tune: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.levels is not None:
            object.__setattr__(
                self, "levels", (self.levels,) if isinstance(self.levels, str) else tuple(self.levels)
            )
        if self.levels and not len(set(self.levels)) == len(self.levels) <= MOST_LEVELS:
            raise InputError(f"Give up to {MOST_LEVELS} levels, each once.")
        if self.protocol not in PROTOCOLS:
            raise InputError(f"The protocol is {' or '.join(PROTOCOLS)}.")
        if self.tune and self.protocol == "online":
            raise InputError("Tuning needs training students, and so the split protocol.")
        if self.fast_seconds is not None and not 1e-3 <= self.fast_seconds < math.inf:
            raise InputError("The time of a fast answer must be a number of seconds above 0.")


def elo_options(log: Log) -> dict[str, Any]:
    median = median_seconds(response_seconds(log)[log.graded()])
    return {
        "groupings": list(with_levels(log).kc_models),
        "has_times": median is not None,
        "has_skips": "skipped" in log.rows.column_names and bool(log.column("skipped").any()),
        "median_seconds": median,
    }


def with_defaults(
    settings: EloSettings, log: Log, answers: Answers, aics: Mapping[str, float] | None
) -> EloSettings:
    concepts = settings.concepts or default_concepts(log, aics)
    levels = default_levels(log, concepts) if settings.levels is None else settings.levels
    afm_model = settings.afm_model or concepts or UNIQUE_STEP
    return replace(
        settings, concepts=concepts, levels=levels, afm_model=afm_model, fast_seconds=answers.fast_seconds
    )


def supported_variants(settings: EloSettings, answers: Answers) -> tuple[list[Variant], list[str]]:
    """The variants to run, and why the others are left out."""
    reasons: dict[tuple[Any, ...], str] = {}
    if settings.concepts is None:
        reasons["concept",] = "The concept model is left out: no KC model or hierarchy groups the items."
    if not settings.levels:
        reasons["hierarchical",] = "The hierarchical model is left out: there are no levels."
    if answers.fast_seconds is None:
        reasons[TIME_MODELS[1:]] = "The time models are left out: the log has no response times."
    if not answers.stream.skipped.any():
        reasons[True,] = "Skip handling is left out: the log marks no skips."
    absent = {choice for choices in reasons for choice in choices}
    variants = map(Variant._make, product(DOMAINS, TIME_MODELS, (False, True)))
    return [variant for variant in variants if absent.isdisjoint(variant)], list(reasons.values())
