"""The support vector classifier."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from .._typing import Floats, Indices
from ..items._collection import Items
from ._dual import Problem, Solution
from ._labels import class_labels
from ._machine import KernelLike
from ._svm import SupportVectorMachine, require_finite, sample_weights
from ._training_gram import warn_if_unlearnable


class KernelSVC(ClassifierMixin, SupportVectorMachine):
    """A support vector classifier for strings, trees, sets, or a precomputed Gram matrix.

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
    n_jobs, progress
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
    """

    def __init__(
        self,
        kernel: KernelLike = "auto",
        *,
        C: float = 1.0,
        class_weight: Mapping[Any, float] | str | None = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on items ``X``. ``sample_weight`` multiplies C per item; 0 leaves the item out."""
        self._check_parameters()
        self.__dict__.pop("dual_coef_", None)  # a failed fit must not leave half of two models
        items = self._training_items(X)
        labels = class_labels(y, items)
        weights = self._weigh(labels, sample_weights(sample_weight, len(items)))
        gram = self._training_gram(items)
        warn_if_unlearnable(gram)

        members = [np.flatnonzero((labels == label) & (weights > 0)) for label in self.classes_]
        pairs = list(combinations(members, 2))
        if len(pairs) == 1:  # as in SVC: positive is the second of two classes, else the first
            pairs = [(members[1], members[0])]
        problems = [self._problem(gram, *pair, weights) for pair in pairs]
        self._collect(items, members, problems, self._solve(problems))
        return self

    def decision_function(self, X: Any) -> Floats:
        """With two classes, one value per item, positive toward ``classes_[1]``.

        With more, one value per item and class: its votes, plus less than ⅓ that grows with the
        sum of its pairwise decisions.
        """

        def scores(decisions: Floats) -> Floats:
            if len(self.classes_) == 2:
                return decisions[:, 0]
            sums = self._per_class(decisions, -decisions)
            return self._votes(decisions) + sums / (3 * (abs(sums) + 1))

        return self._reduce_decisions(X, scores)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes. A pairwise decision of 0 votes for the later class."""

        def winners(decisions: Floats) -> Indices:
            if len(self.classes_) == 2:
                return (decisions[:, 0] >= 0).astype(np.intp)
            return self._votes(decisions).argmax(axis=1)

        positions = self._reduce_decisions(X, winners)
        return self.classes_[positions]

    def _weigh(self, labels: NDArray[Any], weights: Floats) -> Floats:
        """Set ``classes_``, and return what C is multiplied by for each item."""
        classes, codes = np.unique(labels, return_inverse=True)
        class_weights = compute_class_weight(self.class_weight, classes=classes, y=labels)
        if not ((class_weights >= 0) & (class_weights < np.inf)).all():
            raise ValueError("class_weight must be finite and not negative")
        weights = weights * class_weights[codes]
        self.classes_ = classes[np.unique(codes[weights > 0])]
        if len(self.classes_) < 2:
            raise ValueError(
                f"a classifier needs two classes or more, but the items that have any weight "
                f"belong to {len(self.classes_)} class: {self.classes_.tolist()}"
            )
        return weights

    def _problem(
        self, gram: Floats, positive: Indices, negative: Indices, weights: Floats
    ) -> Problem:
        index = np.concatenate([positive, negative])
        order = index.argsort(kind="stable")
        signs = np.where(order < len(positive), 1.0, -1.0)
        bounds = signs * self.C * weights[index[order]]
        return Problem(gram, index[order], signs, np.minimum(bounds, 0), np.maximum(bounds, 0))

    def _collect(
        self,
        items: Items,
        members: list[Indices],
        problems: list[Problem],
        solutions: list[Solution],
    ) -> None:
        # Row r holds an item's coefficient against the r-th of the classes other than its own.
        class_of = np.empty(len(items), np.intp)
        for code, positions in enumerate(members):
            class_of[positions] = code
        coefficients = np.zeros((len(members) - 1, len(items)))
        pairs = combinations(range(len(members)), 2)
        for (first, second), problem, solution in zip(pairs, problems, solutions, strict=True):
            rows = np.where(class_of[problem.index] == first, second - 1, first)
            coefficients[rows, problem.index] = solution.coefficients

        used = np.count_nonzero(coefficients, axis=0) > 0
        supports = [positions[used[positions]] for positions in members]
        self.support_ = np.concatenate(supports)
        self.n_support_ = np.array([len(support) for support in supports])
        self.support_vectors_ = self._keep(items, self.support_)
        self.dual_coef_ = coefficients[:, self.support_]

    def _reduce_decisions(self, X: Any, reduce: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        check_is_fitted(self)
        chunks = self._gram_chunks(X, self.support_vectors_, self.support_)
        return np.concatenate([reduce(self._pairwise_decisions(gram)) for gram in chunks])

    def _pairwise_decisions(self, gram: Floats) -> Floats:
        ends = np.cumsum(self.n_support_)
        first, second = np.triu_indices(len(self.classes_), 1)
        with np.errstate(over="ignore", invalid="ignore"):
            parts = np.array(
                [
                    self.dual_coef_[:, start:end] @ gram[:, start:end].T
                    for start, end in zip(ends - self.n_support_, ends, strict=True)
                ]
            )
            decisions = (parts[first, second - 1] + parts[second, first]).T + self.intercept_
        return require_finite(decisions)

    def _votes(self, decisions: Floats) -> Floats:
        return self._per_class(decisions > 0, decisions <= 0)

    def _per_class(self, for_first: NDArray[Any], for_second: NDArray[Any]) -> Floats:
        """Sum per class what each pair of classes gives to its first and to its second."""
        totals = np.zeros((len(self.classes_), len(for_first)))
        for pair, (first, second) in enumerate(combinations(range(len(self.classes_)), 2)):
            totals[first] += for_first[:, pair]
            totals[second] += for_second[:, pair]
        return totals.T
