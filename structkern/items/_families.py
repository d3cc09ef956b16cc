"""Which types are items of which family, and which letters are DNA."""

import sys
from collections import Counter
from collections.abc import Hashable, Set
from numbers import Real

import numpy as np

from ._tree import Tree

_BASES = "ACGTUNacgtun-"


def is_foreign(value: object, module: str, name: str) -> bool:
    """``isinstance(value, module.name)``, without importing a library the user has not."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_text(value: object) -> bool:
    return (
        isinstance(value, str)
        or is_foreign(value, "Bio.Seq", "Seq")
        or is_foreign(value, "Bio.Seq", "MutableSeq")
        or is_foreign(value, "Bio.SeqRecord", "SeqRecord")
    )


def is_letters(value: object) -> bool:
    """Whether this is a string of characters, and not of tokens."""
    return isinstance(value, bytes | bytearray) or is_text(value)


def is_number(value: object) -> bool:
    return isinstance(value, Real | np.bool_)


def is_tree_object(value: object) -> bool:
    return (
        isinstance(value, Tree)
        or is_foreign(value, "nltk.tree", "Tree")
        or is_foreign(value, "networkx", "Graph")
    )


def family_of_type(item: object) -> str | None:
    """Text may also be a tree, and a list a set or a vector; the kernel or the contents say so."""
    if is_letters(item):
        return "string"
    if is_tree_object(item):
        return "tree"
    if isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.ndim == 1):
        return "string"
    return "set" if isinstance(item, Set) else None


def is_dna(symbols: Counter[Hashable] | Counter[str]) -> bool:
    """Or RNA."""
    return sum(symbols[base] for base in _BASES) > 0.95 * symbols.total()
