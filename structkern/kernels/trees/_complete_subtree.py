"""The complete subtree kernel."""

import math
from typing import Any, ClassVar

import numpy as np

from ... import _checks
from ..._typing import Floats
from ...gram._batch import Batch
from ...gram._values import Values, powers
from ...gram._workers import Workers
from ...items._encode import nodes_of
from ...items._encoding import Encoding
from .._base import Kernel
from .._counts import CountBatch, tally, worth_of
from .._share import Share
from ._described_trees import INNER_SIZE, SUBTREE, TO_PARENT, describe_trees

_PLAIN_BITS = 400


class CompleteSubtreeKernel(Kernel):
    """Σ over pairs of identical whole subtrees, leaves apart, of decay^(their inner nodes).

    >>> CompleteSubtreeKernel().pair("(NP (D a) (N cat))", "(NP (D a) (N dog))")
    1.0
    """

    _takes = "tree"
    _practical: ClassVar = {"decay": 0.4}

    def __init__(self, decay: float = 1.0, *, normalize: bool = False) -> None:
        self.decay = decay
        self.normalize = normalize

    def _check(self) -> None:
        _checks.real("decay", self.decay, above=0)

    def _encode(self, encoding: Encoding, workers: Workers) -> Batch:
        trees, decay = describe_trees(encoding).nodes, float(self.decay)
        subtrees = trees.values[:, SUBTREE]  # negative for a leaf
        inner, sizes = subtrees[subtrees >= 0], trees.values[subtrees >= 0, INNER_SIZE]
        kinds, largest = int(inner.max(initial=0)) + 1, int(sizes.max(initial=0))
        factors = powers(decay, largest + 1)[sizes.astype(np.intp)]
        mantissas, exponents = np.zeros((2, kinds))
        if largest * abs(math.log2(decay)) < _PLAIN_BITS:
            mantissas[inner], weights = factors.floats(), Values(mantissas)
        else:
            mantissas[inner], exponents[inner] = factors.split()
            weights = Values(mantissas, exponents)
        counts = tally(subtrees[None], trees, kinds)
        return CountBatch(counts, counts, kinds, weights)

    def _feature_weights(self, encoding: Encoding, weights: Floats) -> dict[Any, float]:
        trees = describe_trees(encoding).nodes
        inner = np.flatnonzero(trees.values[:, SUBTREE] >= 0)
        _, firsts, kinds = np.unique(trees.values[inner, SUBTREE], True, True)
        totals = np.bincount(kinds, weights.repeat(trees.lengths)[inner]).astype(float)
        sizes = trees.values[inner[firsts], INNER_SIZE].astype(np.intp)
        worth = Values.plain(totals) * powers(float(self.decay), sizes.max(initial=0) + 1)[sizes]
        nodes = [node for item in encoding.collections[0] for node in nodes_of(item)]
        return dict(zip([nodes[at] for at in inner[firsts]], worth.floats().tolist(), strict=True))

    def _losses(self, share: Share) -> Floats:
        """A masked node loses its own subtree and those of all its ancestors."""
        x = describe_trees(share.encoding).nodes.values
        losses = worth_of(x[:, SUBTREE], share).tolist()
        for node, to_parent in enumerate(x[1:, TO_PARENT].tolist(), 1):
            losses[node] += losses[node - to_parent]
        return np.array(losses)
