"""Kernels and values of C, tried on parts of some labelled items. Each kernel has one matrix."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn import model_selection
from sklearn.base import clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring

from .. import _checks
from .._errors import NotSeparableError
from .._typing import Indices
from ..gram._on_demand import FoldedGram
from ..items._collection import Items
from ..items._encoding import passing_forms
from ._candidates import candidates
from ._dual import Problem
from ._routes import Workload
from ._sources import source_of
from ._svm import SupportVectorMachine, sample_weights

Split = tuple[Indices, Indices]
_Result = TypeVar("_Result")


class Grid:
    """``template`` supplies every other setting. Without ``kernels``, suitable ones are found."""

    def __init__(
        self,
        template: Any,
        kernels: list[Any] | None,
        Cs: list[float],
        scoring: Any,
        X: Any,
        y: Any,
        sample_weight: Any = None,
    ) -> None:
        _check_settings(template, ["auto"] if kernels is None else kernels, Cs, scoring)
        self.template, self.kernels, self.Cs, self.scoring = template, kernels, Cs, scoring
        [machine, *_] = template._for_each(kernels or ["auto"])
        self.X = X if machine._source.is_pairwise else Items.of(X)
        self.items = machine._training_items(self.X)
        self.targets = machine._targets(y, self.items)
        self.weights = sample_weights(sample_weight, len(self.targets))
        self.is_weighted = sample_weight is not None
        machine._weigh(self.targets, self.weights)  # refuses a single class before any work

    def splits(self, cv: Any, random_state: Any, groups: Any, among: Any = None) -> list[Split]:
        """A number of folds is shuffled, stratified to classify, and keeps groups whole."""
        among = np.arange(len(self.targets)) if among is None else among
        classifies, targets = is_classifier(self.template), self.targets[among]
        if groups is not None and len(groups) != len(self.targets):
            raise ValueError(f"groups has {len(groups)} entries, for {len(self.targets)} items")
        groups = None if groups is None else np.asarray(groups)[among]
        if isinstance(cv, Integral):
            if groups is not None and (count := len(set(groups.tolist()))) < int(cv):
                raise ValueError(f"{cv} folds need {cv} groups or more, and there are {count}")
            name = f"{'Stratified' * classifies}{'Group' * (groups is not None)}KFold"
            cv = getattr(model_selection, name)(cv, shuffle=True, random_state=random_state)
        found = model_selection.check_cv(cv).split(targets, targets, groups)
        return [(among[train], among[test]) for train, test in found]

    def workload(self, subsets: Sequence[Indices]) -> Workload:
        """That of every C on these subsets, and of one more fit on all the items."""
        targets, weights = self.targets, self.weights
        models = [clone(self.template).set_params(C=C) for C in sorted(self.Cs)]
        used = [subset for subset in subsets if weights[subset].any()]
        parts = (m._workload(targets[s], weights[s], rough=True) for m in models for s in used)
        return sum(parts, models[0]._workload(targets, weights))

    def settle_kernels(
        self, subsets: Sequence[Indices], family: str | None = None, similarity: Any = None
    ) -> list[Any]:
        """Unless they were named, those that can be afforded on these subsets."""
        if self.kernels is None:
            self.kernels = candidates(
                self.template, self.items, self.workload(subsets), family, similarity
            )
        return self.kernels

    def run(self, subsets: Sequence[Indices], use: Callable[["Trial"], _Result]) -> list[_Result]:
        """``use`` of each kernel's trial. Only one matrix is held at a time."""
        if is_classifier(self.template) and any(len(set(self.targets[s])) < 2 for s in subsets):
            raise ValueError(
                "a fold is left with 1 class to train on: the others have too few items"
            )
        workload = self.workload(subsets)

        def trial(machine: SupportVectorMachine) -> Trial:
            items = machine._training_items(self.X)
            with passing_forms(items):
                return Trial(self, machine, items, machine._training_gram(items, workload), subsets)

        return [use(trial(each)) for each in self.template._for_each(self.settle_kernels(subsets))]


@dataclass(frozen=True)
class Trial:
    """One kernel's matrix, which many models read in place."""

    grid: Grid
    machine: Any  # its kernel is calibrated
    items: Items
    gram: Any
    subsets: Sequence[Indices]

    @property
    def is_rough(self) -> bool:
        """Whether the models are good enough to choose by, but are not what a fit would give."""
        return isinstance(self.gram, FoldedGram)

    def models(self) -> Iterator[tuple[int, int, Any]]:
        """The position of a C, that of a subset, and their model, which takes rows of ``gram``.

        A hard margin that does not fit is left out, with a warning.
        """
        template, targets, gram = self.grid.template, self.grid.targets, self.gram
        waiting: list[tuple[int, int, SupportVectorMachine, list[Problem]]] = []
        for number, subset in enumerate(self.subsets):
            weights = self.grid.weights * np.bincount(subset, minlength=len(targets))
            for row, C in enumerate(self.grid.Cs):
                model = clone(template).set_params(kernel="precomputed", C=C)
                model._fit_kernel(model._training_items(gram))
                posed = model._pose(gram, targets, model._weigh(targets, weights))
                waiting.append((row, number, model, [replace(one, rough=True) for one in posed]))
            # Solve once there is enough to keep every thread busy.
            problems = [problem for *_, posed in waiting for problem in posed]
            if len(problems) < 4 * template._workers().threads and number + 1 < len(self.subsets):
                continue
            solutions = iter(template._solve(problems))
            for row, column, model, posed in waiting:
                try:
                    model._adopt(Items(gram), targets, posed, list(islice(solutions, len(posed))))
                except NotSeparableError as error:
                    warnings.warn(f"C=inf gets no score: {error}", FitFailedWarning, stacklevel=6)
                else:
                    yield row, column, model
            waiting.clear()

    def score(self, model: Any, test: Indices) -> float:
        weights = self.grid.weights[test] if self.grid.is_weighted else None
        return score(model, self.grid.scoring, self.gram[test], self.grid.targets[test], weights)

    def train(self, C: float) -> SupportVectorMachine:
        """On all the items."""
        model, targets = self.machine, self.grid.targets
        model.set_params(kernel=model.kernel_, C=C)
        return model._train(
            self.items, self.gram, targets, model._weigh(targets, self.grid.weights)
        )


def score(model: Any, scoring: Any, X: Any, y: NDArray[Any], sample_weight: Any) -> float:
    weighted = {} if sample_weight is None else {"sample_weight": sample_weight}
    return float(check_scoring(model, scoring)(model, X, y, **weighted))


def _check_settings(template: Any, kernels: list[Any], Cs: list[float], scoring: Any) -> None:
    if not isinstance(template, SupportVectorMachine):
        raise TypeError(f"estimator must be a KernelSVC or a KernelSVR, not {template!r}")
    template._check_parameters()
    if isinstance(scoring, list | tuple | set | dict):
        raise ValueError("scoring must be a single score")
    check_scoring(template, scoring)
    if not kernels or not Cs:
        raise ValueError("kernels and Cs must each hold at least one value")
    if len(kernels) > 1 and any(source_of(kernel).is_pairwise for kernel in kernels):
        raise ValueError('"precomputed" cannot be one of several kernels')
    for C in Cs:
        _checks.real("each of Cs", C, above=0, allow_infinity=True)
