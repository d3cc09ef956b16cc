"""Takes a weighted sum of kernels apart."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from .._typing import Floats
from ..gram._normalize import NormalizedBatch
from ..gram._values import scalar
from ..kernels._algebra import FieldKernel, NormalizedKernel, ScaledKernel, SumKernel
from ..kernels._all_subsequence import AllSubsequenceKernel
from ..kernels._all_subset import AllSubsetKernel
from ..kernels._all_subtree import AllSubtreeKernel
from ..kernels._complete_subtree import CompleteSubtreeKernel
from ..kernels._gap_weighted import GapWeightedKernel
from ..kernels._partial_tree import PartialTreeKernel
from ..kernels._spectrum import SpectrumKernel
from ..kernels._weighted_degree import WeightedDegreeKernel
from ..kernels._windows import GappedKmerKernel, MismatchKernel
from . import _sets, _strings, _trees
from ._term import Term

_LOSSES: dict[type, Callable[[Term], Floats]] = {
    AllSubsequenceKernel: _strings.all_subsequence,
    GapWeightedKernel: _strings.gap_weighted,
    SpectrumKernel: _strings.spectrum,
    MismatchKernel: _strings.windows,
    GappedKmerKernel: _strings.windows,
    WeightedDegreeKernel: _strings.weighted_degree,
    AllSubtreeKernel: _trees.all_subtree,
    CompleteSubtreeKernel: _trees.complete_subtree,
    PartialTreeKernel: _trees.partial_tree,
    AllSubsetKernel: _sets.all_subset,
}


def terms_on(whole: Term, key: Any) -> list[Term]:
    """The terms that read the field ``key``. Masking a part of it changes no other."""
    terms = list(_terms(whole))
    paths = [term.path for at, term in enumerate(terms) if term.path not in _paths(terms[:at])]
    names = ", ".join(repr(path[0] if len(path) == 1 else path) for path in paths)
    if key is None and len(paths) > 1:
        raise ValueError(f"the kernel reads several fields; choose key= from {names}")
    terms = [term for term in terms if key is None or term.path in ((key,), key)]
    if not terms:
        fields = "no field of a record" if paths == [()] else f"the fields {names}"
        raise ValueError(f"key={key!r} names nothing: the kernel reads {fields}")
    for term in terms:
        if type(term.kernel) not in _LOSSES:
            raise ValueError(
                f"cannot explain a {type(term.kernel).__name__}, only string, tree and set kernels "
                "and their weighted sums"
            )
    if len(families := sorted({term.kernel._family() for term in terms})) > 1:
        raise ValueError(f"cannot explain an item that is read as a {' and a '.join(families)}")
    return terms


def losses(terms: list[Term]) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.sum([_LOSSES[type(term.kernel)](term) for term in terms], axis=0)


def _paths(terms: list[Term]) -> list[tuple[Any, ...]]:
    return [term.path for term in terms]


def _terms(term: Term) -> Iterator[Term]:
    kernel = term.kernel
    linear = isinstance(kernel, SumKernel | ScaledKernel | NormalizedKernel | FieldKernel)
    if not linear and type(kernel) not in _LOSSES:
        yield term
    elif kernel.normalize:
        yield from _terms(_normalized(term, clone(kernel).set_params(normalize=False)))
    elif isinstance(kernel, NormalizedKernel):
        yield from _terms(_normalized(term, kernel.kernel))
    elif isinstance(kernel, SumKernel):
        yield from _terms(replace(term, kernel=kernel.k1))
        yield from _terms(replace(term, kernel=kernel.k2))
    elif isinstance(kernel, ScaledKernel):
        weights = term.weights * scalar(float(kernel.scale))
        yield from _terms(replace(term, kernel=kernel.kernel, weights=weights))
    elif isinstance(kernel, FieldKernel):
        item, supports = (items.field(kernel.key) for items in term.collections)
        path = (*term.path, kernel.key)
        yield from _terms(Term(kernel.kernel, path, item, supports, term.weights, term.workers))
    else:
        yield term


def _normalized(term: Term, inner: Any) -> Term:
    """The normaliser is that of the unmasked item, so it is just one more weight."""
    scales = NormalizedBatch.of(inner._batch(term.collections, term.workers), term.workers).scales
    return replace(term, kernel=inner, weights=term.weights * scales[1:] * scales[:1])
