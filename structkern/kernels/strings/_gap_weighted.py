"""The gap-weighted subsequence kernel."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ... import _checks, _native
from ..._typing import Floats, Indices, Selection
from ...gpu import _programs
from ...gram._batch import Batch
from ...gram._fold import Fold
from ...gram._tiles import cut
from ...gram._values import Values, scalar
from ...gram._workers import ALONE, Team, Workers
from ...items._encode import encode_strings
from ...items._encoding import Encoding, form
from ...items._ragged import Ragged
from .._base import Kernel
from .._blind_spots import warn_of_short
from .._likeness import (
    Likeness,
    check_similarity,
    likeness_of,
    masked_losses,
    tabulated,
    tabulated_runs,
)
from .._ragged_batch import LaneBatch
from .._share import Share
from .._similarity import Similarity

_MOST_FEATURES = 2**27  # of all items together: 1 GB
_SMALLEST_SAFE_BITS = -500
_PLAIN_BITS = 400  # under a smaller weight, what underflows in float64 is negligible
# Costs in ns.
_FEATURE_PRODUCT = 0.05
_FEATURE_STEP = 0.5


class GapWeightedKernel(Kernel):
    """Lodhi's kernel: the common subsequences of exactly ``length`` symbols.

    Each occurrence weighs decay^(last position − first position + 1). ``cumulative`` sums the
    lengths 1 to ``length``. With a ``similarity``, a pair counts the product of its symbols' σ.

    >>> GapWeightedKernel(2, 0.5).pair("cat", "car")
    0.0625
    """

    _takes = "string"

    def __init__(
        self,
        length: int = 3,
        decay: float = 0.5,
        cumulative: bool = False,
        *,
        similarity: Similarity | None = None,
        normalize: bool = False,
    ) -> None:
        self.length = length
        self.decay = decay
        self.cumulative = cumulative
        self.similarity = similarity
        self.normalize = normalize

    def _check(self) -> None:
        _checks.positive_integer("length", self.length)
        _checks.real("decay", self.decay, above=0)
        _checks.flag("cumulative", self.cumulative)
        check_similarity(self.similarity)

    def _encode(self, encoding: Encoding, workers: Workers) -> Batch:
        settings = int(self.length), float(self.decay), bool(self.cumulative)
        likeness = likeness_of(encoding, encode_strings, self.similarity)
        sweep = _GapWeightedBatch(encode_strings(encoding).codes, *settings, likeness)
        symbols = 0 if workers.needs_gpu or likeness else _alphabet_of_features(encoding, *settings)
        return _ExplicitBatch.of(sweep, symbols, workers) if symbols else sweep

    def _look_over(self, encoding: Encoding) -> None:
        super()._look_over(encoding)
        if not self.cumulative:
            warn_of_short(encoding, int(self.length))

    def _losses(self, share: Share) -> Floats:
        x, supports = share.x.sweep, share.supports.sweep.strings
        if x.likeness:
            return masked_losses(share, x.strings, lambda copies: replace(x, strings=copies))
        s = x.strings.values
        fits = (
            share.fold and len(s) ** 0.5 * share.fold.size < _MOST_FEATURES / 8 and x.decay > 1e-10
        )
        if found := fits and share.tabulated(share.fold.table):
            settings = share.fold.batch.symbols, x.length, x.decay
            return _native.gap_features.losses(s, *settings, found[0]) * found[1]
        mantissas, exponents = (share.weights * scalar(x.decay) ** 2).split()

        def work(run: slice, stop: bytearray) -> Floats:
            def losses(wide: bool) -> Floats:
                weights = mantissas[run], exponents[run]
                return _native.string_losses.gap_weighted(
                    s, supports[run], x.levels, x.decay, x.cumulative, wide, *weights, stop
                )

            if (
                abs(exponents[run]).max() < _PLAIN_BITS
                and np.isfinite(plain := losses(False)).all()
            ):
                return plain
            return losses(True)

        return share.summed(work, x.levels * (len(s) + 8.0) * (supports.lengths + 8), x.lanes)


@dataclass(frozen=True)
class _GapWeightedBatch(LaneBatch):
    strings: Ragged
    length: int
    decay: float
    cumulative: bool
    likeness: Likeness | None = None

    lanes = 8

    @property
    def sweep(self) -> Self:
        return self

    @property
    def levels(self) -> int:
        """Any further are all 0."""
        return min(self.length, int(self.strings.lengths.max(initial=0)) + 1)

    def block(self, columns: Any, triangle: bool, stop: bytearray) -> Values:
        return super().block(columns.sweep, triangle, stop)

    def sizes(self) -> Floats:
        return np.sqrt(0.1 * self.levels + (0.3 if self.likeness else 0)) * (
            self.strings.lengths + 8
        )

    def gpu_program(self) -> _programs.Program | None:
        return (
            None
            if self.likeness
            else _programs.gap_weighted(
                self.strings, self.levels, self.decay, self.cumulative, self.doubtful
            )
        )

    def wide_block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        # Memory goes by the longest column, so a far longer string is better taken as a row.
        if columns.strings.lengths.max() > 16 * (self.strings.lengths.max() + 1000):
            return columns.wide_block(self, triangle, stop).transposed()
        mantissas, exponents = self.blank(columns, triangle), self.blank(columns, triangle)
        settings = self.levels, self.decay, self.cumulative
        _native.gap_weighted.block(
            *tabulated(self, columns), *settings, triangle, mantissas, exponents, stop
        )
        return Values.of(mantissas, exponents)

    def diagonal(self, stop: bytearray) -> Values:
        """A long string's own features cost less than its square."""
        symbols = int(self.strings.values.max(initial=0)) + 1
        if (
            _has_features(self, symbols)
            and _building(self, symbols).sum() < self.self_costs().sum()
        ):
            return _ExplicitBatch.of(self, symbols, Workers(1, False)).diagonal(stop)
        return self.swept_diagonal(stop)

    def swept_diagonal(self, stop: bytearray) -> Values:
        mantissas, exponents = np.zeros((2, len(self)))
        settings = self.levels, self.decay, self.cumulative
        for run, strings, table in tabulated_runs(self):
            _native.gap_weighted.diagonal(
                strings, table, *settings, mantissas[run], exponents[run], stop
            )
        return Values(mantissas, exponents)

    def doubtful(self, values: Floats, first: Indices, second: Indices) -> NDArray[np.bool_]:
        """Plain values that may have underflowed. A match weighs at least decay^(both lengths)."""
        tiny = values < 2.0**_SMALLEST_SAFE_BITS
        if not tiny.any():
            return tiny
        can_match = np.minimum(first, second) >= (1 if self.cumulative else self.length)
        return tiny & can_match & ((first + second) * math.log2(self.decay) < _SMALLEST_SAFE_BITS)


@form
def _alphabet_of_features(
    encoding: Encoding, known: int | None, length: int, decay: float, cumulative: bool
) -> int:
    """The number of symbols of explicit features, or 0 where the sweep is cheaper."""
    strings = encode_strings(encoding)
    sweep = _GapWeightedBatch(strings.codes, length, decay, cumulative)
    symbols, count = len(strings.coder) if known is None else known, len(sweep)
    if not _has_features(sweep, symbols):
        return 0
    if known is not None:
        return known
    products = _FEATURE_PRODUCT * _width(sweep, symbols) * count**2
    saved = encoding.share_of_pairs() * (sweep.sizes().sum() ** 2 - products)
    return symbols if _building(sweep, symbols).sum() <= saved else 0


def _has_features(sweep: _GapWeightedBatch, symbols: int) -> bool:
    is_plain = sweep.likeness is None and sweep.decay <= 1 and sweep.length <= 16
    return is_plain and 0 < _width(sweep, symbols) * len(sweep) <= _MOST_FEATURES


def _width(sweep: _GapWeightedBatch, symbols: int) -> int:
    return sum(symbols**n for n in range(1 if sweep.cumulative else sweep.length, sweep.length + 1))


def _building(sweep: _GapWeightedBatch, symbols: int) -> Floats:
    per_symbol = _FEATURE_STEP * (_width(sweep, symbols) / symbols + 20 * sweep.length)
    return per_symbol * (sweep.strings.lengths + float(symbols))


@dataclass(frozen=True)
class _ExplicitBatch(Batch):
    """The same values as dot products, which is far cheaper with an alphabet as small as DNA's."""

    sweep: _GapWeightedBatch
    symbols: int  # any other is only a gap, which is right against items that have no other
    features: Floats

    @classmethod
    def of(cls, sweep: _GapWeightedBatch, symbols: int, workers: Workers) -> Self:
        features = np.zeros((len(sweep), _width(sweep, symbols)))
        runs = cut(_building(sweep, symbols), 1e7)

        def fill(run: slice, stop: bytearray) -> None:
            _native.gap_features.fill(
                sweep.strings[run], symbols, sweep.length, sweep.decay, features[run], stop
            )

        workers.map(fill, [run for run, _ in runs], [cost for _, cost in runs], "Features")
        return cls(sweep, symbols, features)

    def __len__(self) -> int:
        return len(self.sweep)

    def __getitem__(self, selection: Selection) -> Self:
        return type(self)(self.sweep[selection], self.symbols, self.features[selection])

    def sizes(self) -> Floats:
        # A share of the sweep's, so that a block which must fall back on it is never run inline.
        return math.sqrt(3 + _FEATURE_PRODUCT * self.features.shape[1]) + self.sweep.sizes() / 30

    def block(self, columns: Any, triangle: bool, stop: bytearray) -> Values:
        if columns is columns.sweep:
            return self.sweep.block(columns, triangle, stop)
        with np.errstate(under="ignore"):
            values = self.features @ columns.features.T
        lengths = self.sweep.strings.lengths[:, None], columns.sweep.strings.lengths
        if self.sweep.doubtful(values, *lengths).any():
            return self.sweep.block(columns.sweep, triangle, stop)
        return Values(values)

    def diagonal(self, stop: bytearray) -> Values:
        values = np.einsum("ij,ij->i", self.features, self.features)
        lengths = self.sweep.strings.lengths
        unknown = self.sweep.strings.values.max(initial=0) >= self.symbols
        if unknown or self.sweep.doubtful(values, lengths, lengths).any():
            return self.sweep.swept_diagonal(stop)
        return Values(values)

    def gpu_program(self) -> _programs.Program | None:
        return self.sweep.gpu_program()

    def fold(self) -> Fold | None:
        return _FeatureFold(self)


class _FeatureFold(Fold):
    @property
    def size(self) -> int:
        return self.batch.features.shape[1]

    @property
    def table_cost(self) -> float:
        return len(self.batch) * self.read_cost

    @property
    def read_cost(self) -> float:
        return 0.4 * self.size

    def product_cost(self, share: Any) -> Any:
        return 2 * share * self.table_cost

    def table(self, weights: Floats, team: Team = ALONE) -> Floats:
        return np.einsum("i,ij", weights, self.batch.features)

    def read(self, tables: Floats, rows: Any, stop: bytearray) -> Floats:
        if rows is rows.sweep:
            return np.full((len(rows), len(tables)), np.nan)
        return np.einsum("ij,kj", rows.features, tables)
