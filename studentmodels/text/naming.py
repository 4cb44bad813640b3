"""Names groups of texts. The public may see a name but not a text, so a name never quotes a phrase."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from studentmodels.support.grouping import Integers
from studentmodels.text.vectors import count_matrix
from studentmodels.text.words import is_shape, shape_of, words_of

MOST_WORDS = 3
_UNNAMED = "other"
_WORTH_A_MENTION = 0.4
"""Of the first word's score."""


class Namer:
    def __init__(self, texts: Sequence[str]) -> None:
        terms = {text: sorted({*words_of(text), shape_of(text)} - {""}) for text in set(texts)}
        self._has, self._terms = count_matrix(terms[text] for text in texts)
        self._texts_with = self._has.sum(axis=0)

    def names(self, labels: Integers) -> list[str]:
        """A different name for each label, from the words that most of its texts have and few others do."""
        sizes = np.bincount(labels)
        members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        inside = members @ self._has
        names, used = [], Counter[str]()
        for group, size in enumerate(sizes):
            span = slice(*inside.indptr[group : group + 2])
            terms, counts = inside.indices[span], inside.data[span]
            scores = counts / size * np.log((len(labels) + 1) / self._texts_with[terms])
            name = self._name(terms, scores)
            used[name] += 1
            names.append(name if used[name] == 1 else f"{name} #{used[name]}")
        return names

    def _name(self, terms: Integers, scores: np.ndarray) -> str:
        worthy = scores >= _WORTH_A_MENTION * scores.max(initial=0)
        ranked = sorted(zip(-scores[worthy], (self._terms[term] for term in terms[worthy]), strict=True))
        if ranked and is_shape(ranked[0][1]):
            return ranked[0][1]
        return ", ".join(sorted([term for _, term in ranked if not is_shape(term)][:MOST_WORDS])) or _UNNAMED
