"""A user's ``X``: its items, kept as they are, and the names that errors call them by."""

import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from .._errors import ItemError
from .._typing import Indices
from ._tree import Tree

_T = TypeVar("_T")


def is_foreign(value: object, module: str, name: str) -> bool:
    """``isinstance(value, module.name)``, without importing a library the user has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_text(value: object) -> bool:
    return isinstance(value, str) or any(
        is_foreign(value, "Bio.Seq", name) for name in ("Seq", "MutableSeq")
    )


def is_tree_object(value: object) -> bool:
    return (
        isinstance(value, Tree)
        or is_foreign(value, "nltk.tree", "Tree")
        or is_foreign(value, "networkx", "Graph")
    )


def wrong_item(item: object, expected: str) -> ItemError:
    found = "None" if item is None else f"{type(item).__name__} {reprlib.repr(item)}"
    return ItemError(f"expected {expected}, got {found}")


@dataclass(frozen=True)
class Items:
    """``data`` is a list, or a table whose rows are the items: 2-D array, sparse or DataFrame."""

    data: Any
    name: str = "X"
    first: int | None = 0  # where these items start in the user's X; None for a lone item

    @classmethod
    def of(cls, X: Any, name: str = "X") -> "Items":
        if isinstance(X, Items):
            return X
        if is_text(X) or isinstance(X, bytes | bytearray) or is_tree_object(X):
            raise TypeError(
                f"{name} must be a collection of items, not one {type(X).__name__}: "
                "put it in a list, or use pair(x, z) for a single kernel value"
            )
        if sparse.issparse(X) and X.ndim == 2:
            return cls(X.tocsr(), name)
        if is_foreign(X, "pandas", "DataFrame"):
            return cls(X, name)
        if not isinstance(X, Iterable) and hasattr(X, "__array__"):
            X = np.asarray(X)
        if isinstance(X, np.ndarray) and X.ndim in (1, 2):
            return cls(X.tolist() if X.ndim == 1 else np.asarray(X), name)
        if not isinstance(X, Iterable) or isinstance(X, Mapping):
            raise ItemError(f"{name} must be a collection of items, not {type(X).__name__}")
        return cls(list(X), name)

    @classmethod
    def lone(cls, item: object, name: str) -> "Items":
        return cls([item], name, None)

    @property
    def is_table(self) -> bool:
        return not isinstance(self.data, list)

    @property
    def is_numeric_table(self) -> bool:
        if is_foreign(self.data, "pandas", "DataFrame"):
            return all(dtype.kind in "biufc" for dtype in self.data.dtypes)
        return self.is_table and self.data.dtype.kind in "biufc"

    def __len__(self) -> int:
        return self.data.shape[0] if self.is_table else len(self.data)

    def __iter__(self) -> Iterator[Any]:
        if is_foreign(self.data, "pandas", "DataFrame"):
            return self.data.itertuples(index=False, name=None)
        return iter(self.data)

    def where(self, position: int) -> str:
        return self.name if self.first is None else f"{self.name}[{self.first + position}]"

    def map(self, convert: Callable[[Any], _T]) -> list[_T]:
        """``convert`` of every item; an error gains the position of the item that caused it."""
        results: list[_T] = []
        try:
            for item in self:
                results.append(convert(item))
        except (TypeError, ValueError) as error:
            kind = ItemError if isinstance(error, TypeError) else ValueError
            raise kind(f"{self.where(len(results))}: {error}") from None
        return results

    def take(self, positions: Indices) -> "Items":
        if self.is_table:
            return Items(getattr(self.data, "iloc", self.data)[positions], self.name)
        return Items([self.data[position] for position in positions.tolist()], self.name)

    def chunks(self, size: int) -> Iterator["Items"]:
        """Runs of ``size`` items; always at least one, which may be empty."""
        rows = getattr(self.data, "iloc", self.data)
        for start in range(0, max(1, len(self)), size):
            yield replace(self, data=rows[start : start + size], first=start)
