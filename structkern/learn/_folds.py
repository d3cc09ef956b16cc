"""Trains many models on parts of one Gram matrix, which they read in place."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import FitFailedWarning

from .._errors import NotSeparableError
from .._typing import Floats, Indices
from ..items._collection import Items
from ._dual import Problem
from ._routes import Workload
from ._svm import SupportVectorMachine


def workload_of(
    template: SupportVectorMachine,
    targets: NDArray[Any],
    weights: Floats,
    subsets: Sequence[Indices],
    Cs: Sequence[float],
) -> Workload:
    """That of `fit_on_subsets`, and of one more fit on all the items."""
    models = [clone(template).set_params(C=C) for C in Cs]
    used = [subset for subset in subsets if weights[subset].any()]
    parts = [
        model._workload(targets[part], weights[part], rough=True)
        for model in models
        for part in used
    ]
    return sum(parts, clone(template).set_params(C=min(Cs))._workload(targets, weights))


def fit_on_subsets(
    template: SupportVectorMachine,
    gram: Floats,
    targets: NDArray[Any],
    weights: Floats,
    subsets: Sequence[Indices],
    Cs: Sequence[float],
) -> Iterator[tuple[int, int, Any]]:
    """The position of a C, that of a subset, and their model, which takes rows of ``gram``.

    Those from products are rough. A hard margin that does not fit is left out, with a warning.
    """
    waiting: list[tuple[int, int, SupportVectorMachine, list[Problem]]] = []
    for number, subset in enumerate(subsets):
        copies = np.bincount(np.arange(len(targets))[subset], minlength=len(targets))
        for row, C in enumerate(Cs):
            model = clone(template).set_params(kernel="precomputed", C=C)
            model._fit_kernel(model._training_items(gram))
            problems = model._pose(gram, targets, model._weigh(targets, weights * copies))
            waiting.append((row, number, model, problems))
        # Solve once there is enough to keep every thread busy.
        problems = [replace(problem, rough=True) for *_, posed in waiting for problem in posed]
        if len(problems) < 4 * template._workers().threads and number + 1 < len(subsets):
            continue
        solutions = iter(template._solve(problems))
        for row, column, model, posed in waiting:
            try:
                model._adopt(Items(gram), targets, posed, list(islice(solutions, len(posed))))
            except NotSeparableError as error:
                warnings.warn(f"C=inf gets no score: {error}", FitFailedWarning, stacklevel=4)
            else:
                yield row, column, model
        waiting.clear()
