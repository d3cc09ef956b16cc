"""The all-subtree kernel."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _checks, _native
from .._native import subtree_nodes
from .._typing import Floats
from ..gram._batch import Batch
from ..gram._values import Values
from ..gram._workers import Workers
from ..items._collection import Items
from ..items._encode import encode_trees
from ..items._ragged import Ragged
from ._base import Kernel
from ._ragged_batch import RaggedBatch


class AllSubtreeKernel(Kernel):
    """k(T1, T2) = Σ over pairs of nodes of Δ(u, v).

    Δ is 0 if either node is a leaf or their productions (a label with its children's labels)
    differ, and decay · Π(1 + Δ(uᵢ, vᵢ)) over their children otherwise. ``labels=False`` compares
    shapes alone. ``leaves=True`` adds ``decay`` for each pair of equal leaves. An item is a
    `Tree`, bracketed text, a networkx ``DiGraph`` or an ``nltk.Tree``.

    >>> AllSubtreeKernel().pair("(NP (D a) (N cat))", "(NP (D a) (N dog))")
    3.0
    """

    _takes = "tree"

    def __init__(
        self,
        decay: float = 1.0,
        labels: bool = True,
        leaves: bool = False,
        *,
        normalize: bool = False,
    ) -> None:
        self.decay = decay
        self.labels = labels
        self.leaves = leaves
        self.normalize = normalize

    def count(self, x: Any, z: Any) -> int:
        """The exact number of pairs of equal subtrees, whatever ``decay`` and ``normalize`` are."""
        trees = self._nodes([Items.lone(x, "x"), Items.lone(z, "z")])
        return _count_common(trees.item(0).tolist(), trees.item(1).tolist())

    def _encode(self, collections: Sequence[Items], workers: Workers) -> Batch:
        decay = _checks.real("decay", self.decay, above=0)
        trees = self._nodes(collections)
        shares = np.bincount(trees.values[:, 0]) / max(1, len(trees.values))
        return _SubtreeBatch(trees, decay, float((shares**2).sum()))

    def _nodes(self, collections: Sequence[Items]) -> Ragged:
        """Per tree, rows of production, subtree, link and parent: see ``subtree_nodes.pxd``."""
        labels, leaves = _checks.flag("labels", self.labels), _checks.flag("leaves", self.leaves)
        forest = encode_trees(collections)
        codes = forest.labels.values if labels else np.zeros_like(forest.labels.values)
        return Ragged(*subtree_nodes.prepare(codes, forest.arities, forest.labels.offsets, leaves))


@dataclass(frozen=True)
class _SubtreeBatch(RaggedBatch):
    trees: Ragged
    decay: float
    match_chance: float  # that two nodes have the same production

    def sizes(self) -> Floats:
        return 1 + math.sqrt(self.match_chance) * self.trees.lengths

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        mantissas = self.blank(columns, triangle)
        exponents = _native.subtree.block(
            self.trees, columns.trees, self.decay, triangle, mantissas, stop
        )
        return Values(mantissas, exponents)

    def diagonal(self, stop: bytearray) -> Values:
        mantissas, exponents = np.zeros((2, len(self)))
        _native.subtree.diagonal(self.trees, self.decay, mantissas, exponents, stop)
        return Values(mantissas, exponents)


def _count_common(first: list[list[int]], second: list[list[int]]) -> int:
    """The method of ``subtree.pyx`` at decay 1, in Python's integers."""
    copies = Counter(subtree for _, subtree, _, _ in second)
    groups = defaultdict(set)
    links = defaultdict(set)
    for production, subtree, link, parent in second:
        groups[production].add(subtree)
        if parent >= 0:
            links[link].add((subtree, second[parent][1]))

    # Δ(u, v) = Π over slots i of (1 + Δ(u_i, v_i)); a row leaves out the v for which it is 1.
    total = 0
    rows: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for node, (production, _, link, parent) in enumerate(first):
        row = rows.pop(node, {})
        total += sum(copies[subtree] * row.get(subtree, 1) for subtree in groups[production])
        for child, above in links[link]:
            rows[parent][above] = rows[parent].get(above, 1) * (1 + row.get(child, 1))
    return total
