"""The weighted degree kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _checks, _native
from .._typing import Floats
from ..gpu import _programs
from ..gram._batch import Batch
from ..gram._values import Values
from ..gram._workers import Workers
from ..items._collection import Items
from ..items._encode import MOST_SYMBOLS, encode_strings
from ..items._ragged import Ragged
from ._base import Kernel
from ._ragged_batch import LaneBatch


class WeightedDegreeKernel(Kernel):
    """Σ over k ≤ d of 2(d − k + 1) / (d(d + 1)) × the positions where both have the same k-mer.

    d is ``degree``. It suits aligned sequences; unequal lengths align at the left.

    >>> WeightedDegreeKernel(1).pair("GATTACA", "GATCACA")
    6.0
    """

    _takes = "string"
    _has_gpu_code = True

    def __init__(self, degree: int = 6, *, normalize: bool = False) -> None:
        self.degree = degree
        self.normalize = normalize

    def _encode(self, collections: Sequence[Items], workers: Workers) -> Batch:
        degree = _checks.integer_between("degree", self.degree, 1, MOST_SYMBOLS)
        return _WeightedDegreeBatch(encode_strings(collections), degree)


@dataclass(frozen=True)
class _WeightedDegreeBatch(LaneBatch):
    strings: Ragged
    degree: int

    lanes = 32

    def sizes(self) -> Floats:
        return np.sqrt(4 + self.strings.lengths / 20)

    def gpu_program(self) -> _programs.Program | None:
        return _programs.weighted_degree(self.strings, self.degree)

    def wide_block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        values = self.blank(columns, triangle)
        _native.weighted_degree.block(
            self.strings, columns.strings, self.degree, triangle, values, stop
        )
        return Values(values)

    def diagonal(self, stop: bytearray) -> Values:
        values = np.zeros(len(self))
        _native.weighted_degree.diagonal(self.strings, self.degree, values)
        return Values(values)
