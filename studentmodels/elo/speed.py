"""How well the speed model predicts response times, and whether speed goes with skill."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from studentmodels.elo.intervals import Interval, over_runs, rank_correlation
from studentmodels.elo.protocols import training_students
from studentmodels.models.elo.answers import Answers
from studentmodels.models.elo.passes import Pass
from studentmodels.models.elo.skills import Domain
from studentmodels.models.elo.speed import SpeedPass, run_speed_pass, times_of
from studentmodels.models.elo.tuning import Grid, tuning_sample, walk
from studentmodels.solver.lanes import LaneArray

_FIRST_PAIR = (0.25, 0.1)
_WITH_AND_WITHOUT = (1, 0)
"""The model is fitted with students' speeds, and without them.

Intensities alone can beat the item's mean time, so only the difference between the two shows speed.
"""
_RUNAWAY_RMSE = 100
"""An error in log time this large means that the estimates have diverged."""
_FIGURES = (
    "rmse",
    "baseline_rmse",
    "rmse_change",
    "change_from_speeds",
    "speed_with_skill",
    "intensity_with_difficulty",
)


def speed_study(
    answers: Answers,
    splits: Sequence[NDArray[np.bool_]],
    grid: Grid,
    seed: int,
    basic: Domain,
    accuracy: Pass,
    pool: Executor,
    checkpoint: Callable[[], None],
) -> dict[str, Any] | None:
    """Fits and scores the speed model, and correlates it with `accuracy`, the basic Elo model's pass.

    That pass's first variant has seen no times, so shared inputs cannot cause the correlation.

    Gives each of `_FIGURES` with its interval, the timed `answers`, `students` and `items`, and the rates.
    """
    if answers.fast_seconds is None:
        return None
    times, is_timed = times_of(answers), ~np.isnan(answers.seconds)
    timed = np.flatnonzero(is_timed)

    def tuned(held: NDArray[np.bool_]) -> LaneArray:
        sample = tuning_sample(answers, training_students(answers, held, seed))
        sample = sample[is_timed[sample]]

        def errors(has_speeds: Sequence[int], rates: LaneArray) -> NDArray[np.float64]:
            return run_speed_pass(answers, times, sample, len(sample), rates, has_speeds).rmse

        return walk(grid, _FIRST_PAIR, _WITH_AND_WITHOUT, errors)

    def score(held: NDArray[np.bool_]) -> list[float]:
        checkpoint()
        is_held = held[times.student[timed]]
        if not (scored := int(np.count_nonzero(is_held))):
            return [np.nan] * 3
        sequence = np.append(timed[~is_held], timed[is_held])
        done = run_speed_pass(answers, times, sequence, scored, tuned(held), _WITH_AND_WITHOUT)
        return [*done.rmse, done.baseline_rmse]

    rmse, without_speeds, baseline = np.array(list(pool.map(score, splits))).T
    rates = tuned(np.zeros(answers.students, np.bool_))
    whole = run_speed_pass(answers, times, timed, len(timed), rates, _WITH_AND_WITHOUT)
    ran_away = bool((np.concatenate([rmse, without_speeds, whole.rmse]) > _RUNAWAY_RMSE).any())
    intervals = [Interval(None)] * len(_FIGURES)
    if not ran_away:
        by_run = (rmse, baseline, rmse - baseline, rmse - without_speeds)
        intervals = [*map(over_runs, by_run), *_correlations(whole, basic, accuracy)]
    found = {
        "answers": len(timed),
        "students": int(np.count_nonzero(whole.student_answers)),
        "items": int(np.count_nonzero(whole.item_answers)),
        "alpha": rates[0, 0].item(),
        "beta": rates[1, 0].item(),
        "ran_away": ran_away,
    }
    for name, interval in zip(_FIGURES, intervals, strict=True):
        found |= interval.as_row(name)
    return found


def _correlations(speed: SpeedPass, basic: Domain, accuracy: Pass) -> tuple[Interval, Interval]:
    students, items = speed.student_answers[basic.student_of_skill] > 0, speed.item_answers > 0
    return (
        rank_correlation(speed.speeds[basic.student_of_skill[students], 0], accuracy.skills[students, 0]),
        rank_correlation(speed.intensities[items, 0], accuracy.difficulties[items, 0]),
    )


def speed_in_words(speed: Mapping[str, Any]) -> list[str]:
    """Describes a summary's `speed`."""
    if speed["ran_away"]:
        return [
            f"The speed model's estimates grow without limit at α = {speed['alpha']:g} and "
            f"β = {speed['beta']:g}, so it has no figures. Give a smaller α."
        ]
    skill, difficulty = (
        Interval.from_row(speed, name) for name in ("speed_with_skill", "intensity_with_difficulty")
    )
    by_skill = {
        1: "Faster students are more skilled",
        0: "Speed has no clear link with skill",
        -1: "Faster students are less skilled",
    }
    by_difficulty = {
        1: "Items that take longer are harder",
        0: "An item's time intensity has no clear link with its difficulty",
        -1: "Items that take longer are easier",
    }
    return [
        *_accuracy_in_words(speed),
        _link_in_words(skill, by_skill, "students"),
        _link_in_words(difficulty, by_difficulty, "items"),
    ]


def _accuracy_in_words(speed: Mapping[str, Any]) -> list[str]:
    if speed["rmse"] is None:
        return ["No held-out student has a response time, so the speed model has no RMSE."]
    change, own = (Interval.from_row(speed, name) for name in ("rmse_change", "change_from_speeds"))
    figures = f"RMSE in log time is {speed['rmse']:.4f}, against {speed['baseline_rmse']:.4f}"
    if change.low is None:
        return [
            f"The speed model's {figures} for the item's mean log time so far.",
            f"Over intensities alone, speeds change the RMSE by {own.mean:+.4f}.",
        ]
    verdict = {-1: "beats", 0: "cannot be told from", 1: "loses to"}[change.sign]
    differ = "Students differ in speed" if own.sign < 0 else "Knowing a student's speed brings no clear gain"
    return [
        f"The speed model {verdict} the item's mean log time so far: its {figures}, "
        f"a change of {_with_ends(change, 4)}.",
        f"{differ}: over intensities alone, speeds change the RMSE by {_with_ends(own, 4)}.",
    ]


def _with_ends(interval: Interval, digits: int) -> str:
    return f"{interval.mean:+.{digits}f} ({interval.low:+.{digits}f} to {interval.high:+.{digits}f})"


def _link_in_words(link: Interval, verdicts: Mapping[int, str], things: str) -> str:
    if link.mean is None:
        return f"The {things} with a time are too few, or too alike, for a correlation."
    return f"{verdicts[link.sign]}: Spearman's correlation is {_with_ends(link, 2)}."
