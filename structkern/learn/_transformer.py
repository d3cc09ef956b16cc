"""Gram matrices as a step of a pipeline."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .._typing import Floats
from ..items._collection import Items
from ._machine import KernelLike, KernelMachine


class GramTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelMachine):
    """Turns items into their kernel values against the training items.

    Put it before any estimator with ``kernel="precomputed"``. The parameters are those of
    `KernelSVC`. After `fit`, ``kernel_`` is the calibrated kernel and ``items_`` the items.
    """

    def __init__(
        self,
        kernel: KernelLike = "auto",
        *,
        n_jobs: int | None = None,
        device: str = "cpu",
        progress: bool | None = None,
    ) -> None:
        self.kernel = kernel
        self.n_jobs = n_jobs
        self.device = device
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Calibrate the kernel, and keep the items."""
        items = self._training_items(X)
        self._fit_kernel(items)
        # A matrix with no columns, so that a wrong item or parameter is found now.
        none = np.arange(0)
        self._gram_against(items, self._keep(items, none), none)
        self._remember(items)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Floats:
        """`fit`, then the symmetric matrix of the training items."""
        items = self._training_items(X)
        gram = self._training_gram(items)
        self._remember(items)
        return gram

    def transform(self, X: Any) -> Floats:
        """A row per item of ``X``, and a column per training item."""
        return self._gram_against(self._new_items(X), self.items_, np.arange(self.n_items_))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "items_")

    @property
    def _n_features_out(self) -> int:
        return self.n_items_

    def _remember(self, items: Items) -> None:
        self.n_items_ = len(items)
        self.items_ = self._keep(items, np.arange(len(items)))
