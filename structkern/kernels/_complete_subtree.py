"""The complete subtree kernel."""

import math
from collections.abc import Sequence

import numpy as np

from .. import _checks
from ..gram._batch import Batch
from ..gram._values import Values, powers
from ..gram._workers import Workers
from ..items._collection import Items
from ._base import Kernel
from ._counts import CountBatch, tally
from ._described_trees import INNER_SIZE, SUBTREE, describe_trees

_PLAIN_BITS = 400


class CompleteSubtreeKernel(Kernel):
    """Σ over pairs of identical whole subtrees, leaves apart, of decay^(their inner nodes).

    >>> CompleteSubtreeKernel().pair("(NP (D a) (N cat))", "(NP (D a) (N dog))")
    1.0
    """

    _takes = "tree"

    def __init__(self, decay: float = 1.0, *, normalize: bool = False) -> None:
        self.decay = decay
        self.normalize = normalize

    def _encode(self, collections: Sequence[Items], workers: Workers) -> Batch:
        decay = _checks.real("decay", self.decay, above=0)
        trees = describe_trees(collections)
        subtrees = trees.values[:, SUBTREE]  # negative for a leaf
        sizes = np.zeros(subtrees.max(initial=0) + 1, np.intp)
        sizes[subtrees[subtrees >= 0]] = trees.values[subtrees >= 0, INNER_SIZE]
        weights = powers(decay, sizes.max() + 1)[sizes]
        if sizes.max() * abs(math.log2(decay)) < _PLAIN_BITS:
            weights = Values(weights.floats())
        counts = tally(subtrees[None], trees, len(sizes))
        return CountBatch(counts, counts, len(sizes), weights)
