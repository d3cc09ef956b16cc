"""What kernel estimators share: from the user's ``kernel`` and ``X`` to Gram matrices."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._typing import Floats, Indices
from ..gram._memory import require_room
from ..gram._workers import Workers
from ..items._collection import Items
from ..kernels._base import Kernel
from ..kernels._choice import PRACTICAL, family_of
from ._training_gram import require_symmetric

KernelLike = Kernel | Callable[[Any, Any], Any] | str

_VALUES_PER_CHUNK = 2**24


class KernelMachine(BaseEstimator):
    kernel: KernelLike
    n_jobs: int | None
    progress: bool | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = _is(self.kernel, "precomputed")
        return tags

    def _workers(self) -> Workers:
        return Workers(self.n_jobs, self.progress)

    def _training_items(self, X: Any) -> Items:
        """``X``, checked as far as is quick. A precomputed matrix is a table of items."""
        named = _is(self.kernel, "auto") or _is(self.kernel, "precomputed")
        if not named and (not callable(self.kernel) or isinstance(self.kernel, type)):
            raise ValueError(
                'kernel must be "auto", "precomputed", a function or a kernel object such as '
                f"AllSubsequenceKernel(), not {self.kernel!r}"
            )
        if _is(self.kernel, "precomputed"):
            gram = validate_data(self, X, dtype=np.float64, ensure_all_finite=False)
            if gram.shape[0] != gram.shape[1]:
                raise ValueError(f"a precomputed Gram matrix must be square, not {gram.shape}")
            return Items(np.ascontiguousarray(gram.T if gram.flags.f_contiguous else gram))
        items = Items.of(X)
        if len(items) == 0:
            raise ValueError("X holds no items")
        return items

    def _fit_kernel(self, items: Items) -> None:
        kernel = PRACTICAL[family_of(items)] if _is(self.kernel, "auto") else self.kernel
        if isinstance(kernel, Kernel):
            kernel = kernel._calibrated(items, self._workers())
        self.kernel_ = kernel

    def _training_gram(self, items: Items) -> Floats:
        if not _is(self.kernel, "precomputed"):
            require_room(len(items), len(items), np.float64)
        self._fit_kernel(items)
        if isinstance(self.kernel_, Kernel):
            return self.kernel_._gram(items, None, self._workers())
        gram = self._call_function(items, items) if callable(self.kernel_) else items.data
        require_symmetric(gram, self._workers())
        return gram

    def _keep(self, items: Items, positions: Indices) -> Any:
        """What prediction needs of the training items at these positions."""
        return np.empty((0, 0)) if _is(self.kernel_, "precomputed") else items.take(positions).data

    def _gram_chunks(self, X: Any, kept: Any, positions: Indices) -> Iterator[Floats]:
        """The values of ``X`` against the kept training items, some rows at a time."""
        check_is_fitted(self)
        precomputed = _is(self.kernel_, "precomputed")
        items = Items.of(validate_data(self, X, dtype="numeric", reset=False) if precomputed else X)
        columns = Items(kept, "the training items")
        for chunk in items.chunks(max(1, _VALUES_PER_CHUNK // max(1, len(positions)))):
            if precomputed:
                yield chunk.data[:, positions]
            elif isinstance(self.kernel_, Kernel):
                yield self.kernel_._gram(chunk, columns, self._workers())
            else:
                yield self._call_function(chunk, columns)

    def _call_function(self, rows: Items, columns: Items) -> Floats:
        assert callable(self.kernel_)
        shape = (len(rows), len(columns))
        if 0 in shape:
            return np.empty(shape)
        gram = self.kernel_(rows.data, columns.data)
        if np.shape(gram) != shape:
            raise ValueError(
                f"the kernel function must take two lists and return their Gram matrix, of shape "
                f"{shape}, not {np.shape(gram)}"
            )
        gram = gram.toarray() if hasattr(gram, "toarray") else gram
        return check_array(gram, dtype=np.float64, order="C", input_name="the Gram matrix")


def _is(kernel: object, name: str) -> bool:
    return isinstance(kernel, str) and kernel == name
