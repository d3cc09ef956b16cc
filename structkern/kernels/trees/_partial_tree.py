"""The partial tree kernel."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ... import _checks, _native
from ..._lazy import lazy
from ..._typing import Codes, Floats
from ...gram._batch import Batch
from ...gram._fold import Fold
from ...gram._tiles import cut
from ...gram._values import Values
from ...gram._workers import ALONE, Team, Workers
from ...items._encoding import Encoding
from ...items._ragged import Ragged
from .._base import Kernel
from .._ragged_batch import RaggedBatch
from .._share import Share
from ._described_trees import ARITY, LABEL, SLOT, SUBTREE, TO_PARENT, SubtreeFold, describe_trees
from ._shared_fragments import fragments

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

    def _check(self) -> None:
        _checks.real("decay", self.decay, above=0)
        _checks.real("depth_decay", self.depth_decay, above=0)

    def _encode(self, encoding: Encoding, workers: Workers) -> Batch:
        trees = describe_trees(encoding)
        return _PartialTreeBatch(
            trees.nodes, float(self.decay), float(self.depth_decay), trees.work
        )

    def _losses(self, share: Share) -> Floats:
        return fragments(share, LABEL, float(self.decay), float(self.depth_decay))[0]


@dataclass(frozen=True)
class _PartialTreeBatch(RaggedBatch):
    trees: Ragged
    decay: float
    depth_decay: float
    work: float  # per pair of nodes

    def sizes(self) -> Floats:
        return 2 + math.sqrt(self.work / 2) * self.trees.lengths.astype(float)

    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        labels, index = columns.index or _index(columns.trees)
        groups = _groups(self.trees, labels)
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

    def indexed(self) -> Self:
        return replace(self, index=_index(self.trees))

    def fold(self) -> Fold | None:
        return _PartialTreeFold(self) if min(self.decay, self.depth_decay) > 1e-20 else None


class _PartialTreeFold(SubtreeFold):
    @lazy
    def index(self) -> tuple[Codes, tuple[Codes, ...]]:
        return _index(self.batch.trees)

    def table(self, weights: Floats, team: Team = ALONE) -> Floats:
        members, trees = self.index[1][-2:]
        return np.bincount(members, weights[trees]).astype(float, copy=False)

    def read(self, tables: Floats, rows: Any, stop: bytearray) -> Floats:
        (labels, index), sums = self.index, np.zeros((len(rows), len(tables)))
        groups, settings = _groups(rows.trees, labels), (rows.decay, rows.depth_decay)
        _native.partial_tree.expand(rows.trees, groups, index, *settings, tables, sums, stop)
        return sums


def _groups(trees: Ragged, labels: Codes) -> Codes:
    wanted = trees.values[:, LABEL]
    groups = np.searchsorted(labels, wanted).astype(np.int32)
    groups[labels.take(groups, mode="clip") != wanted] = len(labels)
    return groups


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
