"""Names groups of texts. The public may see a name but not a text, so a name never quotes a phrase."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from studentmodels.support.grouping import Integers
from studentmodels.text.vectors import count_matrix
from studentmodels.text.words import is_shape, is_unspaced, shape_of, words_of

MOST_WORDS = 3
_UNNAMED = "other"
_WORTH_A_MENTION = 0.4
"""The share of the best term's score that another term needs to be in the name."""
_MOST_WEIGHED = 20
_FULL_WORD = 5
"""A word of fewer letters counts less, since in most languages short words such as “in” say little."""


def mentions(texts: Sequence[str]) -> tuple[sparse.csr_array, list[str]]:
    """Which texts have which words and shapes, and those in the order of the columns."""
    terms = {text: sorted({*words_of(text), shape_of(text)} - {""}) for text in set(texts)}
    return count_matrix(terms[text] for text in texts)


class Namer:
    def __init__(self, texts: Sequence[str]) -> None:
        self._has, self._terms = mentions(texts)
        rarity = np.log((len(texts) + 1) / self._has.sum(axis=0))
        self._worth = rarity * np.array(list(map(_substance, self._terms)))

    def names(self, labels: Integers) -> list[str]:
        """A different name for each label, from the terms that most of its texts have and few others do."""
        members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        inside = members @ self._has
        inside.sort_indices()
        names, used = [], Counter[str]()
        for group in range(inside.shape[0]):
            span = slice(*inside.indptr[group : group + 2])
            terms = inside.indices[span]
            scores = inside.data[span] * self._worth[terms]
            best = np.argsort(-scores, kind="stable")[:_MOST_WEIGHED]
            ranked = [self._terms[term] for term in terms[best]]
            worthy = np.count_nonzero(scores >= _WORTH_A_MENTION * scores.max(initial=0))
            choices = _choices(ranked[:worthy], ranked)
            name = next((choice for choice in choices if not used[choice]), choices[0])
            used[name] += 1
            names.append(name if used[name] == 1 else f"{name} #{used[name]}")
        return names


def _substance(term: str) -> float:
    return 1.0 if is_shape(term) or is_unspaced(term) else min(len(term) / _FULL_WORD, 1.0)


def _choices(worthy: list[str], ranked: list[str]) -> list[str]:
    """The best name, and others for when another group has taken it."""
    shape = ranked[0] if ranked and is_shape(ranked[0]) else ""
    return list(filter(None, [shape, _in_words(worthy), _in_words(ranked)])) or [_UNNAMED]


def _in_words(ranked: list[str]) -> str:
    words: list[str] = []
    for term in ranked:
        if len(words) < MOST_WORDS and not is_shape(term) and not any(_overlap(term, word) for word in words):
            words.append(term)
    return ", ".join(sorted(words))  # Sorted, they do not show the order of a text.


def _overlap(one: str, other: str) -> bool:
    """As “circle” and “circles” do, or two pairs of characters that could be chained into a phrase."""
    if is_unspaced(one):
        return any(character.isalpha() and character in other for character in one)
    return one.startswith(other) or other.startswith(one)
