"""What ``fit`` and ``evaluate`` are asked to learn, and the choice of a kernel and C for it."""

import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import r2_score

from ..io._kinds import KINDS
from ..io._options import Options
from ..io._read import Dataset, read_files
from ..items._collection import Items
from ..kernels._base import Kernel
from ..kernels._candidates import suited
from ..kernels._choice import PRACTICAL
from ..kernels._similarity import Similarity
from ..kernels._spelling import format_kernel, parse_kernel
from ..learn._candidates import recomputes
from ..learn._classifier import KernelSVC
from ..learn._evaluation import evaluate
from ..learn._grid import Grid
from ..learn._regressor import KernelSVR
from ..learn._results import Candidate, Evaluation, Fold
from ..learn._search import KernelSearchCV
from ._inputs import check_classes, items_of, read_data, targets_of
from ._models import check_positive
from ._peaks import chromosomes_of, with_background

FOLDS = 5
_CS = tuple(map(float, KernelSearchCV().Cs))


@dataclass(frozen=True)
class Task:
    data: Dataset
    options: Options  # with which it was read
    targets: NDArray[Any]
    template: Any  # the estimator, with every setting but the kernel and C
    named_kernels: list[Kernel]
    Cs: list[float]
    scale: float = 1.0  # of a regression's targets
    positive: str | None = None
    groups: list[str] | None = None
    similarity: Similarity | None = None

    @classmethod
    def read(
        cls,
        paths: Sequence[str],
        *,
        label_file: str | None,
        specs: Sequence[str],
        Cs: Sequence[float],
        similarity: str | None,
        vectors: str | None,
        positive: str | None,
        background: bool,
        regression: bool,
        epsilon: float | None,
        class_weight: str | None,
        cache_size: float | None,
        jobs: int | None,
        device: str,
        groups: str | None = None,
        **reading: Any,
    ) -> Self:
        for flag, given in {
            "class-weight": class_weight,
            "positive": positive,
            "background": background,
        }.items():
            if regression and given:
                raise ValueError(f"--{flag} is for classes, so it cannot go with --regression")
        if epsilon is not None and not regression:
            raise ValueError("--epsilon needs --regression")
        for C in Cs:
            KernelSVR(C=C, epsilon=epsilon or 0, cache_size=cache_size)._check_parameters()
        options = Options(**reading)
        soft = similarity_of(similarity, vectors)
        data, kernels = read_for_kernels(paths, specs, soft, options, label_file)
        if background:
            data = with_background(data, options)
            positive = positive or data._sources[0].stem
        task = cls.of(data, options, kernels, regression, jobs, device)
        check_positive(positive, sorted(set(data.labels or ())), "the data")
        task = replace(
            task, similarity=soft, positive=positive, groups=_groups(groups, data, paths, options)
        )
        task.template.set_params(cache_size=cache_size)
        if class_weight:
            task.template.set_params(class_weight=class_weight)
        if epsilon is not None:
            task.template.set_params(epsilon=epsilon)
        return replace(task, Cs=list(dict.fromkeys(Cs)) or task.Cs)

    @classmethod
    def of(
        cls,
        data: Dataset,
        options: Options,
        kernels: list[Kernel],
        regression: bool,
        jobs: int | None,
        device: str,
    ) -> Self:
        targets = targets_of(data, regression, options.decimal)
        if not regression:
            check_classes(data)
            classifier = KernelSVC(n_jobs=jobs, device=device)
            return cls(data, options, targets, classifier, kernels, list(_CS))
        # The usual C, epsilon and tolerance suit targets that vary by about 1.
        spread = float(targets.std())
        power = round(math.log10(spread)) if 0 < spread < math.inf else 0
        epsilon, tol, scale, *Cs = (float(f"{x}e{power}") for x in (0.1, 0.001, 1, *_CS))
        template = KernelSVR(epsilon=epsilon, tol=tol, n_jobs=jobs, device=device)
        return cls(data, options, targets, template, kernels, Cs, scale)

    @property
    def is_regression(self) -> bool:
        return isinstance(self.template, KernelSVR)

    @cached_property
    def items(self) -> Items:
        return items_of(self.data)

    @property
    def can_cross_validate(self) -> bool:
        if self.is_regression:
            return len(self.targets) >= 2 * FOLDS
        return Counter(self.targets).most_common(2)[1][1] >= FOLDS

    @property
    def score_name(self) -> str:
        if self.is_regression:
            return "R²"
        return "balanced accuracy" if self.template.class_weight else "accuracy"

    def search(self, nested: bool = False) -> KernelSearchCV:
        def scorer(model: Any, X: Any, y: NDArray[Any]) -> float:
            return self.score(y, model.predict(X))

        named = self.named_kernels or None
        grid = Grid(self.template, named, self.Cs, scorer, self.items, self.targets)
        splits = grid.splits(FOLDS, 0, self.groups)
        subsets = [train for train, _ in splits]
        kernels = grid.settle_kernels(subsets, KINDS[self.data.kind].family, self.similarity)
        job = self.template, self.items, grid.workload(subsets)
        if any(recomputes(kernel, *job) for kernel in kernels):
            warnings.warn(
                "the Gram matrix does not fit in memory, so each fold computes its own values; "
                "it is far quicker to choose --kernel and -C on a sample, and to use --test",
                stacklevel=2,
            )
        cv = FOLDS if nested or self.groups is None else splits
        return KernelSearchCV(self.template, kernels=kernels, Cs=self.Cs, cv=cv, scoring=scorer)

    def score(self, truth: NDArray[Any], predicted: NDArray[Any]) -> float:
        """What the choice goes by."""
        if self.is_regression:
            return float(r2_score(truth, predicted))
        right = truth == predicted
        if not self.template.class_weight:
            return float(right.mean())
        return float(np.mean([right[truth == label].mean() for label in sorted(set(truth))]))

    def fit(self) -> tuple[Any, list[Candidate]]:
        """The best model, trained on all the items, and the candidates if there was a choice."""
        if len(self.named_kernels) == len(self.Cs) == 1:
            return self._fit(self.named_kernels[0], self.Cs[0]), []
        if not self.can_cross_validate:
            warnings.warn("there are too few items to choose by cross-validation", stacklevel=2)
            kernel = [*self.named_kernels, unasked(self.data, self.similarity)][0]
            return self._fit(kernel, self.scale if self.scale in self.Cs else self.Cs[0]), []
        search = self.search().fit(self.items, self.targets)
        tried = zip(
            search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True
        )
        return search.best_estimator_, [Candidate(**p, score=float(score)) for p, score in tried]

    def cross_validated(self) -> Evaluation:
        if not self.can_cross_validate:
            need = f"{2 * FOLDS} items" if self.is_regression else f"two classes of {FOLDS} items"
            raise ValueError(
                f"cross-validation needs {need} or more; check the labels, or use --test"
            )
        return evaluate(self.search(True), self.items, self.targets, cv=FOLDS, groups=self.groups)

    def tested(self, test: Dataset) -> Evaluation:
        truth = targets_of(test, self.is_regression, self.options.decimal)
        if not self.is_regression and (unseen := sorted(set(truth) - set(self.targets))):
            problem = f"no training item has the test label {unseen[0]!r}"
            if len(unseen) == len(set(truth)) and test._labelled_by_name:
                raise ValueError(f"{problem}; name the test files as the training files are named")
            warnings.warn(f"{problem}, so it is never predicted", stacklevel=2)
        model, tried = self.fit()
        choice = clone(model).set_params(kernel=model.kernel_)
        fold = Fold.of(np.arange(len(test)), model, items_of(test))
        return Evaluation(choice, self.items, self.targets, truth, [fold], tried)

    def _fit(self, kernel: Kernel, C: float) -> Any:
        return clone(self.template).set_params(kernel=kernel, C=C).fit(self.items, self.targets)


def _groups(
    name: str | None, data: Dataset, paths: Sequence[str], options: Options
) -> list[str] | None:
    if name is None or name.lower() == "chromosome":
        return chromosomes_of(data) if name else None
    if "-" in paths or any(source.format not in ("tsv", "csv", "xlsx") for source in data._sources):
        raise ValueError("--groups takes chromosome, or a column of a table in a file")
    with warnings.catch_warnings(action="ignore"):  # they have been given once
        return read_files(paths, replace(options, label=name, kind=data.kind), None, False).labels


def unasked(data: Dataset, similarity: Similarity | None) -> Kernel:
    """The kernel where there is no way to choose."""
    family = KINDS[data.kind].family
    return (
        PRACTICAL[family] if similarity is None else suited(items_of(data), family, similarity)[-1]
    )


def similarity_of(name: str | None, vectors: str | None) -> Similarity | None:
    if vectors is None:
        return Similarity.blosum62() if name else None
    if name is not None:
        raise ValueError("give --similarity or --vectors, not both")
    if os.path.isfile(vectors) or re.search(r"\.(txt|vec|gz|bz2|xz|zst|bin)$", vectors):
        return Similarity.from_vectors(vectors)
    return Similarity.from_pretrained(vectors)


def read_for_kernels(
    paths: Sequence[str],
    specs: Sequence[str],
    similarity: Similarity | None,
    options: Options,
    label_file: str | None,
) -> tuple[Dataset, list[Kernel]]:
    """The data, of a kind that the named kernels take, and those kernels."""
    kernels = [parse_kernel(spec, similarity) for spec in dict.fromkeys(specs)]
    is_used = any(value is similarity for each in kernels for value in each.get_params().values())
    if similarity is not None and kernels and not is_used:
        raise ValueError(
            "--similarity and --vectors are for all-subsequence, gap-weighted, weighted-degree and "
            "partial-tree"
        )
    if options.kind is None and kernels and kernels[0]._family() in KINDS:
        options = replace(options, kind=kernels[0]._family())
    data = read_data(paths, options, label_file, by_name=len(paths) > 1)
    for kernel in kernels:
        if kernel._family() != KINDS[data.kind].family:
            suited = " or ".join(name for name in KINDS if KINDS[name].family == kernel._family())
            raise ValueError(
                f"{format_kernel(kernel)} does not take items of kind {data.kind}; "
                f"use --kind {suited}"
            )
    return data, kernels
