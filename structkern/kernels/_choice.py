"""The kernel that ``kernel="auto"`` stands for."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from ..items._collection import Items, is_text, is_tree_object, wrong_item
from ..items._encode import is_bracketed
from ._base import Kernel
from ._sets import AllSubsetKernel
from ._strings import AllSubsequenceKernel
from ._trees import AllSubtreeKernel

# Per family of items. `calibrate` copies them, so they are never changed.
PRACTICAL: dict[str, Kernel] = {
    "string": AllSubsequenceKernel("auto", normalize=True),
    "tree": AllSubtreeKernel(0.4, normalize=True),
    "set": AllSubsetKernel("auto", normalize=True),
}


def family_of(items: Items) -> str:
    if items.is_numeric_table or _are_vectors(items):
        raise ValueError(
            "these items are vectors of numbers, for which there is no automatic kernel; "
            "for token ids use AllSubsequenceKernel, and for an indicator matrix AllSubsetKernel"
        )
    families = items.map(_family)
    if "tree" in families or all(map(is_bracketed, items)):
        return "tree"
    return "set" if "set" in families else "string"


def _family(item: Any) -> str:
    if is_tree_object(item):
        return "tree"
    if is_text(item) or isinstance(item, bytes | bytearray | list | tuple | np.ndarray):
        return "string"
    if isinstance(item, Collection):
        return "set"
    raise wrong_item(item, "a string, a list of tokens, a tree or a set")


def _are_vectors(items: Items) -> bool:
    return (
        all(isinstance(item, list | tuple | np.ndarray) for item in items)
        and len({len(item) for item in items}) == 1
        and all(isinstance(part, Real | np.bool_) for item in items for part in item)
    )
