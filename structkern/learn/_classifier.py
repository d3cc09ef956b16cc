"""The support vector classifier."""

import reprlib
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from .. import _checks
from .._typing import Floats, Indices
from ..gram._weights import Weights
from ..items._collection import Items
from ._dual import Problem, Solution
from ._labels import class_labels
from ._sources import KernelLike
from ._svm import SupportVectorMachine


class KernelSVC(ClassifierMixin, SupportVectorMachine):
    """A support vector classifier for strings, trees, sets, vectors or a precomputed Gram matrix.

    Parameters
    ----------
    kernel : a kernel, "auto", "precomputed", or a function from two lists to a Gram matrix
        "auto" picks a normalised kernel that suits the training items.
    C : float
        The price of an item inside the margin. ``np.inf`` is the hard margin.
    class_weight : None, "balanced", or a dict from label to weight
        Multiplies C for each class.
    tol : float
        The largest violation of the optimality conditions that is accepted.
    max_iter : int or None
        The cap on steps per pair of classes. None is 10 million, or 100 per item if that is more.
    cache_size : float or None
        In MB. A Gram matrix that is larger is never held whole. None is ¾ of the free memory.
    n_jobs, device, progress
        As when calling a kernel.

    Attributes
    ----------
    classes_, support_, n_support_, dual_coef_, intercept_, n_iter_
        Laid out as in scikit-learn's ``SVC``. Several classes are trained one against one.
    kernel_
        The kernel in use, with every "auto" replaced.
    support_vectors_
        The items themselves; empty for "precomputed".
    margin_, dual_objective_, kkt_violation_
        One value per pair of classes. The margin is 2/‖w‖.
    coef_
        Under `LinearKernel`, w for each pair of classes.
    """

    def __init__(
        self,
        kernel: KernelLike = "auto",
        *,
        C: float = 1.0,
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        cache_size: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        progress: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.device = device
        self.progress = progress

    def decision_function(self, X: Any) -> Floats:
        """With two classes, one value per item, positive toward ``classes_[1]``.

        With more, one value per item and class: its votes, plus less than ⅓ that grows with the
        sum of its pairwise decisions.
        """
        return self._reduce_decisions(X, self._class_scores)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes. A pairwise decision of 0 votes for the later class."""
        return self._reduce_decisions(X, self._predictions)

    def _predict_with_scores(self, X: Any) -> tuple[NDArray[Any], Floats]:
        """`predict` and `decision_function` in one pass."""
        both = self._reduce_decisions(
            X, lambda pairs: np.column_stack([self._winners(pairs), self._class_scores(pairs)])
        )
        scores = both[:, 1] if len(self.classes_) == 2 else both[:, 1:]
        return self.classes_[both[:, 0].astype(np.intp)], scores

    def _predictions(self, decisions: Floats) -> NDArray[Any]:
        return self.classes_[self._winners(decisions)]

    def _code(self, target: Any) -> int:
        classes = self.classes_.tolist()
        if target is None and len(classes) == 2:
            target = getattr(self, "positive_", classes[1])
        if target not in classes:
            raise ValueError(f"target must be one of {reprlib.repr(classes)}, not {target!r}")
        return classes.index(target)

    def _shares(self, target: Any) -> Floats:
        count, pairs = len(self.classes_), np.array(list(combinations(self._codes(), 2)))
        return (pairs == self._code(target)) @ ([-1, 1] if count == 2 else [1, -1]) / (count - 1)

    def _class_scores(self, decisions: Floats) -> Floats:
        if len(self.classes_) == 2:
            return decisions[:, 0]
        sums = self._per_class(decisions, -decisions)
        return self._votes(decisions) + sums / (3 * (abs(sums) + 1))

    def _winners(self, decisions: Floats) -> Indices:
        if len(self.classes_) == 2:
            return (decisions[:, 0] >= 0).astype(np.intp)
        return self._votes(decisions).argmax(axis=1)

    def _targets(self, y: Any, items: Items) -> NDArray[Any]:
        return class_labels(y, items)

    def _weigh(self, targets: NDArray[Any], weights: Floats) -> Floats:
        """Also sets ``classes_``."""
        classes, codes = np.unique(targets, return_inverse=True)
        weights = weights * self._class_weights(classes.tolist(), codes[weights > 0])[codes]
        self.classes_ = np.unique(targets[weights > 0])
        if len(self.classes_) < 2:
            raise ValueError(
                f"a classifier needs two classes or more, but the items that have any weight "
                f"belong to {len(self.classes_)} class: {self.classes_.tolist()}"
            )
        return weights

    def _class_weights(self, classes: list[Any], codes: Indices) -> Floats:
        if self.class_weight is None:
            return np.ones(len(classes))
        if isinstance(self.class_weight, Mapping):
            unknown = [label for label in self.class_weight if label not in classes]
            if unknown and not all(label in self.class_weight for label in classes):
                raise ValueError(f"class_weight names {unknown[0]!r}, which is not a label in y")
            given = [self.class_weight.get(label, 1) for label in classes]
            return np.array([_checks.real("class_weight", weight, at_least=0) for weight in given])
        if self.class_weight != "balanced":
            raise ValueError(
                f'class_weight must be None, "balanced" or a dict, not {self.class_weight!r}'
            )
        counts = np.bincount(codes, minlength=len(classes))
        return len(codes) / (np.count_nonzero(counts) * np.maximum(counts, 1))

    def _pose(self, gram: Floats, targets: NDArray[Any], weights: Floats) -> list[Problem]:
        codes = np.searchsorted(self.classes_, targets)
        members = [np.flatnonzero((codes == code) & (weights > 0)) for code in self._codes()]
        # With many classes, each one's own square serves many pairs, so it is gathered once.
        squares = None
        entries = sum(len(own) ** 2 for own in members)
        if (
            len(members) > 4
            and isinstance(gram, np.ndarray)
            and entries < min(gram.size / 8, 2**27)
        ):
            squares = [gram[np.ix_(own, own)].astype(np.float64, copy=False) for own in members]
        diagonal, problems = gram.diagonal().astype(np.float64), []
        for first, second in combinations(self._codes(), 2):
            index = np.concatenate([members[first], members[second]])
            corners = (squares[first], squares[second]) if squares else None
            if corners is None:
                index.sort()  # reads each row in order, and in place if it needs all of it
            # As in SVC, the positive class is the second of two, but the first of a pair of many.
            signs = np.where(codes[index] == (second if len(members) == 2 else first), 1.0, -1.0)
            bounds = signs * self.C * weights[index]
            box = np.minimum(bounds, 0), np.maximum(bounds, 0)
            problems.append(Problem(gram, index, diagonal[index], signs, *box, corners=corners))
        return problems

    def _collect(
        self, targets: NDArray[Any], problems: Sequence[Problem], solutions: Sequence[Solution]
    ) -> None:
        # Row r holds an item's coefficient against the r-th of the classes other than its own.
        codes = np.searchsorted(self.classes_, targets)
        coefficients = np.zeros((len(self.classes_) - 1, len(targets)))
        pairs = combinations(self._codes(), 2)
        for (first, second), problem, solution in zip(pairs, problems, solutions, strict=True):
            rows = np.where(codes[problem.index] == first, second - 1, first)
            coefficients[rows, problem.index] = solution.coefficients

        used = np.flatnonzero(coefficients.any(axis=0))
        self.support_ = used[codes[used].argsort(kind="stable")]
        self.n_support_ = np.bincount(codes[used], minlength=len(self.classes_))
        self.dual_coef_ = coefficients[:, self.support_]

    def _problem_sizes(self, targets: NDArray[Any]) -> tuple[Indices, float]:
        counts = np.array(list(Counter(targets.tolist()).values()))
        return np.add.outer(counts, counts)[np.triu_indices(len(counts), 1)], 1.0

    def _weights(self) -> Weights:
        count = len(self.classes_)
        pairs = np.zeros((count, count), np.intp)
        pairs[np.triu_indices(count, 1)] = np.arange(len(self.intercept_))
        columns = (pairs + pairs.T)[~np.eye(count, dtype=bool)].reshape(count, -1)
        bounds = np.r_[0, np.cumsum(self.n_support_)]
        return Weights(self.dual_coef_.copy(), bounds, columns, len(self.intercept_))

    def _codes(self) -> range:
        return range(len(self.classes_))

    def _votes(self, decisions: Floats) -> Floats:
        return self._per_class(decisions > 0, decisions <= 0)

    def _per_class(self, for_first: NDArray[Any], for_second: NDArray[Any]) -> Floats:
        """Sum per class what each pair of classes gives to its first and to its second."""
        totals = np.zeros((len(self.classes_), len(for_first)))
        for pair, (first, second) in enumerate(combinations(self._codes(), 2)):
            totals[first] += for_first[:, pair]
            totals[second] += for_second[:, pair]
        return totals.T
