"""The kernels by enumeration of their definitions, and by the textbook recurrences."""

from collections import Counter
from functools import cache
from itertools import combinations, product

import numpy as np


def subsequences(string):
    return Counter(part for size in range(len(string) + 1) for part in combinations(string, size))


def all_subsequence(s, t, decay=1):
    in_t = subsequences(t)
    return sum(decay ** len(part) * count * in_t[part] for part, count in subsequences(s).items())


def log_all_subsequence(s, t, decay):
    """The recurrence on logarithms, which no size overflows."""
    row, t = np.zeros(len(t) + 1), np.array(list(t))
    for symbol in s:
        extended = np.where(t == symbol, np.log(decay) + row[:-1], -np.inf)
        row[1:] = np.logaddexp(row[1:], np.logaddexp.accumulate(extended))
    return row[-1]


def nodes(tree):
    return [tree, *(node for child in tree.children for node in nodes(child))]


def fragments(node, labels):
    """The subtrees at this node in which it keeps its children, each with its inner nodes."""
    if not node.children:
        return []
    choices = [
        [(child.label if labels else "", 0), *fragments(child, labels)] for child in node.children
    ]
    return [
        (
            (node.label if labels else "", *(part for part, _ in chosen)),
            1 + sum(n for _, n in chosen),
        )
        for chosen in product(*choices)
    ]


def all_subtree(x, z, decay=1, labels=True, leaves=False):
    def features(tree):
        found = Counter(part for node in nodes(tree) for part in fragments(node, labels))
        if leaves:
            found.update((n.label if labels else "", 1) for n in nodes(tree) if not n.children)
        return found

    in_z = features(z)
    return sum(decay ** part[1] * count * in_z[part] for part, count in features(x).items())


def textbook_all_subtree(x, z, decay=1):
    """The sum over both trees by inclusion and exclusion."""

    def production(node):
        return node.label, [child.label for child in node.children]

    @cache
    def delta(u, v):
        if not u.children or production(u) != production(v):
            return 0
        value = decay
        for below in zip(u.children, v.children, strict=True):
            value *= 1 + delta(*below)
        return value

    @cache
    def total(u, v):
        return (
            delta(u, v)
            + sum(total(child, v) for child in u.children)
            + sum(total(u, child) for child in v.children)
            - sum(total(*pair) for pair in product(u.children, v.children))
        )

    return total(x, z)


def all_subset(a, b, base=2):
    """Each common subset weighs (base - 1)^size."""
    parts = (part for size in range(len(a) + 1) for part in combinations(a, size))
    return sum((base - 1) ** len(part) for part in parts if set(part) <= b)


def gram(function, X, Y=None, **parameters):
    return np.array([[float(function(x, z, **parameters)) for z in Y or X] for x in X])
