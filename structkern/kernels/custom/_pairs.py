"""A user's own kernel function."""

import math
import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Self
from weakref import WeakValueDictionary

import numpy as np

from ..._typing import Floats, Selection
from ...gram._batch import Batch
from ...gram._values import Values
from ...gram._workers import Workers
from ...items._encoding import Encoding
from .._base import Kernel


class FunctionKernel(Kernel):
    """k(x, z) = ``f(x, z)``, which must be symmetric and return a finite number.

    ``f`` may be called from another thread, but never from two at once. `check_mercer` tells
    whether it is a kernel.

    >>> FunctionKernel(min).pair(3, 5)
    3.0
    """

    def __init__(self, f: Callable[[Any, Any], float], *, normalize: bool = False) -> None:
        self.f = f
        self.normalize = normalize

    def _check(self) -> None:
        if not callable(self.f):
            raise TypeError(f"f must be a function of two items, not {self.f!r}")

    def _encode(self, encoding: Encoding, workers: Workers) -> Batch:
        collections = encoding.collections
        named = ((items.where(at), item) for items in collections for at, item in enumerate(items))
        return _FunctionBatch(np.fromiter(named, object), self.f, _Lock.named(uuid.uuid4().hex))


class _Lock:
    """A lock that can be sent to a worker: its copies in one process are one lock again."""

    _known: ClassVar[WeakValueDictionary[str, "_Lock"]] = WeakValueDictionary()

    def __init__(self, name: str) -> None:
        self.name, self.lock = name, threading.Lock()

    @classmethod
    def named(cls, name: str) -> "_Lock":
        return cls._known.setdefault(name, cls(name))

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return _Lock.named, (self.name,)


@dataclass(frozen=True)
class _FunctionBatch(Batch):
    named_items: Any
    function: Callable[[Any, Any], float]
    turn: _Lock

    def __len__(self) -> int:
        return len(self.named_items)

    def __getitem__(self, selection: Selection) -> Self:
        return replace(self, named_items=self.named_items[selection])

    def sizes(self) -> Floats:
        return np.full(len(self), 50.0)

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        values = np.zeros((len(self), len(columns)))
        with self.turn.lock:
            for row, x in enumerate(self.named_items):
                others = columns.named_items[: row + 1 if triangle else None]
                values[row, : len(others)] = [self._call(x, z, stop) for z in others]
        return Values.plain(values)

    def diagonal(self, stop: bytearray) -> Values:
        with self.turn.lock:
            return Values.plain(np.array([self._call(x, x, stop) for x in self.named_items]))

    def _call(self, x: tuple[str, Any], z: tuple[str, Any], stop: bytearray) -> float:
        if stop[0]:
            return 0.0
        try:
            value = self.function(x[1], z[1])
        except Exception as error:
            error.add_note(f"in the kernel function, on {x[0]} and {z[0]}")
            raise
        if not (isinstance(value, Real | np.bool_) and math.isfinite(value)):
            raise ValueError(
                f"the kernel function must return a finite number, "
                f"but gave {value!r:.40} for {x[0]} and {z[0]}"
            )
        return float(value)
