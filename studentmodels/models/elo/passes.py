"""One pass over some answers, predicting each and then learning from it, for eight variants at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.online import Answer, Moment, Task
from studentmodels.models.elo.answers import Answers, Stream
from studentmodels.models.elo.skills import Domain, Paths
from studentmodels.models.elo.variants import DOMAINS, TIME_MODELS
from studentmodels.solver.lanes import (
    WIDTH,
    LaneArray,
    Lanes,
    absolute,
    add_to,
    lane_arrays,
    load,
    spread,
    store,
    where,
)
from studentmodels.solver.logistic import odds_of
from studentmodels.support.compiled import kernel, subroutine

ALPHA, BETA = 1.0, 0.1
"""The paper's."""
USUAL_RATES = np.array([[ALPHA], [BETA]])

_ITEM_AVERAGE, _, _CONCEPT, _HIERARCHICAL = range(len(DOMAINS))
SKILLS_ALPHA, ITEMS_ALPHA = 0, 2
_NEAR_ZERO = 0.1


class _Masks(NamedTuple):
    """A bit for each lane that has the time model, or that handles skips."""

    threshold: int
    exponential: int
    linear: int
    high_stakes: int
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
    """The last axis of each array is the variant's place among those that were asked for."""

    predicted: LaneArray
    """For the scored answers."""
    squared_error: NDArray[np.float64]
    """Against each variant's own r or score, summed over all answers."""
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

    `variants` are `Variant.code`s, which may repeat so that one variant can try several rates at once.
    `rates` has α above β, for all the variants or for each.
    """
    rates = np.broadcast_to(rates, (2, len(variants)))
    first, *rest = parts = [
        _run_lanes(
            answers, domain, sequence, scored, rates[:, at : at + WIDTH], variants[at : at + WIDTH], start
        )
        for at in range(0, len(variants), WIDTH)
    ]
    if not rest:
        return first
    by_variant = ("predicted", "squared_error", "difficulties", "skills")
    joined = {name: np.concatenate([getattr(part, name) for part in parts], -1) for name in by_variant}
    return replace(first, **joined)


def _run_lanes(
    answers: Answers,
    domain: Domain,
    sequence: NDArray[np.integer],
    scored: int,
    rates: LaneArray,
    variants: Sequence[int],
    start: Start | None,
) -> Pass:
    """Up to `WIDTH` variants, one in each lane. Spare lanes have rates of 0, and are dropped."""
    skills, stream = len(domain.student_of_skill), answers.stream
    longest_run = min(int(np.count_nonzero(stream.skipped)), len(sequence))
    counters = (
        np.zeros(shape, np.uint32)
        for shape in (skills, answers.items, answers.students, (longest_run + 1, 2))
    )
    state = _State._make((*lane_arrays(skills, answers.items, 3, scored, 1), *counters))
    used = slice(len(variants))
    state.rates[:, used] = rates[0] * (not start or start.learns_skills), rates[1], rates[0] * (not start)
    if start:
        state.difficulties[:], state.skills[:] = start.difficulties[:, None], start.skills[:, None]
    _learn(stream, domain.paths, _masks(variants), state, sequence.astype(np.uint32, copy=False))
    difficulties = state.difficulties
    if domain.paths.domain == _ITEM_AVERAGE:
        difficulties = 1 - difficulties / np.maximum(state.item_updates, 1)[:, None]
    return Pass(
        state.predicted[:, used],
        state.squared_error[0, used],
        difficulties[:, used],
        state.item_updates,
        state.skills[:, used],
        state.skill_updates,
    )


class EloStudent:
    """A student of the plain variant, with a pass for each answer. The difficulties stay fixed."""

    def __init__(
        self, domain: str, difficulties: NDArray[np.float64], skills: int, alpha: float, beta: float
    ) -> None:
        self._difficulties, self._masks, self._sequence = difficulties, _masks([0]), np.zeros(1, np.uint32)
        zeros = (np.zeros(1, kind) for kind in (np.uint32, np.uint32, np.uint8, np.uint8))
        self._stream = Stream._make((*zeros, np.zeros((1, 3)), np.zeros(1), np.zeros(1)))
        self._paths = Paths(DOMAINS.index(domain), np.zeros(2, np.uint32), np.zeros(skills, np.uint32))
        counters = (np.zeros(shape, np.uint32) for shape in (skills, 1, 1, (1, 2)))
        self._learning = _State._make((*lane_arrays(skills, 1, 3, 1, 1), *counters))
        self._learning.rates[:2, 0] = alpha, beta
        # With rates of 0 and counters of its own, a pass leaves the student as they were.
        self._looking = self._learning._replace(
            rates=lane_arrays(3)[0], skill_updates=np.zeros(skills, np.uint32)
        )

    def predict(self, task: Task, moment: Moment) -> float:
        self._run(task, self._looking)
        return float(self._looking.predicted[0, 0])

    def observe(self, task: Task, answer: Answer) -> None:
        self._stream.correct[0] = answer.correct
        self._run(task, self._learning)

    def _run(self, task: Task, state: _State) -> None:
        self._paths.starts[1], self._paths.skills[: len(task.kcs)] = len(task.kcs), task.kcs
        state.difficulties[0, 0] = self._difficulties[task.step]
        _learn(self._stream, self._paths, self._masks, state, self._sequence)


def _masks(variants: Sequence[int]) -> _Masks:
    masks, skips = [0] * len(TIME_MODELS), 0
    for lane, variant in enumerate(variants):
        time, handles_skips = divmod(variant, 2)
        masks[time] |= 1 << lane
        skips |= handles_skips << lane
    return _Masks._make((*masks[1:], skips))


@subroutine
def next_rate(rates: LaneArray, alpha: int, updates: NDArray[np.uint32], at: int) -> Lanes:
    # U(n) = α / (1 + β · n)
    updates[at] += 1
    return load(rates, alpha) / (1.0 + load(rates, 1) * (updates[at] - 1))


@subroutine
def _expected_score(against: Lanes, odds: Lanes) -> tuple[Lanes, Lanes]:
    """coth Δ − 1/Δ as a numerator and a denominator, from −Δ and exp(−Δ).

    The logistic needs that exponential too, and sharing it and the division saves much of a pass's time.
    """
    square, gap = against * against, 1.0 - odds * odds
    # Near 0 the two terms cancel, so the series stands in.
    is_near = absolute(against) < _NEAR_ZERO
    series = against * (square * (1 / 45 - square * (2 / 945 - square * (1 / 4725))) - 1 / 3)
    return where(is_near, series, against * (2.0 - gap) + gap), where(is_near, 1.0, against * gap)


@kernel
def _learn(stream: Stream, paths: Paths, masks: _Masks, state: _State, sequence: NDArray[np.uint32]) -> None:
    students, items, correct, skipped, rewards, scores, guesses = stream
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
            reward = where(masks.high_stakes, (1 + scores[answer]) / 2, reward)
            error = chance - reward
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
            # p = answering · (g + (1 − g) · logistic) = floor + span · logistic
            floor = answering * guesses[answer]
            span = answering - floor
            against, in_favour = odds_of(difficulty - skill)
            chance = floor + span * (in_favour / (in_favour + against))
            error, target = chance - reward, reward - floor
            if masks.high_stakes:
                above, below = _expected_score(difficulty - skill, against / in_favour)
                error = where(masks.high_stakes, above / below - scores[answer], error)
                target = where(masks.high_stakes, scores[answer], target)
            add_to(difficulties, item, next_rate(rates, ITEMS_ALPHA, item_updates, item) * error)
            for place in range(first, end):
                node = path[place]
                rate, old = next_rate(rates, SKILLS_ALPHA, skill_updates, node), load(skills, node)
                if domain == _HIERARCHICAL:
                    # rate · (r − p′), on the path down to this node with its ancestors already updated.
                    # Each level waits for the one above, so as little as possible follows the logistic.
                    difficulty -= old
                    against, in_favour = odds_of(difficulty)
                    above, below = span * in_favour, in_favour + against
                    if masks.high_stakes:
                        score_above, score_below = _expected_score(difficulty, against / in_favour)
                        above = where(masks.high_stakes, score_above, above)
                        below = where(masks.high_stakes, score_below, below)
                    expected = rate * above / below
                    store(skills, node, old + rate * target - expected)
                    difficulty = difficulty - rate * target + expected
                else:
                    store(skills, node, old - rate * error)
        add_to(squared_error, 0, error * error)
        if turn >= first_scored:
            store(predicted, turn - first_scored, chance)
