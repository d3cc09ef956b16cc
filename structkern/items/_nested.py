"""The flat form of a hierarchy that is given by two functions."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

MOST_NODES = 1_000_000


def flatten(
    root: Any, children: Callable[[Any], Iterable[Any]], label: Callable[[Any], Any]
) -> tuple[list[Any], list[int]]:
    """Labels and numbers of children, in pre-order."""
    labels, arities, pending = [], [], [root]
    while pending:
        below = list(children(node := pending.pop()))
        labels.append(label(node))
        arities.append(len(below))
        pending.extend(reversed(below))
        if len(labels) + len(pending) > MOST_NODES:
            raise ValueError(
                f"it has more than {MOST_NODES:,} nodes, the limit for one item, or it has a cycle"
            )
    return labels, arities


def flatten_nltk(root: Any) -> tuple[list[Any], list[int]]:
    kind: Any = getattr(sys.modules.get("nltk.tree"), "Tree", ())
    if not isinstance(root, kind):
        raise TypeError(f"expected an nltk Tree, got {type(root).__name__}")
    if root.label() == "" and len(root) == 1 and isinstance(root[0], kind):
        root = root[0]  # the unlabelled outer bracket, which bracketed text drops too
    return flatten(
        root,
        lambda node: node if isinstance(node, kind) else (),
        lambda node: node.label() if isinstance(node, kind) else node,
    )
