"""Chooses a kernel and C by cross-validation."""

import warnings
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .. import _checks
from .._checks import is_named
from .._errors import GramWarning
from .._typing import Floats, Indices
from ..items._collection import Items
from ..items._encoding import passing_forms
from ._candidates import candidates
from ._classifier import KernelSVC
from ._folds import fit_on_subsets, workload_of
from ._machine import forget_fit
from ._sources import KernelLike, source_of
from ._svm import SupportVectorMachine, sample_weights
from ._training_gram import why_unlearnable

_Split = tuple[Indices, Indices]


class KernelSearchCV(MetaEstimatorMixin, BaseEstimator):
    """A grid search over kernels and C that computes each kernel's Gram matrix once.

    Parameters
    ----------
    estimator : KernelSVC, KernelSVR or None
        Supplies every other setting, ``n_jobs`` and ``progress`` too. None is ``KernelSVC()``.
    kernels : "auto", a kernel, or a list of whatever the estimator takes as its kernel
        "auto" is a short list that suits the items, less those that would take too long; or
        the estimator's own kernel, if it has been given one.
    Cs : the values of C to try
    cv : int, or whatever scikit-learn's searches take
        A number of folds, which are shuffled with ``random_state`` and, to classify, stratified.
    scoring : the name of a scikit-learn score, a scorer, or None for the estimator's own
        A scorer is handed a model for precomputed matrices, and rows of the Gram matrix.

    Attributes
    ----------
    best_estimator_, best_params_, best_score_, best_index_, cv_results_, n_splits_
        As in ``GridSearchCV``, with the parameters ``kernel`` (calibrated) and ``C``.
    """

    def __init__(
        self,
        estimator: SupportVectorMachine | None = None,
        *,
        kernels: KernelLike | Sequence[KernelLike] = "auto",
        Cs: Sequence[float] = (0.1, 1, 10, 100),
        cv: Any = 5,
        scoring: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.kernels = kernels
        self.Cs = Cs
        self.cv = cv
        self.scoring = scoring
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Score every kernel with every C, and train the best on all the items."""
        forget_fit(self)
        models, Cs = self._models_and_Cs()
        given = X if models[0]._source.is_pairwise else Items.of(X)
        targets = models[0]._targets(y, models[0]._training_items(given))
        weights = sample_weights(sample_weight, len(targets))
        models[0]._weigh(targets, weights)  # refuses a single class before any work
        splits = self._splits(targets, groups)
        if is_classifier(models[0]) and any(len(set(targets[train])) < 2 for train, _ in splits):
            raise ValueError(
                "a fold is left with 1 class to train on: the others have too few items"
            )
        workload = workload_of(models[0], targets, weights, [train for train, _ in splits], Cs)
        if len(models) == 1 and is_named(models[0].kernel, "auto"):
            kernels = candidates(models[0], models[0]._training_items(given), workload)
            models = models[0]._for_each(kernels)

        params: list[dict[str, Any]] = []
        scores = np.empty((0, len(splits)))
        best = warning = None
        for model in models:
            items = model._training_items(given)
            with passing_forms(items):
                gram = model._training_gram(items, workload)
            trial = self._cross_validate(gram, targets, sample_weight, splits, Cs)
            params += [{"kernel": model.kernel_, "C": C} for C in Cs]
            scores = np.vstack([scores, trial])
            winner = int(_ranks(scores).argmin())
            # Training the leader now spares computing or keeping its matrix for later.
            if winner >= len(scores) - len(Cs) and not np.isnan(scores[winner]).any():
                model.set_params(**params[winner])
                best = model._train(items, gram, targets, model._weigh(targets, weights))
                warning = why_unlearnable(gram)
            del gram

        if best is None:
            raise ValueError("no kernel and C got a score on every fold; see the warnings")
        if warning:
            warnings.warn(warning, GramWarning, stacklevel=2)
        self._record(params, scores)
        self.best_estimator_ = best
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The best model's predictions."""
        return self._best().predict(X)

    @available_if(lambda self: hasattr(self._template(), "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        """The best model's decision values."""
        return self._best().decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The best model's score, by ``scoring``."""
        return self._score(self._best(), X, y, sample_weight)

    @property
    def classes_(self) -> NDArray[Any]:
        return self._best().classes_

    @property
    def n_features_in_(self) -> int:
        return self._best().n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self._best().feature_names_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Any:
        kernel = next((k for k in self._kernels() if source_of(k).is_pairwise), "auto")
        return get_tags(clone(self._template()).set_params(kernel=kernel))

    def _best(self) -> Any:
        check_is_fitted(self)
        return self.best_estimator_

    def _template(self) -> Any:
        return KernelSVC() if self.estimator is None else self.estimator

    def _kernels(self) -> list[Any]:
        if is_named(self.kernels, "auto"):  # which yields to a kernel that the estimator names
            return [getattr(self._template(), "kernel", "auto")]
        several = isinstance(self.kernels, Iterable) and not isinstance(self.kernels, str)
        return list(self.kernels) if several else [self.kernels]  # type: ignore[arg-type]

    def _models_and_Cs(self) -> tuple[list[SupportVectorMachine], list[float]]:
        if not isinstance(self._template(), SupportVectorMachine):
            raise TypeError(f"estimator must be a KernelSVC or a KernelSVR, not {self.estimator!r}")
        self._template()._check_parameters()
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError("scoring must be a single score")
        check_scoring(self._template(), self.scoring)
        kernels, Cs = self._kernels(), np.ravel(np.array(self.Cs, object)).tolist()
        if not kernels or not Cs:
            raise ValueError("kernels and Cs must each hold at least one value")
        if len(kernels) > 1 and any(source_of(kernel).is_pairwise for kernel in kernels):
            raise ValueError('"precomputed" cannot be one of several kernels')
        for C in Cs:
            _checks.real("each of Cs", C, above=0, allow_infinity=True)
        return self._template()._for_each(kernels), Cs

    def _splits(self, targets: NDArray[Any], groups: Any) -> list[_Split]:
        cv = 5 if self.cv is None else self.cv
        if isinstance(cv, Integral):
            if groups is not None:
                raise ValueError("groups needs a cv that uses them, such as GroupKFold()")
            splitter = StratifiedKFold if is_classifier(self._template()) else KFold
            cv = splitter(cv, shuffle=True, random_state=self.random_state)
        return list(check_cv(cv).split(targets, targets, groups))

    def _cross_validate(
        self,
        gram: Floats,
        targets: NDArray[Any],
        sample_weight: Any,
        splits: list[_Split],
        Cs: list[float],
    ) -> Floats:
        """A score per C and split."""
        weights = sample_weights(sample_weight, len(targets))
        scores = np.full((len(Cs), len(splits)), np.nan)
        subsets = [train for train, _ in splits]
        fitted = fit_on_subsets(self._template(), gram, targets, weights, subsets, Cs)
        for row, column, model in fitted:
            test = splits[column][1]
            test_weights = None if sample_weight is None else weights[test]
            scores[row, column] = self._score(model, gram[test], targets[test], test_weights)
        return scores

    def _score(self, model: Any, X: Any, y: Any, sample_weight: Any) -> float:
        weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
        return float(check_scoring(model, self.scoring)(model, X, y, **weighted))

    def _record(self, params: list[dict[str, Any]], scores: Floats) -> None:
        self.cv_results_ = {
            "params": params,
            "param_kernel": np.fromiter((entry["kernel"] for entry in params), object),
            "param_C": np.array([entry["C"] for entry in params]),
            **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
            "mean_test_score": scores.mean(axis=1),
            "std_test_score": scores.std(axis=1),
            "rank_test_score": _ranks(scores),
        }
        self.n_splits_ = scores.shape[1]
        self.best_index_ = int(_ranks(scores).argmin())
        self.best_params_ = params[self.best_index_]
        self.best_score_ = float(scores[self.best_index_].mean())


def _ranks(scores: Floats) -> NDArray[np.int32]:
    """1 for the best mean score. A candidate that lacks a score comes last."""
    return rankdata(-np.nan_to_num(scores.mean(axis=1), nan=-np.inf), "min").astype(np.int32)
