"""Wheel-spinning: ten opportunities at a KC without three right in a row (Beck and Gong, 2013)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from studentmodels.practice.histories import Histories
from studentmodels.practice.significance import at_least, stand_out

OPPORTUNITIES, IN_A_ROW = 10, 3


@dataclass(frozen=True, eq=False)
class WheelSpinning:
    """By chance means: if each answer had the success rate of its KC at its opportunity, whoever gave it."""

    run_ends_at: NDArray[np.int32]
    """By history, the opportunity of the third right answer in a row, or `NEVER`."""
    spins: NDArray[np.bool_]
    chance: NDArray[np.float64]
    """By history, that it would spin by chance. It is 0 if it ended too soon to tell."""
    students_by_chance: float
    beyond_chance: NDArray[np.bool_]
    """By position among the log's students: whether they spin on more KCs than chance explains."""


def wheel_spinning(histories: Histories, students: int, kcs: int) -> WheelSpinning:
    in_a_row = histories.correct & (histories.opportunity >= IN_A_ROW)
    for back in range(1, IN_A_ROW):
        in_a_row &= np.roll(histories.correct, back)
    run_ends_at = histories.first(in_a_row)
    spins = (histories.lengths >= OPPORTUNITIES) & (run_ends_at > OPPORTUNITIES)
    can_tell = spins | (run_ends_at <= OPPORTUNITIES)

    expected = _without_a_run(histories, kcs) * _staying(histories, run_ends_at, kcs)
    told = np.bincount(histories.kc, can_tell, kcs)
    chance = np.minimum(expected / np.maximum(told, 1), 1)[histories.kc] * can_tell

    trials, spun, total = (
        np.bincount(histories.student, each, students) for each in (can_tell, spins, chance)
    )
    p_values = np.where(trials > 0, at_least(spun, trials, total / np.maximum(trials, 1)), np.nan)
    never_spins = np.ones(students)
    np.multiply.at(never_spins, histories.student, 1 - chance)
    return WheelSpinning(run_ends_at, spins, chance, float(np.sum(1 - never_spins)), stand_out(p_values))


def _without_a_run(histories: Histories, kcs: int) -> NDArray[np.float64]:
    """By KC, the chance of ten answers without three right in a row."""
    streaks = np.zeros((IN_A_ROW, kcs))  # The chance of each length of streak, with no run so far.
    streaks[0] = 1
    for earlier in range(OPPORTUNITIES):
        there = histories.lengths > earlier
        kc, correct = histories.kc[there], histories.correct[histories.starts[there] + earlier]
        rate = np.bincount(kc, correct, kcs) / np.maximum(np.bincount(kc, minlength=kcs), 1)
        streaks = np.vstack([streaks.sum(axis=0) * (1 - rate), streaks[:-1] * rate])
    return streaks.sum(axis=0)


def _staying(histories: Histories, run_ends_at: NDArray[np.int32], kcs: int) -> NDArray[np.float64]:
    """By KC, how many students would stay for ten opportunities if they had no run.

    A tutor may move students on after a run, so only those without one tell how long students stay.
    """
    staying = np.bincount(histories.kc, minlength=kcs).astype(np.float64)
    for answers in range(1, OPPORTUNITIES):
        waiting = (histories.lengths >= answers) & (run_ends_at > answers)
        going_on = np.bincount(histories.kc, waiting & (histories.lengths > answers), kcs)
        staying *= going_on / np.maximum(np.bincount(histories.kc, waiting, kcs), 1)
    return staying
