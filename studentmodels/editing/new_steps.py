"""KCs for the steps that have none, from the steps that read most like them. No outcome plays a part."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from studentmodels.data.kc_model import NO_KC, KCModel
from studentmodels.data.kc_sets import by_step
from studentmodels.data.log import Log
from studentmodels.editing.edits import Edit
from studentmodels.editing.similar_steps import SimilarSteps
from studentmodels.errors import InputError
from studentmodels.support.grouping import Integers
from studentmodels.support.wording import quoted

NEIGHBOURS = 5
LEAST_SIMILARITY = 0.3
_SHARPNESS = 4
"""A vote is the similarity to this power, so that one near copy outweighs several loose matches."""


@dataclass(frozen=True)
class SimilarStep:
    step: int
    """A position in `log.steps`."""
    kcs: tuple[str, ...]
    similarity: float


@dataclass(frozen=True)
class KCSuggestion:
    step: int
    kcs: tuple[str, ...]
    similarity: float
    """Of the nearest step that has these KCs, up to 1."""
    agreement: float
    """These KCs' share of the votes."""
    similar: tuple[SimilarStep, ...]
    """The steps that voted, nearest first."""

    @property
    def edit(self) -> Edit:
        return edit_accepting([self])


def suggest_kcs(log: Log, model: str | KCModel) -> list[KCSuggestion]:
    """A suggestion for each step that has no KC and reads like some step that has, in the log's order."""
    model = by_step(log.kc_model(model) if isinstance(model, str) else model, log)[0]
    if len(model.assigned) != len(log.steps):
        raise InputError(f"The KC model {quoted(model.name)} is of another log.")
    steps = np.flatnonzero(model.assigned == NO_KC)
    return suggest_for(steps, model, SimilarSteps(log)) if len(steps) else []


def suggest_for(steps: Integers, model: KCModel, similar_steps: SimilarSteps) -> list[KCSuggestion]:
    """The model must be held by step."""
    sets, suggestions = model.set_names(), []
    nearest = similar_steps.nearest(steps, np.flatnonzero(model.assigned != NO_KC), NEIGHBOURS)
    for step, (others, similarities) in zip(steps.tolist(), nearest, strict=True):
        similar = [
            SimilarStep(other, tuple(sets[model.assigned[other]]), similarity)
            for other, similarity in zip(others.tolist(), similarities.tolist(), strict=True)
            if similarity > 0
        ]
        if similar and (suggestion := _vote(step, similar)).similarity >= LEAST_SIMILARITY:
            suggestions.append(suggestion)
    return suggestions


def edit_accepting(suggestions: Iterable[KCSuggestion]) -> Edit:
    """One edit that gives each of these steps its suggested KCs."""
    steps_by_kc = defaultdict(list)
    for suggestion in suggestions:
        for kc in suggestion.kcs:
            steps_by_kc[kc].append(suggestion.step)
    return {"op": "assign", "steps_by_kc": dict(steps_by_kc)}


def _vote(step: int, similar: Sequence[SimilarStep]) -> KCSuggestion:
    votes: dict[tuple[str, ...], float] = defaultdict(float)
    for each in similar:
        votes[each.kcs] += each.similarity**_SHARPNESS
    kcs = max(votes, key=votes.__getitem__)
    similarity = next(each.similarity for each in similar if each.kcs == kcs)
    return KCSuggestion(step, kcs, similarity, votes[kcs] / sum(votes.values()), tuple(similar))
