"""Texts as unit vectors, which are close where texts share parts of words."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, sparse

from studentmodels.errors import InputError
from studentmodels.support.grouping import Integers
from studentmodels.text.words import LONGEST_TEXT, is_shape, is_unspaced, terms_of

Vectors = NDArray[np.float32]
Reader = Callable[[str], list[str]]

DIMENSIONS = 100  # On software documentation grouped by module, 50 and 200 did worse.
GRAM_LENGTHS = (3, 4, 5)  # There, runs of 2 to 4 characters, or of 4 alone, did about as well.
SHAPE_WEIGHT = 2
"""A formula is short beside the sentence around it, but says more of the skill."""
_MOST_EXACT = 1_500
"""With more texts than this, the dimensions come from a randomised SVD and not an exact one."""
_GRAMS_AT_ONCE = 10_000_000
"""Bounds the memory: texts are read in random batches of this size. The first gives the dimensions."""
_MOST_GRAMS = 100_000


def text_vectors(texts: Sequence[str], read: Reader = terms_of) -> Vectors:
    """A row for each text, whatever their order. It is all zeros for a text with nothing to read."""
    distinct = sorted(set(texts))
    places = {text: place for place, text in enumerate(distinct)}
    return _vectors_of_distinct(distinct, read)[[places[text] for text in texts]]


def embedding_vectors(embeddings: ArrayLike, texts: int) -> Vectors:
    try:
        vectors = np.asarray(embeddings, np.float64)
    except (TypeError, ValueError):
        raise InputError("Embeddings must be rows of numbers, all of one length.") from None
    if vectors.ndim != 2 or len(vectors) != texts or not vectors.shape[1]:
        raise InputError(f"Embeddings must have a row of numbers for each of the {texts:,} texts.")
    if not np.isfinite(vectors).all():
        raise InputError("Embeddings must have no missing or infinite number.")
    return unit_rows(vectors)


def unit_rows(vectors: NDArray[np.floating]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32, copy=False)


def distinct_rows(vectors: Vectors) -> tuple[Vectors, Integers]:
    """Sorted, and so the same for any order of the rows, with the place of each row among them."""
    vectors = vectors + 0.0  # This makes -0.0 into 0.0.
    # Rows compare far quicker as bytes. With these bits flipped, big-endian floats sort as their values do.
    bits = vectors.view(np.int32)
    ordered = (bits ^ (bits >> 31 | np.int32(-(2**31)))).astype(">i4", order="C")
    _, first, of_row = np.unique(
        ordered.view(f"V{ordered[0].nbytes}").ravel(), return_index=True, return_inverse=True
    )
    return vectors[first], of_row


def count_matrix(lists: Iterable[Iterable[str]]) -> tuple[sparse.csr_array, list[str]]:
    """How often each list has each item, and the items in the order of the columns."""
    columns: dict[str, int] = defaultdict(count().__next__)
    items, ends = array("i"), array("i", [0])
    for each in lists:
        items.extend(map(columns.__getitem__, each))
        ends.append(len(items))
    counts = sparse.csr_array(
        (np.ones(len(items), np.float32), np.array(items), np.array(ends)), (len(ends) - 1, len(columns))
    )
    counts.sum_duplicates()
    return counts, list(columns)


def _vectors_of_distinct(texts: Sequence[str], read: Reader) -> Vectors:
    grams_in_all = len(GRAM_LENGTHS) * sum(min(len(text), LONGEST_TEXT) for text in texts)
    order = np.random.default_rng(0).permutation(len(texts))
    sample, *others = map(np.sort, np.array_split(order, grams_in_all // _GRAMS_AT_ONCE + 1))
    # A word's n-grams are listed once, however many texts have it.
    terms, vocabulary = count_matrix(read(texts[place]) for place in sample)
    if not vocabulary:
        return np.zeros((len(texts), 1), np.float32)
    grams, listed = count_matrix(map(_grams, vocabulary))
    counts = terms @ grams
    texts_with = np.bincount(counts.indices, minlength=len(listed))
    kept = np.argsort(-texts_with, kind="stable")[:_MOST_GRAMS]
    listed = [listed[gram] for gram in kept]
    rarity = (1 + np.log((1 + len(sample)) / (1 + texts_with[kept]))).astype(np.float32)
    rarity[list(map(is_shape, listed))] *= SHAPE_WEIGHT
    weights = tf_idf(counts[:, kept], rarity)
    axes = _main_axes(weights)
    vectors = np.empty((len(texts), axes.shape[1]), np.float32)
    vectors[sample] = weights @ axes
    for batch in others:
        terms, vocabulary = count_matrix(read(texts[place]) for place in batch)
        vectors[batch] = tf_idf(terms @ _known_grams(vocabulary, listed), rarity) @ axes
    return unit_rows(vectors)


def _known_grams(terms: list[str], known: list[str]) -> sparse.csr_array:
    """How often each term has each of these n-grams."""
    wanted = set(known)
    # A first row of them all puts the columns in their order.
    return count_matrix(chain([known], (filter(wanted.__contains__, _grams(term)) for term in terms)))[0][1:]


def _grams(term: str) -> list[str]:
    if is_unspaced(term):  # One such character says as much as several letters.
        return [term, *term]
    padded = f" {term} "
    return [padded[start : start + n] for n in GRAM_LENGTHS for start in range(len(padded) - n + 1)]


def tf_idf(counts: sparse.csr_array, rarity: Vectors) -> sparse.csr_array:
    """In rows of unit length. It overwrites the counts."""
    counts.sort_indices()
    counts.data = (1 + np.log(counts.data)) * rarity[counts.indices]
    counts.data /= np.repeat(np.sqrt(counts.power(2).sum(axis=1)), np.diff(counts.indptr))
    return counts


def _main_axes(weights: sparse.csr_array) -> Vectors:
    """The leading right singular vectors, as columns."""
    if weights.shape[0] > _MOST_EXACT:
        from sklearn.utils.extmath import randomized_svd  # noqa: PLC0415 (slow to import)

        return np.ascontiguousarray(randomized_svd(weights, DIMENSIONS, n_iter=4, random_state=0)[2].T)
    values, vectors = linalg.eigh((weights @ weights.T).toarray().astype(np.float64), driver="evd")
    kept = np.flatnonzero(values > 1e-5)[-DIMENSIONS:]
    return weights.T @ (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
