"""Trees as tables with a row per node, in pre-order: ``Described`` in ``subtree_nodes.pxd``."""

from typing import Any, NamedTuple

import numpy as np

from ..._native import subtree_nodes
from ..._typing import Codes
from ...gram._fold import Fold
from ...items._encode import encode_trees
from ...items._encoding import Encoding, form
from ...items._ragged import Ragged

LABEL, ARITY, SUBTREE, SIZE, INNER_SIZE, SLOT, TO_PARENT, TO_LARGEST, PRODUCTION = range(9)


class NamedTrees(NamedTuple):
    nodes: Ragged
    namer: subtree_nodes.Namer
    work: float  # per pair of nodes, for estimates


@form
def describe_trees(encoding: Encoding, known: NamedTrees | None) -> NamedTrees:
    forest, namer = encode_trees(encoding), subtree_nodes.Namer(known.namer if known else None)
    labels = forest.codes
    nodes = subtree_nodes.describe(namer, labels.values, forest.arities, labels.offsets)
    work = known.work if known else meeting(nodes[:, LABEL], nodes[:, ARITY] + 0.5)
    return NamedTrees(Ragged(nodes, labels.offsets), namer, work)


def meeting(keys: Codes, weights: Any = None) -> float:
    """The chance that two nodes have the same key, each pair counted by its weights."""
    return float(((np.bincount(keys, weights) / max(1, len(keys))) ** 2).sum())


class SubtreeFold(Fold):
    """Each distinct subtree once, with the summed weight of its occurrences."""

    @property
    def size(self) -> int:
        return len(self.batch.trees.values)

    @property
    def table_cost(self) -> float:
        return 2.0 * self.size

    @property
    def read_cost(self) -> float:
        return self.batch.sizes().sum() ** 2 / len(self.batch) / 16
