"""A log's steps as vectors, and as KC models of several granularities."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import model_from_pairs
from studentmodels.data.log import Log
from studentmodels.data.texts import EMBEDDING, step_texts
from studentmodels.support.coded import Coded
from studentmodels.text.naming import Namer
from studentmodels.text.neighbours import drawn_together
from studentmodels.text.tree import cut_into
from studentmodels.text.vectors import Vectors, embedding_vectors, text_vectors, unit_rows

WITH_HIERARCHY = "Text-Hierarchy"
"""Begins the name of a grouping that also goes by the hierarchy."""
GRANULARITIES = (1, 2, 0.5, 1.4, 0.7, 2.8, 4, 0.25)
"""The numbers of KCs, as multiples of the square root of the number of steps. The usual ones are first."""


class Groupings(NamedTuple):
    """Each list is in the order of `GRANULARITIES`. No two groupings are the same."""

    by_text: list[KCModel]
    with_hierarchy: list[KCModel]


def has_embeddings(log: Log) -> bool:
    """Whether every step has one. An embedding cannot be compared with another step's words."""
    return EMBEDDING in log.steps.column_names and not log.steps[EMBEDDING].null_count


def step_vectors(log: Log) -> Vectors:
    """A unit vector for each step, or zeros where there is nothing to read. Their product is a similarity."""
    if has_embeddings(log):
        numbers = log.steps[EMBEDDING].combine_chunks().flatten().to_numpy(zero_copy_only=False)
        return embedding_vectors(numbers.reshape(len(log.steps), -1), len(log.steps))
    return text_vectors(step_texts(log))


def text_groupings(log: Log) -> list[KCModel]:
    """By text alone, from coarse to fine, with named KCs. There are none if the steps all read the same."""
    models = _named_cuts(log, step_vectors(log), step_texts(log), "Text", set())
    return sorted(models, key=lambda model: len(model.kcs))


def every_grouping(log: Log, check: Callable[[], object]) -> Groupings:
    """`check` is called between the stages, and may raise to stop the work."""
    vectors, texts = step_vectors(log), step_texts(log)
    seen: set[bytes] = set()
    check()
    by_text = _named_cuts(log, vectors, texts, "Text", seen)
    check()
    places = log.steps["hierarchy"].to_pylist()
    if len(set(places)) < 2:
        return Groupings(by_text, [])
    # Whole words, since it is often a number that tells one unit from the next.
    both = unit_rows(np.hstack([vectors, text_vectors(places, lambda place: place.lower().split())]))
    placed = [f"{text} {place}" for text, place in zip(texts, places, strict=True)]
    return Groupings(by_text, _named_cuts(log, both, placed, WITH_HIERARCHY, seen))


def _named_cuts(log: Log, vectors: Vectors, texts: list[str], prefix: str, seen: set[bytes]) -> list[KCModel]:
    """Leaves out the groupings in `seen`, and adds the others to it."""
    steps = len(texts)
    # A KC of one step says nothing of unseen steps, so KCs have two on average.
    counts = [max(2, min(round(math.sqrt(steps) * times), steps // 2)) for times in GRANULARITIES]
    namer, models = Namer(texts), []
    for labels in cut_into(vectors if has_embeddings(log) else drawn_together(vectors), counts):
        labels = pd.factorize(labels)[0]
        if labels.any() and labels.tobytes() not in seen:
            seen.add(labels.tobytes())
            kcs = Coded(labels, pa.array(namer.names(labels)))
            models.append(model_from_pairs(f"{prefix}-{len(kcs.values)}", steps, np.arange(steps), kcs))
    return models
