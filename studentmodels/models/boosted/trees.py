"""scikit-learn's boosted trees, kept as plain arrays so that a stored fit needs no pickle."""

import threading
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from studentmodels.models.boosted.inputs import Floats
from studentmodels.support.compiled import kernel
from studentmodels.support.grouping import Integers

WARNING_FILTERS = threading.Lock()
"""For the parts of scikit-learn that swap the process's warning filters, which two threads would garble."""
_BLOCK = 256

# The settings at some numbers of training rows. Between them, they are interpolated.
_ROWS = (1_500, 10_000, 50_000, 250_000)
_TREES = (10, 40, 50, 50)
_LEAVES = (3, 7, 18, 40)
_RATES = (0.3, 0.12, 0.13, 0.17)
MOST_LEAVES = max(_LEAVES)


class Nodes(NamedTuple):
    """The nodes of all the trees. The first is a tree of one leaf, with the logit that boosting began at."""

    depth: NDArray[np.int32]
    """0 where a tree begins."""
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    left: NDArray[np.int32]
    """The next node if the feature is at most the threshold. A leaf leads to itself."""
    right: NDArray[np.int32]
    value: NDArray[np.float64]


class Trees:
    def __init__(self, nodes: Nodes) -> None:
        self.nodes, self._roots = nodes, np.flatnonzero(nodes.depth == 0)
        self._depths = np.maximum.reduceat(nodes.depth, self._roots)

    def logits(self, features: Floats) -> NDArray[np.float64]:
        """For each column of `features`."""
        logits = np.zeros(features.shape[1])
        _descend(self.nodes, self._roots, self._depths, features, np.empty(_BLOCK, np.uint32), logits)
        return logits


def single_leaf(logit: float) -> Trees:
    depth, feature, left, right = np.zeros((4, 1), np.int32)
    return Trees(Nodes(depth, feature, np.zeros(1), left, right, np.array([logit])))


def grow_trees(features: Floats, offered: Integers, correct: NDArray[np.uint8]) -> Trees:
    """On the `offered` features. `features` has a column for each row, and there must be both outcomes."""
    trees = classifier(len(correct))
    # OpenMP's limit holds for the calling thread alone. Folds, not trees, run side by side.
    with thread_pools().select(user_api="openmp").limit(limits=1):
        trees.fit(features[offered].T.astype(np.float64), correct)
    nodes = export(trees).nodes
    return Trees(nodes._replace(feature=offered.astype(np.int32)[nodes.feature]))


def classifier(rows: int) -> Any:
    """More rows bear more and larger trees. Stopping early would cost a small log its scarce rows."""
    from sklearn.ensemble import HistGradientBoostingClassifier  # noqa: PLC0415 (slow to import)

    class Classifier(HistGradientBoostingClassifier):
        """Holds the lock while it checks and bins its input, so that only the growing runs side by side."""

        def fit(self, *args: Any) -> Any:
            with ExitStack() as self._preparing:
                self._preparing.enter_context(WARNING_FILTERS)
                return super().fit(*args)

        def _bin_data(self, *args: Any, **kwargs: Any) -> Any:
            with self._preparing:
                return super()._bin_data(*args, **kwargs)

    trees, leaves, rate = (np.interp(np.log(rows), np.log(_ROWS), each) for each in (_TREES, _LEAVES, _RATES))
    return Classifier(
        max_iter=round(trees),
        learning_rate=rate,
        max_leaf_nodes=round(leaves),
        min_samples_leaf=int(np.clip(rows / 50, 5, 100)),
        l2_regularization=30,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )


def export(fitted: Any) -> Trees:
    """The only reader of scikit-learn's private attributes: it has no public way to the nodes."""
    trees, first = [single_leaf(fitted._baseline_prediction.item()).nodes], 1
    for (predictor,) in fitted._predictors:
        nodes = predictor.nodes
        is_leaf, own = nodes["is_leaf"] > 0, np.arange(len(nodes))
        left, right = (first + np.where(is_leaf, own, nodes[side]) for side in ("left", "right"))
        depth, feature, left, right = np.array([nodes["depth"], nodes["feature_idx"], left, right], np.int32)
        trees.append(Nodes(depth, feature, nodes["num_threshold"], left, right, nodes["value"] * is_leaf))
        first += len(nodes)
    return Trees(Nodes(*map(np.concatenate, zip(*trees, strict=True))))


@cache
def thread_pools() -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit."""
    import_module("sklearn.ensemble")  # It brings its own OpenMP.
    return ThreadpoolController()


@kernel
def _descend(
    trees: Nodes,
    roots: NDArray[np.int64],
    depths: NDArray[np.int32],
    features: Floats,
    nodes: NDArray[np.uint32],
    logits: NDArray[np.float64],
) -> None:
    """A block of rows goes down a level at a time, which leaves the processor no branch to guess."""
    _, feature, threshold, left, right, value = trees
    for first in range(0, len(logits), len(nodes)):
        size = min(len(nodes), len(logits) - first)
        for tree, root in enumerate(roots):
            for row in range(size):
                nodes[row] = root
            for _ in range(depths[tree]):
                for row in range(size):
                    node = nodes[row]
                    goes_right = features[np.uint32(feature[node]), np.uint64(first + row)] > threshold[node]
                    nodes[row] = left[node] + goes_right * (right[node] - left[node])
            for row in range(size):
                logits[first + row] += value[nodes[row]]
