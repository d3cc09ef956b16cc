"""The short list of kernels that a search tries when the user names none."""

import warnings
from collections import Counter
from collections.abc import Hashable

from sklearn.base import clone

from ..gram._workers import Workers
from ..items._collection import Items
from ..items._encode import symbols_of
from . import _auto
from ._all_subtree import AllSubtreeKernel
from ._base import Kernel
from ._choice import PRACTICAL, family_of
from ._gap_weighted import GapWeightedKernel
from ._partial_tree import PartialTreeKernel
from ._spectrum import SpectrumKernel
from ._strands import IUPAC
from ._weighted_degree import WeightedDegreeKernel
from ._windows import GappedKmerKernel

# A candidate is skipped if its Gram matrix is estimated to pass both of these.
_AFFORDABLE_SECONDS = 120  # on one core, so that the choice is the same on every machine
_AFFORDABLE_MULTIPLE = 10  # of the cheapest candidate's


def candidates(items: Items, workers: Workers, family: str | None = None) -> list[Kernel]:
    """Normalised kernels that suit these items, without those that would cost too much."""
    suited = _suited(items, family or family_of(items))
    kernels = [clone(kernel).set_params(normalize=True) for kernel in suited]
    costs = [_seconds(kernel, items, workers) for kernel in kernels]
    limit = max(_AFFORDABLE_SECONDS, _AFFORDABLE_MULTIPLE * min(costs))
    for kernel, cost in zip(kernels, costs, strict=True):
        if cost > limit:
            warnings.warn(
                f"the search skips {kernel}, whose Gram matrix would take about {cost / 60:,.0f} "
                "minutes on one core; name it as a candidate to try it",
                stacklevel=4,
            )
    return [kernel for kernel, cost in zip(kernels, costs, strict=True) if cost <= limit]


def _suited(items: Items, family: str) -> list[Kernel]:
    if family == "string":
        return [*_for_strings(items), PRACTICAL[family]]
    if family == "tree":
        return [PRACTICAL[family], AllSubtreeKernel(0.4, leaves=True), PartialTreeKernel()]
    return [PRACTICAL[family]]


def _for_strings(items: Items) -> list[Kernel]:
    strings = items.map(symbols_of)
    lengths = set(map(len, strings))
    aligned: list[Kernel] = []
    if len(lengths) == 1:
        aligned = [WeightedDegreeKernel(3), WeightedDegreeKernel(8)]
    if not all(isinstance(string, str) for string in strings):  # words, or other tokens
        return [
            *aligned,
            SpectrumKernel(1),
            SpectrumKernel(2, True),
            GapWeightedKernel(2, 0.5, True),
        ]

    counts: Counter[Hashable] = Counter()
    for string in strings:  # one by one, so that Ctrl-C gets a turn
        counts.update(string)
    if sum(counts[letter] for letter in "ACGTUNacgtun") > 0.95 * counts.total():
        both = set(counts) <= set(IUPAC)
        gapped = [GappedKmerKernel(length, k, both) for length, k in ((10, 6), (8, 5))]
        return [*aligned, *gapped, SpectrumKernel(6, reverse_complement=both)]
    return [*aligned, SpectrumKernel(3), SpectrumKernel(5, True), GappedKmerKernel(5, 3)]


def _seconds(kernel: Kernel, items: Items, workers: Workers) -> float:
    # What "auto" will become does not change the cost.
    stand_ins = {name: 1.0 for name, value in kernel.get_params().items() if _auto.is_auto(value)}
    sizes = clone(kernel).set_params(**stand_ins)._encode([items], workers).sizes()
    return float(sizes.sum()) ** 2 / 2 / 1e9
