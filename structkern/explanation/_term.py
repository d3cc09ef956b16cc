"""One plain kernel's share of a decision."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._typing import Floats
from ..gram._tiles import cut
from ..gram._values import Values
from ..gram._workers import Workers
from ..items._collection import Items

_RUNS = 16  # into which the support vectors are cut, for the threads


@dataclass(frozen=True)
class Term:
    kernel: Any  # whose own `normalize` is already in the weights
    path: tuple[Any, ...]  # the keys that lead from a record to these items
    item: Items
    supports: Items
    weights: Values
    workers: Workers

    @property
    def collections(self) -> list[Items]:
        return [self.item, self.supports]

    def summed(self, work: Callable[[slice, bytearray], Floats], costs: NDArray[Any]) -> Floats:
        """The sum of ``work`` over runs of whatever ``costs`` has an entry for, in ns."""
        runs = cut(costs, max(costs.sum() / _RUNS, 2e6), longest=len(costs))
        parts = self.workers.map(work, [run for run, _ in runs], [c for _, c in runs], "Explaining")
        return np.sum(parts, axis=0)
