"""The scores that ``structkern evaluate`` reports."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from ..kernels._base import Kernel
from ..learn._classifier import KernelSVC

FOLDS = 5


def on_test_items(
    kernel: Kernel,
    C: float,
    items: list[Any],
    labels: list[str],
    test_items: list[Any],
    test_labels: list[str],
) -> dict[str, Any]:
    if unseen := sorted(set(test_labels) - set(labels)):
        warnings.warn(
            f"no training item has the test label {unseen[0]!r}, so it is never predicted",
            stacklevel=2,
        )
    return _scores(KernelSVC(kernel, C=C).fit(items, labels), test_items, np.array(test_labels))


def cross_validated(
    kernel: Kernel, C: float, items: list[Any], labels: list[str]
) -> dict[str, Any]:
    """The mean scores of shuffled, stratified, seeded folds, which share one Gram matrix."""
    sizes = [size for _, size in Counter(labels).most_common(2)]
    if len(sizes) < 2 or sizes[1] < FOLDS:
        raise ValueError(
            f"cross-validation needs two classes of {FOLDS} items or more, and the largest have "
            f"{sizes}; check that the label is the first column, or use --test"
        )
    gram, y = kernel(items), np.array(labels)
    folds = []
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(y, y):
        weights = np.zeros(len(y))  # leaves the fold out without copying the matrix
        weights[train] = 1
        model = KernelSVC("precomputed", C=C).fit(gram, y, weights)
        folds.append(_scores(model, gram[test], y[test]))
    shared = [key for key in folds[0] if all(key in fold for fold in folds)]
    return {key: float(np.mean([fold[key] for fold in folds])) for key in shared}


def _scores(model: KernelSVC, X: Any, y: NDArray[Any]) -> dict[str, Any]:
    if len(model.classes_) > 2 or set(y) != set(model.classes_):
        return {"accuracy": float(np.mean(model.predict(X) == y))}
    decisions, positive = model.decision_function(X), y == model.classes_[1]
    return {
        "accuracy": float(np.mean((decisions >= 0) == positive)),
        "auc": float(roc_auc_score(positive, decisions)),
    }
