"""Finds the steps that read most like others."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from studentmodels.data.log import Log
from studentmodels.data.texts import step_texts
from studentmodels.support.grouping import Integers
from studentmodels.text.steps import has_embeddings, step_vectors
from studentmodels.text.vectors import count_matrix, tf_idf, unit_rows
from studentmodels.text.words import terms_of

Nearest = Iterator[tuple[Integers, NDArray[Any]]]

_STEPS_PER_TERM = 300
"""A common word leads only to the steps in which it weighs most, or every step would meet every other."""
_CANDIDATES = 30
_STEPS_AT_ONCE = 200


class SimilarSteps:
    """Similarity is a cosine: of embeddings if every step has one, or else of the texts' TF-IDF weights.

    The reduced vectors that texts are grouped by would not do. They drop the words that no other text has,
    and so make a text on another subject look familiar.
    """

    def __init__(self, log: Log) -> None:
        self._vectors: Any
        if has_embeddings(log):
            vectors = step_vectors(log)
            # Some models put all texts close together, so what they all share is taken out.
            self._vectors = unit_rows((vectors - vectors.mean(axis=0, dtype=np.float64)).round(6))
            self.nbytes = self._vectors.nbytes
        else:
            self._vectors = _term_weights(step_texts(log))
            self.nbytes = self._vectors.data.nbytes + self._vectors.indices.nbytes

    def nearest(self, steps: Integers, among: Integers, most: int) -> Nearest:
        """For each of `steps`, the nearest of the steps `among`, nearest first, and their similarities."""
        # Of many equal texts, neighbours in the log would agree with each other more than the rest do.
        among = np.random.default_rng(0).permutation(among)
        search = _by_embeddings if isinstance(self._vectors, np.ndarray) else _by_terms
        for places, similarities in search(self._vectors[steps], self._vectors[among]):
            best = np.lexsort((places, -similarities))[:most]
            yield among[places[best]], similarities[best].clip(max=1)


def _term_weights(texts: list[str]) -> csr_array:
    terms = {text: terms_of(text) for text in set(texts)}
    counts, _ = count_matrix(terms[text] for text in texts)
    texts_with = np.bincount(counts.indices)
    telling = np.flatnonzero(texts_with < len(texts))  # Or “Item 7” would be just like every other item.
    rarity = 1 + np.log((1 + len(texts)) / (1 + texts_with[telling]))
    return tf_idf(counts[:, telling], rarity.astype(np.float32))


def _by_embeddings(asked: NDArray[np.float32], known: NDArray[np.float32]) -> Nearest:
    for first in range(0, len(asked), _STEPS_AT_ONCE):
        for similarities in asked[first : first + _STEPS_AT_ONCE] @ known.T:
            places = _largest(similarities, _CANDIDATES)
            yield places, similarities[places]


def _by_terms(asked: csr_array, known: csr_array) -> Nearest:
    """Candidates come from an index of the terms, and are then compared in full."""
    index = known.T.tocsr()
    for term in np.flatnonzero(np.diff(index.indptr) > _STEPS_PER_TERM):
        weights = index.data[index.indptr[term] : index.indptr[term + 1]]
        weights[np.argsort(-weights, kind="stable")[_STEPS_PER_TERM:]] = 0
    index.eliminate_zeros()
    for first in range(0, asked.shape[0], _STEPS_AT_ONCE):
        batch = asked[first : first + _STEPS_AT_ONCE]
        rough = batch @ index
        rows = zip(*(np.split(each, rough.indptr[1:-1]) for each in (rough.indices, rough.data)), strict=True)
        candidates = [places[_largest(scores, _CANDIDATES)] for places, scores in rows]
        sizes = list(map(len, candidates))
        pairs = batch[np.repeat(np.arange(len(sizes)), sizes)].multiply(known[np.concatenate(candidates)])
        yield from zip(candidates, np.split(pairs.sum(axis=1), np.cumsum(sizes)[:-1]), strict=True)


def _largest(values: NDArray[Any], most: int) -> Integers:
    return np.argpartition(values, -most)[-most:] if len(values) > most else np.arange(len(values))
