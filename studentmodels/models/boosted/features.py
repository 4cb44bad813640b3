"""The features of a row, from the student's earlier rows and from other students' norms."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from studentmodels.fitting.contract import Mask
from studentmodels.models.boosted.history import MEASURE_SUMMARIES, SUMMARIES, summarise
from studentmodels.models.boosted.inputs import DURATIONS, Floats, Inputs, Members, Scope
from studentmodels.models.boosted.links import LINK_FEATURES, link_features
from studentmodels.models.boosted.norms import STEP_VALUES, Layout, Norms
from studentmodels.models.boosted.tracking import track
from studentmodels.support.grouping import run_starts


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
_COMPARED_WITH_LAST_STEP = ("easiness", "easiness_of_kind", "popularity")
_LEAST_INFORMATION = 0.05
_FULLY_SUMMARISED = (Scope.OVERALL, Scope.KC_SET, Scope.STEP)
_BRIEF_SUMMARIES = ("count", "last_residual", "rows_since", "time_since", "residual_0.8", "residual_1.0")


class Features(NamedTuple):
    values: Floats
    """Features by rows."""
    aspects: NDArray[np.int64]


def features_of(
    inputs: Inputs, layout: Layout, members: Members, norms: Norms, chosen: NDArray[np.int64], wanted: Mask
) -> Features:
    """Of the `wanted` among the `chosen` rows, each from the chosen ones before it."""
    steps, correct = inputs.rows.step.take(chosen), inputs.rows.correct.take(chosen)
    easiness = norms.steps[:, 0].copy()
    skills, chance = track(inputs.rows, members, layout.scopes, chosen, easiness)
    usual = norms.steps[:, len(STEP_VALUES) :].take(steps, axis=0)
    deviations = np.nan_to_num(inputs.measured(layout.measures, chosen) - usual)
    # Summaries are of the residuals for a typical student, so that they keep what the tracking explains.
    plain = correct - (1 / (1 + np.exp(-easiness))).take(steps)
    history = summarise(inputs.rows, members, chosen, wanted, plain, deviations)
    links = dict(
        zip(
            LINK_FEATURES, link_features(inputs, norms.links, chosen, correct - chance)[wanted].T, strict=True
        )
    )
    step = dict(zip(STEP_VALUES + layout.measures, norms.steps.take(steps[wanted], axis=0).T, strict=True))
    skills, chance = skills[wanted], chance[wanted]
    last_steps = np.where(run_starts(inputs.rows.student.take(chosen)), steps, np.roll(steps, 1))[wanted]
    to_logits = 1 / (chance * (1 - chance) + _LEAST_INFORMATION)

    columns = [(Aspect.STEP, step[name]) for name in STEP_VALUES]
    columns.append((Aspect.STEP, step["discrimination"] * skills.sum(axis=1)))
    columns.append((Aspect.OVERALL, history[:, 0, SUMMARIES.index("count")] - step["typical_place"]))
    for name in _COMPARED_WITH_LAST_STEP:
        last = norms.steps[last_steps, STEP_VALUES.index(name)]
        columns.append((Aspect.STEP, last - step[name]))
    columns += [(Aspect.LINKS, each) for each in links.values()]
    columns += [(Aspect.LINKS, links[name] * to_logits) for name in ("last", "near", "far", "transition")]
    for place, scope in enumerate(layout.scopes):
        aspect, in_full = _ASPECTS.get(scope, Aspect.HIERARCHY), scope in _FULLY_SUMMARISED
        columns.append((aspect, skills[:, place]))
        for name in SUMMARIES if in_full else _BRIEF_SUMMARIES:
            own = Aspect.TIMES if name == "time_since" else aspect
            columns.append((own, history[:, place, SUMMARIES.index(name)]))
    for number, name in enumerate(layout.measures):
        aspect = Aspect.DURATIONS if name in DURATIONS else Aspect.STRUGGLES
        first = len(SUMMARIES) + len(MEASURE_SUMMARIES) * number
        columns.append((aspect, step[name]))
        for place, scope in enumerate(layout.scopes):
            if scope in _FULLY_SUMMARISED:
                columns += [
                    (aspect, history[:, place, first + each]) for each in range(len(MEASURE_SUMMARIES))
                ]
    aspects, values = zip(*columns, strict=True)
    return Features(np.array(values, np.float32), np.array(aspects))
