"""Predictions for items that a model has not seen, and their scores."""

import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.metrics import r2_score, roc_auc_score

from .._errors import GramWarning, NotSeparableError
from .._typing import Floats, Indices
from ..cli._inputs import items_of
from ..cli._task import FOLDS, Candidate, Task
from ..gram._on_demand import FoldedGram
from ..io._read import Dataset
from ..kernels._base import Kernel
from ._folds import fit_on_subsets, workload_of
from ._search import KernelSearchCV
from ._training_gram import why_unlearnable


class Fold(NamedTuple):
    """What one model said of the held-out items at these positions."""

    positions: Indices
    predicted: NDArray[Any]
    scores: Floats  # a column per training class, in sorted order
    model: Any
    kernel: Kernel

    @classmethod
    def of(cls, task: Task, positions: Indices, model: Any, X: Any, kernel: Kernel) -> "Fold":
        predicted, own = model._predict_with_scores(X)
        if task.is_regression:
            return cls(positions, predicted, own, model, kernel)
        scores = np.full((len(predicted), len(task.classes)), -1.0)  # for a class it never saw
        columns = task.classes.searchsorted(model.classes_)
        scores[:, columns] = np.column_stack([-own, own]) if own.ndim == 1 else own
        return cls(positions, predicted, scores, model, kernel)


@dataclass(frozen=True)
class Evaluation:
    task: Task
    data: Dataset  # that was predicted
    truth: NDArray[Any]
    folds: list[Fold]  # a test file is one
    kernel: Kernel  # the choice on all the training items
    C: float
    candidates: list[Candidate]

    def pooled(self) -> tuple[NDArray[Any], Floats]:
        """Each item's prediction and score."""
        order = np.concatenate([fold.positions for fold in self.folds]).argsort()
        predicted = np.concatenate([fold.predicted for fold in self.folds])
        return predicted[order], np.concatenate([fold.scores for fold in self.folds])[order]

    def scores(self) -> dict[str, float | None]:
        """Means over the folds. A score that is undefined on one of them is None."""
        per_fold = [self._scores(self.truth[fold.positions], fold) for fold in self.folds]
        shared = [key for key in per_fold[0] if all(key in scores for scores in per_fold)]
        means = {key: float(np.mean([scores[key] for scores in per_fold])) for key in shared}
        return {key: None if np.isnan(mean) else mean for key, mean in means.items()}

    def per_class(self) -> dict[str, Any]:
        predicted, _ = self.pooled()
        labels = sorted({*self.task.targets, *self.truth})
        pairs, true, said = (
            Counter(part)
            for part in (zip(self.truth, predicted, strict=True), self.truth, predicted)
        )
        majority = Counter(self.task.targets).most_common(1)[0][0]
        return {
            "baseline": float(
                np.mean([np.mean(self.truth[fold.positions] == majority) for fold in self.folds])
            ),
            "majority": majority,
            "classes": [
                {
                    "label": label,
                    "precision": pairs[label, label] / said[label] if said[label] else None,
                    "recall": pairs[label, label] / true[label] if true[label] else None,
                    "items": true[label],
                }
                for label in labels
            ],
            "confusion": [[pairs[row, column] for column in labels] for row in labels],
        }

    def _scores(self, truth: NDArray[Any], fold: Fold) -> dict[str, float]:
        if self.task.is_regression:
            varied = np.ptp(truth) > 0
            ranks = rankdata(truth), rankdata(fold.predicted)
            return {
                "r2": r2_score(truth, fold.predicted) if varied else np.nan,
                "spearman": np.corrcoef(ranks)[0, 1] if varied and np.ptp(ranks[1]) else np.nan,
            }
        scores = {"accuracy": float(np.mean(truth == fold.predicted))}
        classes = self.task.classes
        if len(classes) == 2 and set(truth) == set(classes):
            scores["auc"] = roc_auc_score(truth == classes[1], fold.scores[:, 1])
        return scores


def on_test_items(task: Task, test: Dataset, truth: NDArray[Any]) -> Evaluation:
    if not task.is_regression and (unseen := sorted(set(truth) - set(task.targets))):
        problem = f"no training item has the test label {unseen[0]!r}"
        if len(unseen) == len(set(truth)) and test._labelled_by_name:
            raise ValueError(f"{problem}; name the test files as the training files are named")
        warnings.warn(f"{problem}, so it is never predicted", stacklevel=2)
    model, tried = task.fit()
    fold = Fold.of(task, np.arange(len(test)), model, items_of(test), model.kernel_)
    return Evaluation(task, test, truth, [fold], model.kernel_, model.C, tried)


def cross_validated(task: Task) -> Evaluation:
    """Nested: each fold is predicted by the kernel and C that do best among the other four.

    The model trained without folds i and j serves the choices of both, so the inner loops take
    10 fits, not 20. All share one Gram matrix per kernel.
    """
    if not task.can_cross_validate:
        need = f"{2 * FOLDS} items" if task.is_regression else f"two classes of {FOLDS} items"
        raise ValueError(f"cross-validation needs {need} or more; check the labels, or use --test")
    targets, kernels = task.targets, task.kernels()
    weights = np.ones(len(targets))
    tests = [test for _, test in KernelSearchCV(task.template, cv=FOLDS)._splits(targets, None)]
    left_out = list(combinations(range(FOLDS), 1))
    if len(kernels) * len(task.Cs) > 1:
        left_out += combinations(range(FOLDS), 2)
    subsets = [
        np.concatenate([test for fold, test in enumerate(tests) if fold not in out])
        for out in left_out
    ]

    # [kernel, C, i, j] is the score on fold j of the model that saw neither i nor j.
    scores = np.full((len(kernels), len(task.Cs), FOLDS, FOLDS), np.nan)
    outer: dict[tuple[int, ...], Fold] = {}
    calibrated, doubts, rough = [], [], []
    workload = workload_of(task.template, targets, weights, subsets, task.Cs)
    for number, machine in enumerate(task.template._for_each(kernels)):
        gram = machine._training_gram(machine._training_items(task.items), workload)
        calibrated.append(machine.kernel_)
        doubts.append(why_unlearnable(gram))
        rough.append(isinstance(gram, FoldedGram))
        for row, at, model in fit_on_subsets(machine, gram, targets, weights, subsets, task.Cs):
            for i, j in {(left_out[at][0], left_out[at][-1]), (left_out[at][-1], left_out[at][0])}:
                fold = Fold.of(task, tests[j], model, gram[tests[j]], machine.kernel_)
                scores[number, row, i, j] = task.score(targets[tests[j]], fold.predicted)
                if i == j:
                    outer[number, row, j] = fold
        del gram

    plain = scores.diagonal(axis1=2, axis2=3).mean(axis=2)
    if np.isnan(plain).all():
        raise NotSeparableError("no hard margin fits these items; use a finite -C, such as 1")

    def best(table: Floats) -> tuple[int, int]:
        usable = np.where(np.isnan(plain), -np.inf, np.nan_to_num(table, nan=np.finfo(float).min))
        return divmod(int(usable.argmax()), len(task.Cs))

    folds = []
    for i in range(FOLDS):
        number, row = best(np.delete(scores[:, :, i], i, axis=2).mean(axis=2))
        folds.append(outer[number, row, i])
        if rough[number]:  # good enough to choose by, but not the model that fit would give
            model = clone(task.template).set_params(kernel=calibrated[number], C=task.Cs[row])
            model.fit(task.items, targets, np.bincount(subsets[i], minlength=len(targets)))
            folds[i] = Fold.of(task, tests[i], model, task.items.take(tests[i]), model.kernel_)
    number, row = best(plain)
    if doubt := doubts[number]:
        warnings.warn(doubt, GramWarning, stacklevel=2)
    tried = [
        Candidate(calibrated[at], task.Cs[C], float(score))
        for (at, C), score in np.ndenumerate(plain)
        if plain.size > 1
    ]
    return Evaluation(task, task.data, targets, folds, calibrated[number], task.Cs[row], tried)
