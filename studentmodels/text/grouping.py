"""Groups any list of texts."""

from collections.abc import Iterable, Mapping
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from studentmodels.errors import InputError
from studentmodels.support.grouping import Integers
from studentmodels.text.neighbours import drawn_together
from studentmodels.text.tree import cut_into
from studentmodels.text.vectors import embedding_vectors, text_vectors
from studentmodels.text.words import numbers_of

_WEIGHT_OF_NUMBERS = 0.001
"""So small that numbers only part texts that are otherwise the same."""


def group_texts(texts: Iterable[str | None], groups: int, *, embeddings: ArrayLike | None = None) -> Integers:
    """A label for each text, counting from 0 in the order of first appearance.

    Texts that read the same share a group, so there may be fewer than `groups`. A missing text is an empty
    one. `embeddings`, with a row for each text, are compared in place of the words.
    """
    if isinstance(groups, bool) or not isinstance(groups, Integral) or groups < 1:
        raise InputError("The number of groups must be a whole number, and at least 1.")
    if isinstance(texts, str | bytes | Mapping | pd.DataFrame) or not isinstance(texts, Iterable):
        raise InputError("Give a list of texts.")
    listed = [_as_text(text, place) for place, text in enumerate(texts, 1)]
    if not listed:
        return np.zeros(0, np.int64)
    count = min(int(groups), len(listed))
    if embeddings is not None:
        return pd.factorize(cut_into(embedding_vectors(embeddings, len(listed)), [count])[0])[0]
    vectors = drawn_together(text_vectors(listed))
    [labels] = cut_into(vectors, [count])
    if labels.max() + 1 < count:  # As with times tables, which all have one shape.
        numbers = _WEIGHT_OF_NUMBERS * text_vectors(listed, numbers_of)
        [labels] = cut_into(np.hstack([vectors, numbers]), [count])
    return pd.factorize(labels)[0]


def _as_text(text: str | None, place: int) -> str:
    if isinstance(text, str):
        return text
    if pd.isna(text) is True:
        return ""
    raise InputError(f"Item {place:,} is not a text, but of the type {type(text).__name__}.")
