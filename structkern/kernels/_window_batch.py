"""Σ over pairs of windows of a weight per Hamming distance, by the cheaper of two exact methods."""

import math
from dataclasses import dataclass
from math import comb
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._typing import Floats
from ..gpu import _programs
from ..gram._tiles import LONGEST_SIDE
from ..gram._values import Values
from ..items._ragged import Ragged
from ._ragged_batch import LaneBatch

_LARGEST_PROFILE = 6_000_000  # vectors per thread
# Costs in ns.
_SWEEP_CELL = 0.025
_PROFILE_WINDOW = 0.06
_PROFILE_STEP = 0.08


@dataclass(frozen=True)
class WindowBatch(LaneBatch):
    """A sweep costs the product of the lengths. A profile is dear to build, and then linear."""

    as_rows: Ragged
    as_columns: Ragged
    symbols: int
    length: int
    weights: list[int]
    factors: NDArray[np.uint32]  # for these two, see window_profile.pyx
    stretch: int
    cell_cost: float
    profile_cost: float  # per column; infinite where profiles cannot be used

    lanes = 32

    @classmethod
    def of(
        cls, rows: Ragged, columns: Ragged, symbols: int, length: int, weights: list[int]
    ) -> Self:
        factors = np.array([factor % 2**32 for factor in _factors(length, weights)], np.uint32)
        stretch = (2**32 - 1) // (max(weights) * int(columns.lengths.max(initial=1)))
        size = symbols**length * len(weights)
        usable = stretch > 0 and 0 < size <= _LARGEST_PROFILE
        cell_cost = _SWEEP_CELL * len(_native.window_sweep.passes(weights))
        costs = cell_cost, _PROFILE_STEP * size * length if usable else math.inf
        return cls(rows, columns, symbols, length, weights, factors, stretch, *costs)

    def sizes(self) -> Floats:
        rows, columns = self.as_rows.lengths + 8.0, self.as_columns.lengths + 8.0
        # The rows of one tile share the cost of a column's profile.
        building = 2 * self.profile_cost / min(len(self) + 1, LONGEST_SIDE)
        methods = self.cell_cost * rows * columns, 3 + _PROFILE_WINDOW * rows + building
        return min((np.sqrt(costs) for costs in methods), key=np.sum)

    def gpu_program(self) -> _programs.Program | None:
        return _programs.windows(
            self.as_rows, self.as_columns, self.symbols, self.length, self.weights
        )

    def wide_block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        if self._prefers_profiles(columns):
            if len(columns) < len(self):  # profiles of the fewer
                return columns._by_profiles(self, triangle, stop).transposed()
            return self._by_profiles(columns, triangle, stop)
        values = np.zeros((len(self), len(columns)))
        sides = self.as_rows, columns.as_columns
        _native.window_sweep.block(*sides, self.length, self.weights, triangle, values, stop)
        return Values(values)

    def diagonal(self, stop: bytearray) -> Values:
        values, sides = np.zeros(len(self)), (self.as_rows, self.as_columns)
        sweeping = self._sweep_cost(self.as_rows.lengths, self.as_columns.lengths).sum()
        if self.profile_cost * (len(self) + 7) < sweeping:
            _native.window_profile.diagonal(
                *sides, self.length, self.symbols, self.factors, self.stretch, values, stop
            )
        else:
            _native.window_sweep.diagonal(*sides, self.length, self.weights, values, stop)
        return Values(values)

    def _by_profiles(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        values = self.blank(columns, triangle)
        sides = columns.as_rows, self.as_columns, self.length, self.symbols
        _native.window_profile.block(*sides, self.factors, self.stretch, triangle, values, stop)
        return Values(values)

    def _prefers_profiles(self, columns: Self) -> bool:
        height, width = len(self.as_rows.values), len(columns.as_columns.values)
        reading = _PROFILE_WINDOW * height * len(columns)
        building = self.profile_cost * (min(len(self), len(columns)) + 7)  # lanes may be idle
        return bool(building + reading < self._sweep_cost(height, width))

    def _sweep_cost(self, height: Any, width: Any) -> Any:
        idle_lanes = (self.lanes - 1) * np.minimum(width, 128)
        return self.cell_cost * height * (width + idle_lanes)


def _factors(length: int, weights: list[int]) -> list[int]:
    """Solves weights[h] = Σ over d ≥ h of factors[d] · C(length − h, d − h)."""
    factors = list(weights)
    for h in reversed(range(len(weights))):
        factors[h] -= sum(factors[d] * comb(length - h, d - h) for d in range(h + 1, len(weights)))
    return factors
