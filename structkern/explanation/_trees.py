"""The losses of tree kernels, one per node in pre-order."""

import numpy as np

from .._native import tree_losses
from .._typing import Codes, Floats
from ..gram._values import Values, powers, scalar
from ..items._ragged import Ragged
from ..kernels._described_trees import (
    ARITY,
    INNER_SIZE,
    LABEL,
    PRODUCTION,
    SUBTREE,
    TO_PARENT,
    describe_trees,
)
from ._term import Term


def all_subtree(term: Term) -> Floats:
    """A masked node loses the fragments that it roots, and those with its parent's production."""
    kernel = term.kernel
    if not kernel.labels:
        raise ValueError("cannot explain labels=False: a node's label counts for nothing there")
    trees = describe_trees(term.collections)
    x = trees.item(0)
    matching, losses = _fragments(term, trees, PRODUCTION, None)
    losses[1:] += matching[np.arange(1, len(x)) - x[1:, TO_PARENT]]
    if kernel.leaves:
        leaves = np.where(trees.values[:, ARITY] == 0, trees.values[:, LABEL], -1)
        losses += _worth(term, trees, leaves, scalar(float(kernel.decay)), np.zeros_like(leaves))
    return losses


def partial_tree(term: Term) -> Floats:
    trees = describe_trees(term.collections)
    return _fragments(term, trees, LABEL, float(term.kernel.depth_decay))[0]


def complete_subtree(term: Term) -> Floats:
    """A masked node loses its own subtree and those of all its ancestors."""
    trees = describe_trees(term.collections)
    sizes = trees.values[:, INNER_SIZE]
    factors = powers(float(term.kernel.decay), int(sizes.max()) + 1)
    losses = _worth(term, trees, trees.values[:, SUBTREE], factors, sizes).tolist()
    for node, to_parent in enumerate(trees.item(0)[1:, TO_PARENT].tolist(), 1):
        losses[node] += losses[node - to_parent]
    return np.array(losses)


def _fragments(term: Term, trees: Ragged, key: int, depth_decay: float | None) -> Floats:
    x, supports, decay = trees.item(0), trees[1:], float(term.kernel.decay)
    mantissas, exponents = term.weights.split()
    return term.summed(
        lambda run, stop: tree_losses.fragments(
            x, supports[run], key, decay, depth_decay, mantissas[run], exponents[run], stop
        ),
        (len(x) + 20.0) * supports.lengths,
    )


def _worth(term: Term, trees: Ragged, keys: Codes, factors: Values, picks: Codes) -> Floats:
    """Per node of x: over other trees' nodes with its key, if not negative, Σ weight · factor."""
    own = keys[: len(trees.item(0))]
    shared = len(own) + np.flatnonzero(np.isin(keys[len(own) :], own[own >= 0]))
    owners = np.searchsorted(trees.offsets, shared, side="right") - 2
    values = (term.weights[owners] * factors[picks[shared].astype(np.intp)]).floats()
    totals = np.bincount(keys[shared], values, max(own.max(), 0) + 1)
    return np.where(own >= 0, totals[np.maximum(own, 0)], 0.0)
