"""The mismatch and gapped k-mer kernels: sums over pairs of windows, weighted by distance."""

import warnings
from abc import abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import comb

import numpy as np

from .. import _checks
from ..gram._batch import Batch
from ..gram._workers import Workers
from ..items._coder import Coder
from ..items._collection import Items
from ..items._encode import encode_strings
from ..items._ragged import Ragged
from ._base import Kernel
from ._spectrum import spectrum_batch
from ._strands import BREAK, encode_strands
from ._window_batch import WindowBatch

ALPHABETS = {"dna": "ACGT", "rna": "ACGU", "protein": "ACDEFGHIKLMNPQRSTVWY"}

_LONGEST_WINDOW = 100  # distances must fit a signed byte
_LARGEST_WEIGHT = 10**200


# The rows, the columns, the number of symbols, a window's length, and the weight of each distance.
_Windows = tuple[Ragged, Ragged, int, int, list[int]]


class _WindowKernel(Kernel):
    _takes = "string"
    _has_gpu_code = True

    @abstractmethod
    def _windows(self, collections: Sequence[Items]) -> _Windows: ...

    def _encode(self, collections: Sequence[Items], workers: Workers) -> Batch:
        rows, columns, symbols, length, weights = self._windows(collections)
        if weights == [1] and not workers.needs_gpu:
            return spectrum_batch(rows, columns, symbols, length)
        return WindowBatch.of(rows, columns, symbols, length, weights)


class MismatchKernel(_WindowKernel):
    """Feature u ∈ alphabet^k counts the windows within ``mismatches`` substitutions of u.

    ``alphabet`` is "dna", "rna", "protein" (all upper case) or the symbols themselves. Windows
    that hold another symbol are skipped.

    >>> MismatchKernel(3, 1).pair("GATTACA", "GATCACA")
    54.0
    """

    def __init__(
        self,
        k: int = 5,
        mismatches: int = 1,
        alphabet: str | Sequence[Hashable] = "dna",
        *,
        normalize: bool = False,
    ) -> None:
        self.k = k
        self.mismatches = mismatches
        self.alphabet = alphabet
        self.normalize = normalize

    def _windows(self, collections: Sequence[Items]) -> _Windows:
        k = _checks.integer_between("k", self.k, 1, _LONGEST_WINDOW)
        mismatches = _checks.integer_between("mismatches", self.mismatches, 0, k)
        coder = Coder()
        for symbol in self._symbols():
            coder.code(symbol)
        size = len(coder.vocabulary)
        weights = [
            _shared_neighbours(k, mismatches, size, h) for h in range(min(k, 2 * mismatches) + 1)
        ]
        if weights[0] > _LARGEST_WEIGHT:
            raise ValueError(f"with mismatches={mismatches}, a window has over 1e200 neighbours")

        strings = encode_strings(collections, coder)
        if len(coder.vocabulary) > size:
            known = replace(strings, values=np.where(strings.values < size, strings.values, BREAK))
            first = 0
            for items in collections:
                part = slice(first, first := first + len(items))
                if 2 * _window_count(known[part], k) < _window_count(strings[part], k):
                    stray = list(coder.vocabulary)[strings[part].values.max()]
                    warnings.warn(
                        f"most windows of {items.name} are skipped: they hold a symbol, such as "
                        f"{stray!r}, that is not in the alphabet",
                        stacklevel=6,
                    )
            strings = known
        return strings, strings, size, k, weights

    def _symbols(self) -> Sequence[Hashable]:
        alphabet = (
            self.alphabet.tolist() if isinstance(self.alphabet, np.ndarray) else self.alphabet
        )
        if isinstance(alphabet, bytes):
            return alphabet.decode("latin-1")
        if not isinstance(alphabet, str | list | tuple | set | frozenset | range) or not alphabet:
            raise ValueError(
                f'alphabet must be "dna", "rna", "protein" or the symbols, not {alphabet!r}'
            )
        return ALPHABETS.get(alphabet.lower(), alphabet) if isinstance(alphabet, str) else alphabet


class GappedKmerKernel(_WindowKernel):
    """Σ over pairs of windows of ``length`` of C(length − their Hamming distance, k).

    That counts the shared choices of k positions in a window. ``reverse_complement`` gives
    k(s, t) + k(s, rc(t)), for IUPAC DNA.

    >>> GappedKmerKernel(4, 2).pair("GATTACA", "GATCACA")
    13.0
    """

    def __init__(
        self,
        length: int = 10,
        k: int = 6,
        reverse_complement: bool = False,
        *,
        normalize: bool = False,
    ) -> None:
        self.length = length
        self.k = k
        self.reverse_complement = reverse_complement
        self.normalize = normalize

    def _windows(self, collections: Sequence[Items]) -> _Windows:
        length = _checks.integer_between("length", self.length, 1, _LONGEST_WINDOW)
        k = _checks.integer_between("k", self.k, 1, length)
        both = _checks.flag("reverse_complement", self.reverse_complement)
        weights = [comb(length - h, k) for h in range(length - k + 1)]
        return *encode_strands(collections, both), length, weights


def _shared_neighbours(k: int, mismatches: int, symbols: int, distance: int) -> int:
    """How many k-mers are within ``mismatches`` of each of two that are ``distance`` apart."""
    # A neighbour leaves both at `changed` of their equal positions. Of the others, it leaves
    # both at `neither`, and sides with the first at `first` and with the second at the rest.
    total = 0
    for changed in range(min(mismatches, k - distance) + 1):
        for neither in range(min(mismatches - changed, distance) + 1):
            spare, rest = mismatches - changed - neither, distance - neither
            sides = sum(comb(rest, first) for first in range(max(0, rest - spare), spare + 1))
            ways = comb(k - distance, changed) * comb(distance, neither) * sides
            total += ways * (symbols - 1) ** changed * max(symbols - 2, 0) ** neither
    return total


def _window_count(strings: Ragged, length: int) -> int:
    breaks = np.flatnonzero(strings.values < 0)
    starts, ends = np.r_[strings.offsets[:-1], breaks + 1], np.r_[strings.offsets[1:], breaks]
    return int(np.maximum(np.sort(ends) - np.sort(starts) - length + 1, 0).sum())
