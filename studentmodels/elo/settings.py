"""What can be chosen for a study, and which variants the data supports."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from studentmodels.data.kc_sets import UNIQUE_STEP
from studentmodels.data.log import Log
from studentmodels.elo.groupings import MOST_LEVELS, default_concepts, default_levels, is_found, with_levels
from studentmodels.elo.guessing import checked_options
from studentmodels.errors import InputError
from studentmodels.fitting.folds import LARGEST_SEED
from studentmodels.models.elo.answers import Answers, median_seconds, response_seconds
from studentmodels.models.elo.passes import ALPHA, BETA
from studentmodels.models.elo.variants import DOMAINS, TIME_MODELS, Variant
from studentmodels.support.settings import first_fault, setting

GROUPINGS = "groupings"


@dataclass(frozen=True)
class EloSettings:
    """None leaves a choice to the study. A KC model's name or a `Level (title)` names a grouping."""

    concepts: str | None = setting(
        None,
        "A KC model or hierarchy level. By default, the best KC model by AIC "
        "among those that cover most rows. "
        "Never one that a search found.",
        one_of=GROUPINGS,
    )
    levels: tuple[str, ...] | None = setting(
        None,
        f"The skill tree, from the top. By default, the problem hierarchy down to level {MOST_LEVELS}, "
        "or nested KC models.",
        one_of=GROUPINGS,
    )
    afm_model: str | None = setting(
        None,
        "The grouping that AFM uses. By default, the concepts.",
        label="KC model for AFM",
        one_of=GROUPINGS,
    )
    fast_seconds: float | None = setting(
        None,
        "The longest fast answer. By default, the median time.",
        label="Seconds for a fast answer (τ)",
        noun="The time of a fast answer",
        least=0.001,
    )
    protocol: str = setting(
        "split",
        "Split scores held-out students. Online scores every answer, but gives no intervals.",
        noun="The protocol",
        choices={"split": "Split: 20 runs, 70/30", "online": "Online: one pass"},
    )
    tune: bool | None = setting(
        None,
        "By default, split tunes a rate that is not given on the training students, "
        "and online takes the paper's.",
        label="If α or β is left empty",
        choices={True: "Tune it", False: "The paper's: 1 and 0.1"},
    )
    seed: int = setting(0, "It decides the splits and samples.", noun="The seed", least=0, most=LARGEST_SEED)
    alpha: float | None = setting(
        None, "The size of a parameter's first update. The paper's is 1.", label="α", above=0, most=100
    )
    beta: float | None = setting(
        None, "How fast the updates shrink. The paper's is 0.1.", label="β", least=0, most=1000
    )
    answer_options: str | None = setting(
        None,
        "For multiple choice: the number of options, such as 4, or a custom field that holds it. "
        "A guess is then right once in that many. By default, there is no guessing floor.",
        label="Options to guess from",
    )

    def __post_init__(self) -> None:
        if fault := first_fault(self):
            raise InputError(fault)
        object.__setattr__(self, "answer_options", checked_options(self.answer_options))
        if self.levels is not None:
            object.__setattr__(
                self, "levels", (self.levels,) if isinstance(self.levels, str) else tuple(self.levels)
            )
        if self.levels and not len(set(self.levels)) == len(self.levels) <= MOST_LEVELS:
            raise InputError(f"Give up to {MOST_LEVELS} levels, each once.")
        if self.tune and self.protocol == "online":
            raise InputError("Tuning needs training students, and so the split protocol.")
        if self.tune and None not in (self.alpha, self.beta):
            raise InputError("With alpha and beta both given, there is nothing to tune. Leave one out.")


def elo_options(log: Log) -> dict[str, Any]:
    median = median_seconds(response_seconds(log)[log.graded()])
    return {
        GROUPINGS: list(with_levels(log).kc_models),
        "has_times": median is not None,
        "has_skips": "skipped" in log.rows.column_names and bool(log.column("skipped").any()),
        "median_seconds": median,
    }


def with_defaults(
    settings: EloSettings, log: Log, answers: Answers, aics: Mapping[str, float] | None
) -> EloSettings:
    """Fills in the choices that were left to the study. A rate stays None only if it is to be tuned."""
    concepts = settings.concepts or default_concepts(log, aics)
    # The other defaults follow the concepts, but never to a model that a search found.
    followed = default_concepts(log, aics) if is_found(log, concepts) else concepts
    alpha, beta = settings.alpha, settings.beta
    tune = settings.protocol == "split" and settings.tune is not False and None in (alpha, beta)
    if not tune:
        alpha, beta = ALPHA if alpha is None else alpha, BETA if beta is None else beta
    return replace(
        settings,
        concepts=concepts,
        levels=default_levels(log, followed) if settings.levels is None else settings.levels,
        afm_model=settings.afm_model or followed or UNIQUE_STEP,
        fast_seconds=answers.fast_seconds,
        tune=tune,
        alpha=alpha,
        beta=beta,
    )


def rates_in_words(settings: Mapping[str, Any]) -> str:
    """Describes the rates in a summary's `settings`."""
    rates = {"α": settings["alpha"], "β": settings["beta"]}
    parts = [f"{name} = {rate:g}" for name, rate in rates.items() if rate is not None]
    if tuned := [name for name, rate in rates.items() if rate is None]:
        return ", and ".join([*parts, f"{' and '.join(tuned)} tuned on each run's training students"])
    return f"{' and '.join(parts)}, not tuned"


def supported_variants(settings: EloSettings, answers: Answers) -> tuple[list[Variant], list[str]]:
    """The variants to run, and why the others are left out."""
    reasons: dict[tuple[Any, ...], str] = {}
    if settings.concepts is None:
        reasons["concept",] = (
            "The concept model is left out: no hierarchy or KC model groups the items, "
            "not counting any that a search found."
        )
    if not settings.levels:
        reasons["hierarchical",] = "The hierarchical model is left out: there are no levels."
    if answers.fast_seconds is None:
        reasons[TIME_MODELS[1:]] = "The time models are left out: the log has no response times."
    if not answers.stream.skipped.any():
        reasons[True,] = "Skip handling is left out: the log marks no skips."
    absent = {choice for choices in reasons for choice in choices}
    variants = map(Variant._make, product(DOMAINS, TIME_MODELS, (False, True)))
    return [variant for variant in variants if absent.isdisjoint(variant)], list(reasons.values())
