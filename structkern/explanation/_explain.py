"""`explain`, and what it returns."""

import warnings
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from .. import _checks
from .._errors import KernelOverflowError
from .._typing import Floats
from ..gram._values import Values
from ..gram._workers import Workers
from ..items._collection import Items, is_foreign, is_text
from ..items._encode import elements_of, flatten_tree, symbols_of
from ..items._tree import Tree
from ..kernels._base import Kernel
from ..learn._search import KernelSearchCV
from ..learn._svm import SupportVectorMachine
from ..pages._parts import render_parts
from ._term import Term
from ._terms import losses, terms_on

_SUPPORTS_SHOWN = 10
_BASES = frozenset("ACGTUNacgtun-")


class Support(NamedTuple):
    position: int  # among the training items
    item: Any
    contribution: float  # to the decision


class Window(NamedTuple):
    start: int
    parts: Any
    score: float


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a model decides as it does on one item. In a notebook it shows as a picture.

    Attributes
    ----------
    parts
        The item's symbols, its nodes in pre-order (each a `Tree`), or its elements.
    scores
        Per part, what the decision loses when that part matches nothing.
    decision
        Positive toward ``target``. With several classes, the mean of its pairwise decisions.
    target, prediction
        The class that is explained, None in regression; and what the model predicts.
    supports
        The ten support vectors that contribute most, for or against: each has a ``position``
        among the training items, the ``item`` and its ``contribution``.
    """

    parts: list[Any] = field(repr=False)
    scores: Floats = field(repr=False)
    decision: float
    target: Any
    prediction: Any
    supports: list[Support] = field(repr=False)
    _kind: str = field(repr=False)  # dna, text, words, tree or set

    def top_windows(self, length: int, count: int = 1) -> list[Window]:
        """The runs of ``length`` symbols with the highest total score, none overlapping another.

        Each has a ``start``, its ``parts`` (as text, if the item is text) and a ``score``.
        """
        if self._kind in ("tree", "set"):
            raise TypeError(f"only a string has windows, and this is a {self._kind}")
        length = _checks.positive_integer("length", length)
        found: list[Window] = []
        if length <= len(self.scores):
            totals = np.convolve(self.scores, np.ones(length), "valid")
            while len(found) < count and totals[start := int(totals.argmax())] > -np.inf:
                parts = self.parts[start : start + length]
                found.append(
                    Window(
                        start,
                        parts if self._kind == "words" else "".join(parts),
                        float(totals[start]),
                    )
                )
                totals[max(0, start - length + 1) : start + length] = -np.inf
        return found

    def _repr_html_(self) -> str:
        return render_parts(self.parts, self.scores, self._kind, self.decision, self.target)


def explain(model: Any, item: Any, target: Any = None, *, key: Any = None) -> Explanation:
    """The exact share of each symbol, node or element of ``item`` in a model's decision.

    ``model`` is a fitted `KernelSVC`, `KernelSVR` or `KernelSearchCV`, with a string, tree or set
    kernel or a weighted sum of them. ``target`` is the class to explain, by default the predicted
    one. ``key`` picks the field of a record.

    >>> model = KernelSVC(SpectrumKernel(2)).fit(["xaby", "zabw", "xcdy", "zcdw"], [1, 1, 0, 0])
    >>> explain(model, "wwabzz").top_windows(2)[0].parts
    'ab'
    """
    machine = _machine(model)
    x, supports = (
        _as_collection(item, machine),
        Items(machine.support_vectors_, "the training items"),
    )
    values = machine._gram_against(x, machine.support_vectors_, machine.support_)
    prediction, target, coefficients, bias = machine._toward(values, target)
    contributions = coefficients * values[0]

    used = np.flatnonzero(coefficients)
    whole = Term(
        machine.kernel_,
        (),
        x,
        supports.take(used),
        Values.plain(coefficients[used]),
        Workers(machine.n_jobs, machine.progress),
    )
    terms = terms_on(whole, key)
    kind, parts, form = _parts(terms[0])
    scores = np.zeros(len(parts))
    if len(used) and parts:
        scores = losses([replace(term, item=form) for term in terms])
    decision = float(contributions.sum() + bias)
    if not (np.isfinite(scores).all() and np.isfinite(decision)):
        raise KernelOverflowError("a score is beyond float64; use normalize=True")

    strongest = used[np.argsort(-abs(contributions[used]), kind="stable")[:_SUPPORTS_SHOWN]]
    shown = zip(
        machine.support_[strongest].tolist(),
        supports.take(strongest),
        contributions[strongest].tolist(),
        strict=True,
    )
    return Explanation(
        parts, scores, decision, target, prediction, [Support(*s) for s in shown], kind
    )


def _machine(model: Any) -> Any:
    if not isinstance(model, KernelSearchCV | SupportVectorMachine):
        raise TypeError(
            f"explain takes a KernelSVC, KernelSVR or KernelSearchCV, not {type(model).__name__}"
        )
    check_is_fitted(model)
    machine: Any = getattr(model, "best_estimator_", model)
    if not isinstance(machine.kernel_, Kernel) or machine.kernel_._family() == "vector":
        raise ValueError("cannot explain vectors, a precomputed matrix or a kernel function")
    return machine


def _as_collection(item: Any, machine: Any) -> Items:
    """A row of a table means what it meant in the training table."""
    if isinstance(item, Items):  # from a command: it knows its file and line
        return replace(item, name="item")
    kept = machine.support_vectors_
    if is_foreign(item, "pandas", "Series") and is_foreign(kept, "pandas", "DataFrame"):
        item = item.to_frame().T.infer_objects()
    elif isinstance(item, np.ndarray) and item.ndim == 1 and Items(kept).is_table:
        item = item[None]
    is_array = isinstance(item, np.ndarray) and item.ndim == 2
    if not (is_array or sparse.issparse(item) or is_foreign(item, "pandas", "DataFrame")):
        return Items.lone(item, "item")
    if len(rows := Items.of(item.reshape(1, -1) if item.ndim == 1 else item)) != 1:
        raise ValueError(f"explain takes one item, not {len(rows)} rows")
    return replace(rows, name="item", first=None)


def _kind_of_string(item: Any, symbols: list[Any], supports: Items) -> str:
    """The training items say whether "cat" is DNA, and whether a list was meant as one item."""
    known = [list(islice(symbols_of(other), 200)) for other in islice(supports, 20)]

    def has_words(strings: list[list[Any]]) -> bool:
        return any(isinstance(part, str) and len(part) > 1 for parts in strings for part in parts)

    if any(known) and has_words([symbols]) and not has_words(known):
        warnings.warn("explain takes one item, so this list is read as its tokens", stacklevel=4)
    if not (is_text(item) or isinstance(item, bytes | bytearray)):
        return "words"
    if has_words(known):
        warnings.warn("the model knows lists of words, and this item is not split", stacklevel=4)
    bases = [part in _BASES for parts in known for part in parts]
    return "dna" if sum(bases) > 0.95 * len(bases) else "text"


def _parts(term: Term) -> tuple[str, list[Any], Items]:
    """The kind of item, its parts, and the item in a form whose parts are in that order."""
    family = term.kernel._family()
    if family == "set":
        elements = elements_of(term.item)
        return "set", elements, Items.lone(dict.fromkeys(elements), "item")
    [item] = term.item
    if family == "string":
        symbols = list(symbols_of(item))
        return _kind_of_string(item, symbols, term.supports), symbols, term.item
    nodes, pending = [], [Tree._from_flat(*flatten_tree(item))]
    while pending:
        nodes.append(pending.pop())
        pending.extend(reversed(nodes[-1].children))
    return "tree", nodes, term.item
