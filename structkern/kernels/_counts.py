"""Batches of explicit feature counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _native
from .._native import features
from .._typing import Codes, Floats
from ..gram._fold import Fold, LookUpFold, Places
from ..gram._values import Values
from ..gram._workers import Team
from ..items._ragged import Ragged
from ._ragged_batch import RaggedBatch
from ._share import Share


@dataclass(frozen=True)
class CountBatch(RaggedBatch):
    """Σ over features f of weights[f] · x[f] · z[f]. Items are rows of (feature, count)."""

    as_rows: Ragged
    as_columns: Ragged  # differs where a column stands for both its strands
    kinds: int  # of feature
    weights: Values | None = None  # of the features that these items have

    def sizes(self) -> Floats:
        return np.sqrt(3 + self.as_columns.lengths / 20)

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        weights, shifts = self._weights()
        mantissas = self.blank(columns, triangle)
        exponents = None if shifts is None else np.zeros_like(mantissas)
        sides = self.as_rows, columns.as_columns, max(self.kinds, columns.kinds)
        _native.counts.block(*sides, weights, shifts, triangle, mantissas, exponents, stop)
        return Values(mantissas, exponents)

    def diagonal(self, stop: bytearray) -> Values:
        mantissas, exponents = np.zeros((2, len(self)))
        sides = self.as_rows, self.as_columns, self.kinds
        _native.counts.diagonal(*sides, *self._weights(), mantissas, exponents)
        return Values(mantissas, exponents)

    def fold(self) -> Fold | None:
        return _CountFold(self) if self._weights()[1] is None else None

    def _weights(self) -> tuple[Floats | None, Floats | None]:
        if self.weights is None:
            return None, None
        return self.weights.mantissas, self.weights.exponents


class _CountFold(LookUpFold):
    mix_cost = 0.3

    @property
    def size(self) -> int:
        return max(1, self.batch.kinds)

    @property
    def place_count(self) -> float:
        return len(self.batch.as_columns.values) / len(self.batch)

    def places(self, batch: CountBatch) -> Places:
        return _places(batch.as_rows)

    def sources(self) -> Places:
        return _places(self.batch.as_columns)

    def mix(self, table: Floats, team: Team) -> None:
        if self.batch.weights is not None:
            table *= self.batch.weights.mantissas


def _places(counts: Ragged) -> Places:
    features, amounts = counts.values.T
    return Places(np.ascontiguousarray(features), counts.offsets, amounts.astype(np.float64))


def worth_of(numbers: Codes, share: Share) -> Floats:
    """What one more count of each of these features adds to the share."""
    if found := share.tabulated(share.fold and share.fold.table):
        table, scale = found
    else:
        supports, scale = share.supports, 1.0
        features, counts = supports.as_columns.values.T
        owners = np.repeat(np.arange(len(supports)), supports.as_columns.lengths)
        shared = np.isin(features, numbers)
        values = share.weights[owners[shared]] * Values(counts[shared].astype(float))
        if supports.weights is not None:
            values *= supports.weights[features[shared]]
        table = np.bincount(features[shared], values.floats(), 1)
    known = (numbers >= 0) & (numbers < len(table))
    return np.where(known, scale * table.take(numbers, mode="clip"), 0.0)


def tally(numbers: Codes, items: Ragged, kinds: int, first: int = 0) -> Ragged:
    """Count the features in each item's columns of ``numbers``, which start at ``first``."""
    offsets = items.offsets + first
    return Ragged(*features.tally(numbers, offsets[:-1], offsets[1:], kinds))
