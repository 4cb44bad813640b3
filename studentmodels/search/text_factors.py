"""Factors from what the steps say: their words, the shapes of their formulas, and groups of like texts."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.sparse import csc_array

from studentmodels.data.log import Log
from studentmodels.data.small_groups import FEWEST_SHOWN, StepStudents
from studentmodels.data.texts import step_texts
from studentmodels.search.factor_sets import Factor, Factors
from studentmodels.support.grouping import Integers
from studentmodels.support.wording import quoted
from studentmodels.text.naming import Namer, mentions
from studentmodels.text.steps import text_groupings
from studentmodels.text.words import is_shape

TEXT_SOURCE = "the steps’ text"
MOST_TERMS = 500
MOST_GROUPS = 50
"""In the finest grouping that gives factors."""
MOST_STEPS_GROUPED = 5_000
"""Grouping more would take much of a search's time budget."""
_FEWEST_STEPS = 2
"""A factor of one step cannot tell anything about an unseen one."""


def text_factors(log: Log) -> Factors:
    """The factors from the steps' texts. Viewers can read them, so none may rest on few students."""
    texts, students = step_texts(log), StepStudents(log)
    # In a log with very few students only editors see anything, so no limit is needed.
    fewest = FEWEST_SHOWN if len(log.students) >= FEWEST_SHOWN else 0
    found = [*_terms(texts, students, fewest), *_groups(log, texts, students.by_step >= fewest)]
    steps = np.concatenate([np.empty(0, np.int64), *(steps for _, steps in found)])
    starts = np.cumsum([0, *(len(steps) for _, steps in found)])
    of_steps = csc_array((np.ones(len(steps), np.bool_), steps, starts), (len(texts), len(found)))
    return Factors([factor for factor, _ in found], of_steps.tocsr(), (TEXT_SOURCE,) if found else (), ())


def _terms(texts: list[str], students: StepStudents, fewest: int) -> Iterator[tuple[Factor, Integers]]:
    """The words and shapes that divide the steps most evenly. The rarer come first, and so win ties."""
    counts, terms = mentions(texts)
    by_term = counts.tocsc()
    sizes = np.diff(by_term.indptr)
    smaller_side = np.minimum(sizes, len(texts) - sizes)
    ranked = np.argsort(-smaller_side, kind="stable")[: np.count_nonzero(smaller_side >= _FEWEST_STEPS)]
    listed = ((terms[at], by_term.indices[by_term.indptr[at] : by_term.indptr[at + 1]]) for at in ranked)
    kept = islice(((term, steps) for term, steps in listed if students.on(steps) >= fewest), MOST_TERMS)
    for term, steps in sorted(kept, key=lambda each: (len(each[1]), -len(each[0]), each[0])):
        kind, verb = ("shape", "have the shape") if is_shape(term) else ("word", "mention")
        yield Factor(term, f"the {kind} {quoted(term)}", f"steps that {verb} {quoted(term)}"), steps


def _groups(log: Log, texts: list[str], common: np.ndarray) -> Iterator[tuple[Factor, Integers]]:
    """The groups of similar texts, named only from the `common` steps that enough students met.

    A move may take just those steps, and its name must then reveal nothing of the rare ones.
    """
    if len(texts) > MOST_STEPS_GROUPED:
        return
    namer = Namer([text if is_common else "" for text, is_common in zip(texts, common, strict=True)])
    seen = set()
    for model in text_groupings(log):
        for group, name in enumerate(namer.names(model.assigned) if len(model.kcs) <= MOST_GROUPS else ()):
            steps = np.flatnonzero(model.assigned == group)
            if len(steps) >= _FEWEST_STEPS and steps.tobytes() not in seen:
                seen.add(steps.tobytes())
                description = f"the text group {quoted(name)}"
                yield Factor(name, description, f"steps in {description}"), steps
