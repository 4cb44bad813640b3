"""The features of a row, from the student's earlier rows and from other students' norms.

`walk` is the only code that computes them. It takes a log's rows at once, or one student's as they come.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask
from studentmodels.models.boosted.history import (
    MEASURE_SUMMARIES,
    SUMMARIES,
    forget_others,
    remember,
    summarise,
    summary_width,
)
from studentmodels.models.boosted.inputs import DURATIONS, GAP, Floats, Inputs, Members, Rows, Scope
from studentmodels.models.boosted.links import (
    LINK_FEATURES,
    WINDOW,
    LinkIndex,
    Recent,
    add_link_features,
    index_links,
    no_recent_rows,
)
from studentmodels.models.boosted.norms import STEP_VALUES, Layout, Norms
from studentmodels.models.boosted.tracking import expect, no_skills, priors_of, revise
from studentmodels.support.compiled import kernel_with, subroutine


class Aspect(IntEnum):
    """A group of features."""

    STEP = 0
    OVERALL = 1
    KCS = 2
    HIERARCHY = 3
    SAME_STEP = 4
    LINKS = 5
    TIMES = 6
    DURATIONS = 7
    STRUGGLES = 8


_ASPECTS = {
    Scope.OVERALL: Aspect.OVERALL,
    Scope.KC: Aspect.KCS,
    Scope.KC_SET: Aspect.KCS,
    Scope.STEP: Aspect.SAME_STEP,
}
_FULLY_SUMMARISED = (Scope.OVERALL, Scope.KC_SET, Scope.STEP)
_BRIEF_SUMMARIES = ("count", "last_residual", "rows_since", "time_since", "residual_0.8", "residual_1.0")
_COMPARED_WITH_LAST_STEP = tuple(map(STEP_VALUES.index, ("easiness", "easiness_of_kind", "popularity")))
_LINKS_IN_LOGITS = tuple(map(LINK_FEATURES.index, ("last", "near", "far", "transition")))
_DISCRIMINATION, _TYPICAL_PLACE = map(STEP_VALUES.index, ("discrimination", "typical_place"))
_LEAST_INFORMATION = np.float32(0.05)

# Where a row's values are kept before the features are picked from them.
_SCALED_SKILL = len(STEP_VALUES)
_AHEAD = _SCALED_SKILL + 1
_CHANGES = _AHEAD + 1
_LINKS = _CHANGES + len(_COMPARED_WITH_LAST_STEP)
_SCALED_LINKS = _LINKS + len(LINK_FEATURES)
_SKILLS = _SCALED_LINKS + len(_LINKS_IN_LOGITS)
_USUAL = _SKILLS + len(Scope)
"""Each measure's usual value on the step. Each scope's summaries follow."""


class Features(NamedTuple):
    values: Floats
    """Features by rows."""
    aspects: NDArray[np.int64]


class Yardstick(NamedTuple):
    """Norms, arranged for `walk`."""

    steps: Floats
    typical_chance: Floats
    links: LinkIndex
    priors: NDArray[np.float64]
    places: NDArray[np.int64]
    """Of each feature, among a row's values."""


class Memory(NamedTuple):
    """All that is kept of a student's earlier rows. The first three are by group."""

    skills: NDArray[np.float64]
    owners: NDArray[np.int64]
    summaries: NDArray[np.float64]
    recent: Recent
    progress: NDArray[np.float64]
    """The student, their number of rows, and their latest time."""


def yardstick_of(layout: Layout, norms: Norms) -> Yardstick:
    with np.errstate(over="ignore"):
        typical_chance = 1 / (1 + np.exp(-norms.steps[:, 0].copy()))
    links = index_links(norms.links, len(norms.steps))
    return Yardstick(norms.steps, typical_chance, links, priors_of(layout.scopes), columns_of(layout)[1])


def empty_memory(layout: Layout, groups: int) -> Memory:
    summaries = np.empty((groups, summary_width(len(layout.measures))))
    return Memory(no_skills(groups), np.full(groups, -1), summaries, no_recent_rows(), np.full(3, -1.0))


def columns_of(layout: Layout) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each feature's aspect, and its place among a row's values."""
    summaries = _USUAL + len(layout.measures) + summary_width(len(layout.measures)) * np.arange(len(Scope))
    columns = [(Aspect.OVERALL if place == _AHEAD else Aspect.STEP, place) for place in range(_LINKS)]
    columns += [(Aspect.LINKS, place) for place in range(_LINKS, _SKILLS)]
    for place, scope in enumerate(layout.scopes):
        aspect = _ASPECTS.get(scope, Aspect.HIERARCHY)
        columns.append((aspect, _SKILLS + place))
        for name in SUMMARIES if scope in _FULLY_SUMMARISED else _BRIEF_SUMMARIES:
            own = Aspect.TIMES if name == "time_since" else aspect
            columns.append((own, summaries[place] + SUMMARIES.index(name)))
    for number, name in enumerate(layout.measures):
        aspect = Aspect.DURATIONS if name in (*DURATIONS, GAP) else Aspect.STRUGGLES
        columns.append((aspect, _USUAL + number))
        for place, scope in enumerate(layout.scopes):
            if scope in _FULLY_SUMMARISED:
                first = summaries[place] + summary_width(number)
                columns += [(aspect, first + each) for each in range(len(MEASURE_SUMMARIES))]
    aspects, places = zip(*columns, strict=True)
    return np.array(aspects, np.int64), np.array(places, np.int64)


def features_of(
    inputs: Inputs, layout: Layout, members: Members, norms: Norms, chosen: NDArray[np.int64], wanted: Mask
) -> Features:
    """Of the `wanted` among the `chosen` rows, each from the chosen ones before it."""
    aspects, memory = columns_of(layout)[0], empty_memory(layout, members.groups)
    values = np.empty((len(aspects), np.count_nonzero(wanted)), np.float32)
    measures = inputs.measured(layout.measures, chosen)
    walk(yardstick_of(layout, norms), inputs.rows, members, chosen, wanted, measures, True, memory, values)
    return Features(values, aspects)


@kernel_with(expect, summarise, add_link_features)
def walk(
    yardstick: Yardstick,
    rows: Rows,
    members: Members,
    chosen: NDArray[np.int64],
    wanted: Mask,
    measures: Floats,
    answered: bool,
    memory: Memory,
    features: Floats,
) -> None:
    """Writes a column of `features` for each `wanted` row, and adds rows that are `answered` to `memory`."""
    norms, typical_chance, links, priors, places = yardstick
    students, steps, tasks, correct, started, ended = rows
    skill_state, owners, summaries, recent, progress = memory
    skills, deviations = np.empty((1, len(priors)), np.float32), np.empty(measures.shape[1], np.float32)
    first_summary = _USUAL + len(deviations)
    found = np.empty(first_summary + len(priors) * summaries.shape[1], np.float32)
    written = 0
    for number, row in enumerate(chosen):
        student, step, task = students[row], steps[row], tasks[row]
        if progress[0] != student:
            progress[0], progress[1], progress[2] = student, 0, math.nan
        # A start before the last row's end would show that this step was failed, left and taken up again.
        at, now = int(progress[1]), _later(progress[2], started[row])
        skills.fill(0)
        chance, variance = expect(members, task, student, norms[step, 0], priors, skill_state, skills, 0)
        forget_others(members, task, student, owners, summaries)
        if wanted[number]:
            found.fill(0)
            summarise(members, task, at, now, summaries, found, first_summary)
            add_link_features(links, step, recent, at, found, _LINKS)
            last_step = recent.step[(at - 1) % WINDOW] if at else step
            _combine(norms, step, last_step, skills, np.float32(chance), first_summary, found)
            for feature in range(len(places)):
                features[feature, written] = found[np.uint64(places[feature])]
            written += 1
        if answered:
            for measure in range(len(deviations)):
                deviation = measures[number, measure] - norms[step, len(STEP_VALUES) + measure]
                deviations[measure] = 0 if math.isnan(deviation) else deviation
            # Summaries are of the residuals for a typical student, so they keep what the tracking explains.
            residual, end = np.float32(correct[row]) - typical_chance[step], _later(now, ended[row])
            remember(members, task, at, end, correct[row], residual, deviations, summaries)
            revise(members, task, correct[row], chance, variance, priors, skill_state)
            recent.step[at % WINDOW], recent.correct[at % WINDOW] = step, correct[row]
            recent.residual[at % WINDOW] = np.float32(correct[row]) - np.float32(chance)
            progress[1], progress[2] = at + 1, end


@subroutine
def _combine(
    norms: Floats,
    step: int,
    last_step: int,
    skills: Floats,
    chance: np.float32,
    first_summary: int,
    found: Floats,
) -> None:
    """Completes a row's values, once its links and summaries are there."""
    one, skill = np.float32(1), np.float32(0)
    for place in range(norms.shape[1]):
        found[place if place < len(STEP_VALUES) else _USUAL + place - len(STEP_VALUES)] = norms[step, place]
    for scope in range(skills.shape[1]):
        found[_SKILLS + scope] = skills[0, scope]
        skill += skills[0, scope]
    found[_SCALED_SKILL] = norms[step, _DISCRIMINATION] * skill
    # The first summary of the first scope counts all earlier rows.
    found[_AHEAD] = found[first_summary] - norms[step, _TYPICAL_PLACE]
    for number, place in enumerate(_COMPARED_WITH_LAST_STEP):
        found[_CHANGES + number] = norms[last_step, place] - norms[step, place]
    to_logits = one / (chance * (one - chance) + _LEAST_INFORMATION)
    for number, place in enumerate(_LINKS_IN_LOGITS):
        found[_SCALED_LINKS + number] = found[_LINKS + place] * to_logits


@subroutine
def _later(a: float, b: float) -> float:
    """Of those that are known."""
    return b if math.isnan(a) or b > a else a
