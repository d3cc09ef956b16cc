"""What kernel estimators share: from the user's ``kernel`` and ``X`` to Gram matrices."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._checks import is_named
from .._typing import Floats, Indices
from ..gram._memory import require_room
from ..gram._on_demand import BatchGram, FunctionGram, OnDemandGram
from ..gram._workers import Workers
from ..items._collection import Items
from ..kernels._base import Kernel
from ..kernels._choice import PRACTICAL, are_vectors, family_of
from ._training_gram import require_symmetric

KernelLike = Kernel | Callable[[Any, Any], Any] | str

_AS_VECTORS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float64}
_ADVICE = "use an SVM with a smaller cache_size, NystroemFeatures, or a kernel's out="


class KernelMachine(BaseEstimator):
    kernel: KernelLike
    n_jobs: int | None
    device: str
    progress: bool | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_named(self.kernel, "precomputed")
        tags.input_tags.sparse = not tags.input_tags.pairwise
        return tags

    def _workers(self) -> Workers:
        return Workers(self.n_jobs, self.progress, self.device)

    def _training_items(self, X: Any) -> Items:
        """Start a fit: ``X``, checked as far as is quick. A precomputed matrix is a table."""
        forget_fit(self)
        if is_named(self.kernel, "precomputed"):
            if isinstance(X, OnDemandGram):
                return Items(X)
            gram = validate_data(self, X, dtype=[np.float64, np.float32], ensure_all_finite=False)
            if gram.shape[0] != gram.shape[1]:
                check_array(gram)  # scikit-learn expects the complaint about NaN first
                raise ValueError(f"a precomputed Gram matrix must be square, not {gram.shape}")
            # It may be a memmap, so it is copied only if neither rows nor columns are contiguous.
            gram = gram if gram.strides[1] == gram.itemsize else gram.T
            usable = gram.strides[1] == gram.itemsize and gram.flags.aligned
            return Items(gram if usable else np.array(gram, order="C"))
        automatic = is_named(self.kernel, "auto")
        if not automatic and (not callable(self.kernel) or isinstance(self.kernel, type)):
            raise ValueError(
                'kernel must be "auto", "precomputed", a function or a kernel object such as '
                f"AllSubsequenceKernel(), not {self.kernel!r}"
            )
        items = Items.of(X)
        if len(items) == 0:
            raise ValueError("X holds no items")
        vectors = are_vectors(items) if automatic else _takes_vectors(self.kernel)
        return self._checked(items, vectors, reset=True)

    def _checked(self, items: Items, vectors: bool, reset: bool) -> Items:
        """Vectors and numeric tables get scikit-learn's checks of width and column names."""
        if vectors:
            return Items(validate_data(self, items.data, reset=reset, **_AS_VECTORS))
        if items.holds_numbers:
            validate_data(self, items.data, reset=reset, skip_check_array=True)
        return items

    def _fit_kernel(self, items: Items) -> None:
        kernel = PRACTICAL[family_of(items)] if is_named(self.kernel, "auto") else self.kernel
        if isinstance(kernel, Kernel):
            kernel = kernel._calibrated(items, self._workers())
        elif callable(kernel) and self._workers().needs_gpu:
            raise ValueError('a kernel function has no GPU code; use device="cpu"')
        self.kernel_ = kernel

    def _for_each(self, kernels: Sequence[KernelLike]) -> list[Self]:
        """A copy per kernel. If some have GPU code, the others take the CPU."""
        able = [getattr(kernel, "_has_gpu_code", False) for kernel in kernels]
        return [
            clone(self).set_params(
                kernel=kernel, device="cpu" if any(able) and not own else self.device
            )
            for kernel, own in zip(kernels, able, strict=True)
        ]

    def _cache_bytes(self, count: int) -> float | None:
        """The memory for a matrix of this many items, if that is too little to hold it."""
        return None

    def _training_gram(self, items: Items) -> Any:
        """Set ``kernel_``, and give its matrix: an array, or an `OnDemandGram`."""
        cache = None
        if not is_named(self.kernel, "precomputed"):
            cache = self._cache_bytes(len(items))
            if cache is None:
                require_room(len(items), len(items), np.float64, _ADVICE)
        self._fit_kernel(items)
        if cache is not None:
            return self._on_demand(items, cache)
        if isinstance(self.kernel_, Kernel):
            return self.kernel_._gram(items, None, self._workers())
        gram = self._call_function(items, items) if callable(self.kernel_) else items.data
        require_symmetric(gram, self._workers())
        return gram

    def _on_demand(self, items: Items, cache_bytes: float) -> OnDemandGram:
        workers = self._workers()
        require_room(int(cache_bytes / 8) // len(items), len(items), np.float64, _ADVICE)
        if isinstance(self.kernel_, Kernel):
            return BatchGram(
                self.kernel_._batch([items], workers), cache_bytes, workers, items.where
            )

        def block(rows: Indices, columns: Indices) -> Floats:
            return self._call_function(items.take(rows), items.take(columns))

        sample = np.arange(0, len(items), len(items) // 100 + 1)
        require_symmetric(block(sample, sample), workers)
        return FunctionGram(block, len(items), cache_bytes, workers)

    def _keep(self, items: Items, positions: Indices) -> Any:
        """What prediction needs of the training items at these positions."""
        if is_named(self.kernel_, "precomputed"):
            return np.empty((0, 0))
        return items.take(positions).data

    def _new_items(self, X: Any) -> Items:
        check_is_fitted(self)
        if is_named(self.kernel_, "precomputed"):
            if isinstance(X, OnDemandGram):
                return Items(X)
            return Items(validate_data(self, X, dtype="numeric", reset=False))
        items = Items.of(X)
        if hasattr(self, "n_features_in_") and not items.is_table and are_vectors(items):
            items = Items(np.array(items.data))  # rows of a matrix like the training one
        return self._checked(items, _takes_vectors(self.kernel_), reset=False)

    def _gram_against(self, items: Items, kept: Any, positions: Indices) -> Floats:
        """The values of new items against the kept training items."""
        if is_named(self.kernel_, "precomputed"):
            return items.data.take(positions, axis=1).astype(np.float64, copy=False)
        columns = Items(kept, "the training items")
        if isinstance(self.kernel_, Kernel):
            return self.kernel_._gram(items, columns, self._workers())
        return self._call_function(items, columns)

    def _call_function(self, rows: Items, columns: Items) -> Floats:
        assert callable(self.kernel_)
        shape = (len(rows), len(columns))
        if 0 in shape:
            return np.empty(shape)
        gram = self.kernel_(rows.data, columns.data)
        if np.shape(gram) != shape:
            raise ValueError(
                f"the kernel function must take two lists and return their Gram matrix, of shape "
                f"{shape}, not {np.shape(gram)}; wrap a function of two items in FunctionKernel"
            )
        gram = gram.toarray() if hasattr(gram, "toarray") else gram
        return check_array(gram, dtype=np.float64, order="C", input_name="the Gram matrix")


def forget_fit(estimator: Any) -> None:
    """So that a fit which fails does not leave parts of two models."""
    for name in [name for name in vars(estimator) if name.endswith("_") and name[0] != "_"]:
        delattr(estimator, name)


def _takes_vectors(kernel: object) -> bool:
    return isinstance(kernel, Kernel) and kernel._family() == "vector"
