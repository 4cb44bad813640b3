"""One pass over some answers, predicting each and then learning from it, for eight variants at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.models.elo.answers import Answers, Stream
from studentmodels.models.elo.skills import Domain, Paths
from studentmodels.models.elo.variants import DOMAINS, TIME_MODELS
from studentmodels.solver.lanes import (
    WIDTH,
    LaneArray,
    Lanes,
    add_to,
    lane_arrays,
    load,
    spread,
    store,
    where,
)
from studentmodels.solver.logistic import scaled_logistic
from studentmodels.support.compiled import kernel, subroutine

ALPHA, BETA = 1.0, 0.1
"""The paper's."""
USUAL_RATES = np.array([[ALPHA] * WIDTH, [BETA] * WIDTH])

_ITEM_AVERAGE, _, _CONCEPT, _HIERARCHICAL = range(len(DOMAINS))
_SKILLS_ALPHA, _ITEMS_ALPHA = 0, 2


class _Masks(NamedTuple):
    """A bit for each lane that has the time model, or that handles skips."""

    threshold: int
    exponential: int
    linear: int
    skips: int


class Start(NamedTuple):
    """Parameters that an earlier pass fitted. The difficulties stay as they are."""

    difficulties: NDArray[np.float64]
    skills: NDArray[np.float64]
    learns_skills: bool


class _State(NamedTuple):
    skills: LaneArray
    difficulties: LaneArray
    """For the item average, the sum of each item's r."""
    rates: LaneArray
    """The skills' α, then β, then the difficulties' α."""
    predicted: LaneArray
    squared_error: LaneArray
    skill_updates: NDArray[np.uint32]
    item_updates: NDArray[np.uint32]
    skips_in_a_row: NDArray[np.uint32]
    after_skips: NDArray[np.uint32]
    """By the length of a run of skips: the answers that followed one, and those that were no skip."""


@dataclass(frozen=True, eq=False)
class Pass:
    """The last axis of each array is the variant's lane."""

    predicted: LaneArray
    """For the scored answers."""
    squared_error: NDArray[np.float64]
    """Against each variant's own r, summed over all answers."""
    difficulties: LaneArray
    """For the item average, 1 minus the item's mean r."""
    item_answers: NDArray[np.uint32]
    skills: LaneArray
    skill_answers: NDArray[np.uint32]


def run_pass(
    answers: Answers,
    domain: Domain,
    sequence: NDArray[np.integer],
    scored: int = 0,
    rates: LaneArray = USUAL_RATES,
    variants: Sequence[int] = range(WIDTH),
    start: Start | None = None,
) -> Pass:
    """Goes through the answers at `sequence`, and keeps the predictions of the last `scored` of them.

    `variants` says by `Variant.lane` what each lane runs, so that one variant can try several rates at once.
    """
    skills, stream = len(domain.student_of_skill), answers.stream
    longest_run = min(int(np.count_nonzero(stream.skipped)), len(sequence))
    counters = (
        np.zeros(shape, np.uint32)
        for shape in (skills, answers.items, answers.students, (longest_run + 1, 2))
    )
    state = _State._make((*lane_arrays(skills, answers.items, 3, scored, 1), *counters))
    state.rates[:] = rates[0] * (not start or start.learns_skills), rates[1], rates[0] * (not start)
    if start:
        state.difficulties[:], state.skills[:] = start.difficulties[:, None], start.skills[:, None]
    _learn(stream, domain.paths, _masks(variants), state, sequence.astype(np.uint32, copy=False))
    difficulties = state.difficulties
    if domain.paths.domain == _ITEM_AVERAGE:
        difficulties = 1 - difficulties / np.maximum(state.item_updates, 1)[:, None]
    return Pass(
        state.predicted,
        state.squared_error[0],
        difficulties,
        state.item_updates,
        state.skills,
        state.skill_updates,
    )


def _masks(variants: Sequence[int]) -> _Masks:
    masks, skips = [0] * len(TIME_MODELS), 0
    for lane, variant in enumerate(variants):
        time, handles_skips = divmod(variant, 2)
        masks[time] |= 1 << lane
        skips |= handles_skips << lane
    return _Masks._make((*masks[1:], skips))


@subroutine
def _next_rate(rates: LaneArray, alpha: int, updates: NDArray[np.uint32], at: int) -> Lanes:
    # U(n) = α / (1 + β · n)
    updates[at] += 1
    return load(rates, alpha) / (1.0 + load(rates, 1) * (updates[at] - 1))


@kernel
def _learn(stream: Stream, paths: Paths, masks: _Masks, state: _State, sequence: NDArray[np.uint32]) -> None:
    students, items, correct, skipped, rewards = stream
    domain, starts, path = paths
    skills, difficulties, rates, predicted, squared_error, skill_updates, item_updates, runs, after_skips = (
        state
    )
    first_scored, total_reward = len(sequence) - len(predicted), spread(0.0)
    for turn in range(len(sequence)):
        answer = sequence[turn]
        student, item = students[answer], items[answer]
        reward = where(masks.threshold, rewards[answer, 0], correct[answer])
        reward = where(masks.exponential, rewards[answer, 1], where(masks.linear, rewards[answer, 2], reward))

        run, answering = runs[student], spread(1.0)
        if run:
            answering = where(masks.skips, (after_skips[run, 1] + 1) / (after_skips[run, 0] + 2), 1.0)
            after_skips[run, 0] += 1
            after_skips[run, 1] += 1 - skipped[answer]
        runs[student] = (run + 1) * skipped[answer]

        difficulty = load(difficulties, item)
        if domain == _ITEM_AVERAGE:
            overall = total_reward / turn if turn else spread(0.5)
            chance = (difficulty / item_updates[item] if item_updates[item] else overall) * answering
            total_reward += reward
            add_to(difficulties, item, reward)
            item_updates[item] += 1
        else:
            first, end = starts[answer], starts[answer + 1]
            skill = spread(0.0)
            for place in range(first, end):
                skill += load(skills, path[place])
            if domain == _CONCEPT:
                skill = skill * (1 / (end - first))
            chance = scaled_logistic(answering, difficulty - skill)
            add_to(
                difficulties, item, _next_rate(rates, _ITEMS_ALPHA, item_updates, item) * (chance - reward)
            )
            for place in range(first, end):
                node = path[place]
                rate, old = _next_rate(rates, _SKILLS_ALPHA, skill_updates, node), load(skills, node)
                if domain == _HIERARCHICAL:
                    # rate · (r − p′), on the path down to this node with its ancestors already updated.
                    # Each level waits for the one above, so as little as possible follows the logistic.
                    difficulty -= old
                    expected = scaled_logistic(rate * answering, difficulty)
                    store(skills, node, old + rate * reward - expected)
                    difficulty = difficulty - rate * reward + expected
                else:
                    store(skills, node, old + rate * (reward - chance))
        add_to(squared_error, 0, (chance - reward) * (chance - reward))
        if turn >= first_scored:
            store(predicted, turn - first_scored, chance)
