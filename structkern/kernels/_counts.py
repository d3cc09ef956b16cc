"""Batches of explicit feature counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _native
from .._native import features
from .._typing import Codes, Floats
from ..gram._values import Values
from ..items._ragged import Ragged
from ._ragged_batch import RaggedBatch


@dataclass(frozen=True)
class CountBatch(RaggedBatch):
    """Σ over features f of weights[f] · x[f] · z[f]. Items are rows of (feature, count)."""

    as_rows: Ragged
    as_columns: Ragged  # differs where a column stands for both its strands
    kinds: int  # of feature
    weights: Values | None = None

    def sizes(self) -> Floats:
        return np.sqrt(3 + self.as_columns.lengths / 20)

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        weights, shifts = self._weights()
        mantissas = self.blank(columns, triangle)
        exponents = None if shifts is None else np.zeros_like(mantissas)
        sides = self.as_rows, columns.as_columns, self.kinds
        _native.counts.block(*sides, weights, shifts, triangle, mantissas, exponents, stop)
        return Values(mantissas, exponents)

    def diagonal(self, stop: bytearray) -> Values:
        mantissas, exponents = np.zeros((2, len(self)))
        sides = self.as_rows, self.as_columns, self.kinds
        _native.counts.diagonal(*sides, *self._weights(), mantissas, exponents)
        return Values(mantissas, exponents)

    def _weights(self) -> tuple[Floats | None, Floats | None]:
        if self.weights is None:
            return None, None
        return self.weights.mantissas, self.weights.exponents


def tally(numbers: Codes, items: Ragged, kinds: int, first: int = 0) -> Ragged:
    """Count the features in each item's columns of ``numbers``, which start at ``first``."""
    offsets = items.offsets + first
    return Ragged(*features.tally(numbers, offsets[:-1], offsets[1:], kinds))
