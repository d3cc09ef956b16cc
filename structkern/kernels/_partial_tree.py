"""The partial tree kernel."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .. import _checks, _native
from .._typing import Codes, Floats
from ..gram._batch import Batch
from ..gram._tiles import cut
from ..gram._values import Values
from ..gram._workers import Workers
from ..items._collection import Items
from ..items._ragged import Ragged
from ._base import Kernel
from ._described_trees import ARITY, LABEL, SLOT, SUBTREE, TO_PARENT, describe_trees
from ._ragged_batch import RaggedBatch

_DIAGONAL_BLOCK = 400.0  # in sizes: small trees share an index, at the price of unused pairs


class PartialTreeKernel(Kernel):
    """Moschitti's kernel, whose fragments may keep any subsequence of a node's children.

    It sums Δ(u, v) over all pairs of nodes. With λ = ``decay`` and μ = ``depth_decay``, Δ is 0 if
    the labels differ, and else μ(λ² + Σ λ^(gaps(I) + gaps(J)) Π Δ(u_I, v_J)) over the non-empty
    child subsequences I and J of equal length.

    >>> PartialTreeKernel(1, 1).pair("(NP (D a) (J big) (N cat))", "(NP (D a) (N cat))")
    15.0
    """

    _takes = "tree"

    def __init__(
        self, decay: float = 0.4, depth_decay: float = 0.4, *, normalize: bool = False
    ) -> None:
        self.decay = decay
        self.depth_decay = depth_decay
        self.normalize = normalize

    def _encode(self, collections: Sequence[Items], workers: Workers) -> Batch:
        decay = _checks.real("decay", self.decay, above=0)
        depth_decay = _checks.real("depth_decay", self.depth_decay, above=0)
        trees = describe_trees(collections)
        nodes = trees.values
        shares = np.bincount(nodes[:, LABEL], nodes[:, ARITY] + 0.5) / max(1, len(nodes))
        return _PartialTreeBatch(trees, decay, depth_decay, float((shares**2).sum()))


@dataclass(frozen=True)
class _PartialTreeBatch(RaggedBatch):
    trees: Ragged
    decay: float
    depth_decay: float
    work: float  # per pair of nodes

    def sizes(self) -> Floats:
        return 2 + math.sqrt(self.work / 2) * self.trees.lengths.astype(float)

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        labels, index = _index(columns.trees)
        wanted = self.trees.values[:, LABEL]
        groups = np.searchsorted(labels, wanted).astype(np.int32)
        groups[labels.take(groups, mode="clip") != wanted] = len(labels)
        mantissas, exponents = np.zeros((2, len(self), len(columns)))
        settings = self.decay, self.depth_decay
        _native.partial_tree.block(self.trees, groups, index, *settings, mantissas, exponents, stop)
        return Values.of(mantissas, exponents)

    def diagonal(self, stop: bytearray) -> Values:
        mantissas, exponents = np.zeros((2, len(self)))
        for run, _ in cut(self.sizes(), _DIAGONAL_BLOCK):
            values = self[run].block(self[run], True, stop)
            mantissas[run], exponents[run] = (part.diagonal() for part in values.split())
        return Values(mantissas, exponents)


def _index(trees: Ragged) -> tuple[Codes, tuple[Codes, ...]]:
    """The labels of the groups, and the arrays that ``Comparer`` in ``partial_tree.pyx`` reads."""
    nodes = trees.values
    _, shown_by, subtree_of = np.unique(nodes[:, SUBTREE], return_index=True, return_inverse=True)
    # Members are the distinct subtrees, by label and then by falling arity.
    order = np.lexsort((-nodes[shown_by, ARITY], nodes[shown_by, LABEL]))
    member_of = order.argsort()[subtree_of]
    labels, group_of = np.unique(nodes[shown_by[order], LABEL], return_inverse=True)

    def starts(groups: Any) -> Any:
        return np.r_[0, np.cumsum(np.bincount(groups, minlength=len(labels) + 1))]

    # The children of each member, by group, then by slot, then by member.
    parents = np.arange(len(nodes)) - nodes[:, TO_PARENT]
    children = np.flatnonzero(
        (nodes[:, TO_PARENT] > 0) & (shown_by[subtree_of[parents]] == parents)
    )
    owners = member_of[parents[children]]
    runs = group_of[owners] * len(nodes) + nodes[children, SLOT]
    children = children[np.lexsort((owners, runs))]
    runs, run_lengths = np.unique(runs, return_counts=True)

    uses = member_of.argsort()
    tree_of = np.repeat(np.arange(len(trees)), trees.lengths)
    bounds = map(starts, (group_of, runs // len(nodes), group_of[owners], group_of[member_of]))
    arrays = *bounds, run_lengths, member_of[children], member_of[uses], tree_of[uses]
    return labels, tuple(array.astype(np.int32) for array in arrays)
