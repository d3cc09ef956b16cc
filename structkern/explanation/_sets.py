"""The losses of the all-subset kernel, one per element."""

import numpy as np

from .._typing import Floats
from ..gram._values import powers
from ..items._encode import encode_sets
from ._term import Term


def all_subset(term: Term) -> Floats:
    """Masking a shared element takes base^shared down to base^(shared − 1)."""
    sets, base = encode_sets(term.collections), float(term.kernel.base)
    own, others = sets.item(0), sets[1:]
    shared = np.flatnonzero(others.values < len(own))  # the first item has the first codes
    owners = np.searchsorted(others.offsets, shared, side="right") - 1
    counts = np.bincount(owners, minlength=len(others))
    values = (term.weights * powers(base, len(own) + 1)[counts]).floats() * (1 - 1 / base)
    return np.bincount(others.values[shared], values[owners], len(own))[own].astype(float)
