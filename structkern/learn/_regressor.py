"""The support vector regressor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from .. import _checks
from .._typing import Floats, Indices
from ..gram._weights import Weights
from ..items._collection import Items
from ._dual import Problem, Solution
from ._labels import real_targets
from ._sources import KernelLike
from ._svm import SupportVectorMachine


class KernelSVR(RegressorMixin, SupportVectorMachine):
    """ε-regression on strings, trees, sets, vectors or a precomputed Gram matrix.

    An error costs nothing up to ``epsilon``, and C per unit beyond it. The other parameters, and
    the fitted attributes, are those of `KernelSVC` for one binary problem.
    """

    def __init__(
        self,
        kernel: KernelLike = "auto",
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        tol: float = 1e-3,
        max_iter: int | None = None,
        cache_size: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        progress: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.device = device
        self.progress = progress

    def predict(self, X: Any) -> Floats:
        """One number per item."""
        return self._reduce_decisions(X, self._predictions)

    def _predictions(self, decisions: Floats) -> Floats:
        return decisions[:, 0]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        _checks.real("epsilon", self.epsilon, at_least=0)

    def _targets(self, y: Any, items: Items) -> NDArray[Any]:
        return real_targets(y, items)

    def _pose(self, gram: Floats, targets: NDArray[Any], weights: Floats) -> list[Problem]:
        index = np.flatnonzero(weights)
        bounds = self._bounds(targets, weights)[index]
        diagonal = gram.diagonal()[index].astype(np.float64)
        return [Problem(gram, index, diagonal, targets[index], -bounds, bounds, self.epsilon)]

    def _collect(
        self, targets: NDArray[Any], problems: Sequence[Problem], solutions: Sequence[Solution]
    ) -> None:
        used = np.flatnonzero(solutions[0].coefficients)
        self.support_ = problems[0].index[used]
        self.n_support_ = np.array([len(used)])
        self.dual_coef_ = solutions[0].coefficients[None, used]

    def _problem_sizes(self, targets: NDArray[Any]) -> tuple[Indices, float]:
        with np.errstate(over="ignore"):
            return np.array([len(targets)]), float(targets.std()) or 1.0

    def _weights(self) -> Weights:
        return Weights.of(self.dual_coef_.T.copy())
