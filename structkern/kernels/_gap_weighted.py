"""The gap-weighted subsequence kernel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .. import _checks, _native
from .._typing import Floats, Indices, Selection
from ..gpu import _programs
from ..gram._batch import Batch
from ..gram._tiles import cut
from ..gram._values import Values
from ..gram._workers import Workers
from ..items._collection import Items
from ..items._encode import encode_strings
from ..items._ragged import Ragged
from ._base import Kernel
from ._ragged_batch import LaneBatch

_MOST_FEATURES = 2**27  # of all items together: 1 GB
_SMALLEST_SAFE_BITS = -500
# Costs in ns.
_FEATURE_PRODUCT = 0.05
_FEATURE_STEP = 0.5


class GapWeightedKernel(Kernel):
    """Lodhi's kernel: the common subsequences of exactly ``length`` symbols.

    Each occurrence weighs decay^(last position − first position + 1). ``cumulative`` sums the
    lengths 1 to ``length``.

    >>> GapWeightedKernel(2, 0.5).pair("cat", "car")
    0.0625
    """

    _takes = "string"
    _has_gpu_code = True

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
        sweep = _GapWeightedBatch(strings, levels, decay, cumulative)
        if workers.needs_gpu:
            return sweep
        return _ExplicitBatch.if_cheaper(sweep, collections, workers) or sweep


@dataclass(frozen=True)
class _GapWeightedBatch(LaneBatch):
    strings: Ragged
    levels: int
    decay: float
    cumulative: bool

    lanes = 8

    def sizes(self) -> Floats:
        return np.sqrt(0.1 * self.levels) * (self.strings.lengths + 8)

    def gpu_program(self) -> _programs.Program | None:
        return _programs.gap_weighted(
            self.strings, self.levels, self.decay, self.cumulative, self.doubtful
        )

    def wide_block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        # Memory goes by the longest column, so a far longer string is better taken as a row.
        if columns.strings.lengths.max() > 16 * (self.strings.lengths.max() + 1000):
            return columns.wide_block(self, triangle, stop).transposed()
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

    def doubtful(self, values: Floats, first: Indices, second: Indices) -> NDArray[np.bool_]:
        """Plain values that may have underflowed. A match weighs at least decay^(both lengths)."""
        tiny = values < 2.0**_SMALLEST_SAFE_BITS
        if not tiny.any():
            return tiny
        can_match = np.minimum(first, second) >= (1 if self.cumulative else self.levels)
        return tiny & can_match & ((first + second) * math.log2(self.decay) < _SMALLEST_SAFE_BITS)


@dataclass(frozen=True)
class _ExplicitBatch(Batch):
    """The same values as dot products, which is far cheaper with an alphabet as small as DNA's."""

    sweep: _GapWeightedBatch
    features: Floats

    @classmethod
    def if_cheaper(
        cls, sweep: _GapWeightedBatch, collections: Sequence[Items], workers: Workers
    ) -> Self | None:
        strings, levels = sweep.strings, sweep.levels
        symbols = int(strings.values.max(initial=0)) + 1
        if sweep.decay > 1 or levels > 16:
            return None
        width = sum(symbols**n for n in range(1 if sweep.cumulative else levels, levels + 1))
        if not 0 < width * len(strings) <= _MOST_FEATURES:
            return None
        per_symbol = _FEATURE_STEP * (width / symbols + 20 * levels)
        building = per_symbol * (strings.lengths + float(symbols))
        rows = len(collections[0])
        share = 0.5 if len(collections) == 1 else rows * (len(strings) - rows) / len(strings) ** 2
        products = _FEATURE_PRODUCT * width * len(strings) ** 2
        if building.sum() + share * products > share * sweep.sizes().sum() ** 2:
            return None

        features = np.zeros((len(strings), width))
        runs = cut(building, 1e7)

        def fill(run: slice, stop: bytearray) -> None:
            _native.gap_features.fill(
                strings[run], symbols, levels, sweep.decay, features[run], stop
            )

        workers.map(fill, [run for run, _ in runs], [cost for _, cost in runs], "Features")
        return cls(sweep, features)

    def __len__(self) -> int:
        return len(self.sweep)

    def __getitem__(self, selection: Selection) -> Self:
        return type(self)(self.sweep[selection], self.features[selection])

    def sizes(self) -> Floats:
        # A share of the sweep's, so that a block which must fall back on it is never run inline.
        return math.sqrt(3 + _FEATURE_PRODUCT * self.features.shape[1]) + self.sweep.sizes() / 30

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        with np.errstate(under="ignore"):
            values = self.features @ columns.features.T
        lengths = self.sweep.strings.lengths[:, None], columns.sweep.strings.lengths
        if self.sweep.doubtful(values, *lengths).any():
            return self.sweep.block(columns.sweep, triangle, stop)
        return Values(values)

    def diagonal(self, stop: bytearray) -> Values:
        values = np.einsum("ij,ij->i", self.features, self.features)
        lengths = self.sweep.strings.lengths
        if self.sweep.doubtful(values, lengths, lengths).any():
            return self.sweep.diagonal(stop)
        return Values(values)

    def gpu_program(self) -> _programs.Program | None:
        return self.sweep.gpu_program()
