"""A log's steps as vectors, and as KC models of several granularities."""

import numpy as np
import pyarrow as pa

from studentmodels.data.kc_model import KCModel
from studentmodels.data.kc_sets import model_from_pairs
from studentmodels.data.log import Log
from studentmodels.data.texts import step_texts
from studentmodels.support.coded import Coded
from studentmodels.text.naming import Namer
from studentmodels.text.tree import cut_into
from studentmodels.text.vectors import Vectors, embedding_vectors, text_vectors

GRANULARITIES = (2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300, 500)
_FEWEST_STEPS_PER_KC = 3
"""On average. A KC of one step says nothing of unseen steps."""


def step_vectors(log: Log) -> Vectors:
    """A unit vector for each step, or zeros where there is nothing to read. Their product is a similarity."""
    if "embedding" in log.steps.column_names and not log.steps["embedding"].null_count:
        numbers = log.steps["embedding"].combine_chunks().flatten().to_numpy(zero_copy_only=False)
        return embedding_vectors(numbers.reshape(len(log.steps), -1), len(log.steps))
    return text_vectors(step_texts(log))


def text_groupings(log: Log) -> list[KCModel]:
    """From coarse to fine, with named KCs. There are none if the steps all read the same."""
    steps = len(log.steps)
    counts = [count for count in GRANULARITIES if count <= max(2, steps // _FEWEST_STEPS_PER_KC)]
    cuts = {int(labels.max()) + 1: labels for labels in cut_into(step_vectors(log), counts)}
    namer = Namer(step_texts(log))
    return [
        model_from_pairs(
            f"Text-{count}", steps, np.arange(steps), Coded(labels, pa.array(namer.names(labels)))
        )
        for count, labels in cuts.items()
        if count > 1
    ]
