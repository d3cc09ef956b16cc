"""Folds for cross-validation, in which copies of an item stay together."""

import warnings
from collections import Counter
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import model_selection

from .._typing import Indices

Split = tuple[Indices, Indices]


def split(
    cv: Any, targets: NDArray[Any], stratify: bool, random_state: Any, groups: Any, copies: Any
) -> list[Split]:
    """A number of folds is shuffled, and keeps ``groups`` whole or, without any, ``copies``."""
    if not isinstance(cv, Integral):
        return list(model_selection.check_cv(cv).split(targets, targets, groups))
    if groups is not None and (count := len(set(groups.tolist()))) < int(cv):
        raise ValueError(f"{cv} folds need {cv} groups or more, and there are {count}")
    name = f"{'Stratified' * stratify}{'Group' * (groups is not None)}KFold"
    splitter = getattr(model_selection, name)(cv, shuffle=True, random_state=random_state)
    if groups is None and len(set(copies.tolist())) < len(copies):
        _, firsts, inverse = np.unique(copies, return_index=True, return_inverse=True)
        distinct, classes = np.sort(firsts), targets.tolist() if stratify else [0] * len(targets)
        kept = Counter(classes[at] for at in distinct.tolist())
        if all(kept[label] >= min(int(cv), count) for label, count in Counter(classes).items()):
            parts = splitter.split(distinct, targets[distinct])
            tested = [np.isin(firsts[inverse], distinct[test]) for _, test in parts]
            return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]
        warnings.warn(
            f"{len(copies) - len(firsts):,} of {len(copies):,} items repeat another, and too few "
            "differ to keep copies in one fold; so the scores flatter",
            stacklevel=5,
        )
    return list(splitter.split(targets, targets, groups))
