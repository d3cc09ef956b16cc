"""The short list of kernels that a search tries when the user names none."""

import numpy as np
from sklearn.base import clone

from ..items._collection import Items
from ..items._encode import encode_strings
from ..items._encoding import Encoding
from ..items._families import is_dna, is_letters
from ._base import Kernel
from ._choice import PRACTICAL, family_of
from .strings._gap_weighted import GapWeightedKernel
from .strings._gkm import GkmKernel
from .strings._spectrum import SpectrumKernel
from .strings._strands import IUPAC
from .strings._weighted_degree import WeightedDegreeKernel
from .strings._windows import GappedKmerKernel
from .trees._all_subtree import AllSubtreeKernel
from .trees._partial_tree import PartialTreeKernel


def suited(items: Items, family: str | None = None) -> list[Kernel]:
    """Normalised."""
    kernels = _suited(items, family or family_of(items))
    return [clone(kernel).set_params(normalize=True) for kernel in kernels]


def _suited(items: Items, family: str) -> list[Kernel]:
    if family == "string":
        return [*_for_strings(items), PRACTICAL[family]]
    if family == "tree":
        return [PRACTICAL[family], AllSubtreeKernel(0.4, leaves=True), PartialTreeKernel()]
    return [PRACTICAL[family]]


def _for_strings(items: Items) -> list[Kernel]:
    strings = encode_strings(Encoding([items]))
    aligned: list[Kernel] = []
    if np.ptp(strings.codes.lengths) == 0:
        aligned = [WeightedDegreeKernel(3), WeightedDegreeKernel(8)]
    if not all(map(is_letters, items)):  # words, or other tokens
        return [
            *aligned,
            SpectrumKernel(1),
            SpectrumKernel(2, True),
            GapWeightedKernel(2, 0.5, True),
        ]

    counts = strings.counts()
    if is_dna(counts):
        both = set(counts) <= set(IUPAC)
        gapped = [GappedKmerKernel(length, k, both) for length, k in ((10, 6), (8, 5))]
        gkm = GkmKernel(10, 6, 3, reverse_complement=both)
        return [*aligned, *gapped, gkm, SpectrumKernel(6, reverse_complement=both)]
    return [*aligned, SpectrumKernel(3), SpectrumKernel(5, True), GappedKmerKernel(5, 3)]
