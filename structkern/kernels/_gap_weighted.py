"""The gap-weighted subsequence kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _checks, _native
from .._typing import Floats, Selection
from ..gram._batch import Batch
from ..gram._values import Values
from ..gram._workers import Workers
from ..items._collection import Items
from ..items._encode import encode_strings
from ..items._ragged import Ragged
from ._base import Kernel


class GapWeightedKernel(Kernel):
    """Lodhi's kernel: the common subsequences of exactly ``length`` symbols.

    Each occurrence weighs decay^(last position − first position + 1). ``cumulative`` sums the
    lengths 1 to ``length``.

    >>> GapWeightedKernel(2, 0.5).pair("cat", "car")
    0.0625
    """

    def __init__(
        self,
        length: int = 3,
        decay: float = 0.5,
        cumulative: bool = False,
        *,
        normalize: bool = False,
    ) -> None:
        self.length = length
        self.decay = decay
        self.cumulative = cumulative
        self.normalize = normalize

    def _encode(self, collections: Sequence[Items], workers: Workers) -> Batch:
        length = _checks.positive_integer("length", self.length)
        decay = _checks.real("decay", self.decay, above=0)
        cumulative = _checks.flag("cumulative", self.cumulative)
        strings = encode_strings(collections)
        levels = min(length, int(strings.lengths.max(initial=0)) + 1)  # any further are all 0
        return _GapWeightedBatch(strings, levels, decay, cumulative)


@dataclass(frozen=True)
class _GapWeightedBatch(Batch):
    strings: Ragged
    levels: int
    decay: float
    cumulative: bool

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, selection: Selection) -> Self:
        return replace(self, strings=self.strings[selection])

    def sizes(self) -> Floats:
        return np.sqrt(0.1 * self.levels) * (self.strings.lengths + 8)

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        if len(columns) < min(len(self), 8):  # it is the columns that fill the lanes
            return columns.block(self, triangle, stop).transposed()
        mantissas, exponents = self.blank(columns, triangle), self.blank(columns, triangle)
        settings = self.levels, self.decay, self.cumulative
        _native.gap_weighted.block(
            self.strings, columns.strings, *settings, triangle, mantissas, exponents, stop
        )
        return Values.of(mantissas, exponents)

    def diagonal(self, stop: bytearray) -> Values:
        mantissas, exponents = np.zeros((2, len(self)))
        settings = self.levels, self.decay, self.cumulative
        _native.gap_weighted.diagonal(self.strings, *settings, mantissas, exponents, stop)
        return Values(mantissas, exponents)
