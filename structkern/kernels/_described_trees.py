"""Trees as tables with a row per node, in pre-order: ``Described`` in ``subtree_nodes.pxd``."""

from collections.abc import Sequence

from .._native import subtree_nodes
from ..items._collection import Items
from ..items._encode import encode_trees
from ..items._ragged import Ragged

LABEL, ARITY, SUBTREE, SIZE, INNER_SIZE, SLOT, TO_PARENT, TO_LARGEST, PRODUCTION = range(9)


def describe_trees(collections: Sequence[Items]) -> Ragged:
    forest = encode_trees(collections)
    offsets = forest.labels.offsets
    return Ragged(subtree_nodes.describe(forest.labels.values, forest.arities, offsets), offsets)
