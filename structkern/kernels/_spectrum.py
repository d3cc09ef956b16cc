"""The spectrum kernel."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .. import _checks
from .._native import features
from .._typing import Codes
from ..gram._batch import Batch
from ..gram._workers import Workers
from ..items._collection import Items
from ..items._ragged import Ragged
from ._base import Kernel
from ._counts import CountBatch, tally
from ._strands import BREAK, encode_strands

_MOST_FEATURES = 500_000_000  # k-mers counted in one call, when cumulative


class SpectrumKernel(Kernel):
    """The dot product of two strings' k-mer counts, in time linear in their lengths.

    ``cumulative`` sums the lengths 1 to ``k``. ``reverse_complement`` gives
    k(s, t) + k(s, rc(t)), for IUPAC DNA.

    >>> SpectrumKernel(3).pair("GATTACA", "GATCACA")
    2.0
    """

    _takes = "string"

    def __init__(
        self,
        k: int = 3,
        cumulative: bool = False,
        reverse_complement: bool = False,
        *,
        normalize: bool = False,
    ) -> None:
        self.k = k
        self.cumulative = cumulative
        self.reverse_complement = reverse_complement
        self.normalize = normalize

    def _encode(self, collections: Sequence[Items], workers: Workers) -> Batch:
        k = _checks.positive_integer("k", self.k)
        cumulative = _checks.flag("cumulative", self.cumulative)
        both = _checks.flag("reverse_complement", self.reverse_complement)
        return spectrum_batch(*encode_strands(collections, both), k, cumulative)


def spectrum_batch(
    rows: Ragged, columns: Ragged, symbols: int, k: int, cumulative: bool = False
) -> CountBatch:
    sides = [terminated(side) for side in ([rows] if columns is rows else [rows, columns])]
    text = np.concatenate([side.values for side in sides])
    k = min(k, int(rows.lengths.max(initial=0)) + 1)
    if cumulative and k * len(text) > _MOST_FEATURES:
        raise ValueError(
            f"a cumulative spectrum counts k × the items' total length of k-mers, here "
            f"{k * len(text):,}, and the limit is {_MOST_FEATURES:,}; lower k"
        )
    levels, kinds = [], 0
    for numbers, count in numbered_windows(text, symbols, k, cumulative):
        levels.append(np.where(numbers < 0, numbers, numbers + kinds))
        kinds += count
    numbered = np.stack(levels)
    as_rows = tally(numbered, sides[0], kinds)
    if columns is rows:
        return CountBatch(as_rows, as_rows, kinds)
    return CountBatch(as_rows, tally(numbered, sides[1], kinds, len(sides[0].values)), kinds)


def terminated(strings: Ragged) -> Ragged:
    values = np.insert(strings.values, strings.offsets[1:], BREAK)
    return Ragged.from_lengths(values, strings.lengths + 1)


def numbered_windows(
    text: Codes, symbols: int, k: int, cumulative: bool
) -> Iterable[tuple[Codes, int]]:
    """Per length, the number of the window at each place, and a bound on those numbers."""
    return _up_to(text, symbols, k) if cumulative else [_exactly(text, symbols, k)]


def _up_to(text: Codes, symbols: int, k: int) -> Iterator[tuple[Codes, int]]:
    windows = text, symbols
    yield windows
    for length in range(1, k):
        windows = features.join(*windows, text[length:], symbols)
        yield windows


def _exactly(text: Codes, symbols: int, k: int) -> tuple[Codes, int]:
    """By doubling: a window is a pair of shorter ones, which may overlap."""
    numbers, kinds, length = text, symbols, 1
    while length < k:
        step = min(length, k - length)
        numbers, kinds = features.join(numbers, kinds, numbers[step:], kinds)
        length += step
    return numbers, kinds
