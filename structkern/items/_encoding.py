"""Items together with the forms in which kernels read them, each of which is made once."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce, wraps
from typing import Any, TypeVar, TypeVarTuple

from ._collection import Items, key_name

_Form = TypeVar("_Form")
_Settings = TypeVarTuple("_Settings")


class Encoding:
    """The items of some collections, which share their codes.

    They also share those of ``known``. What that has not seen gets a fresh code here, so ``known``
    never changes: threads may share it, and it does not grow.
    """

    def __init__(self, collections: Sequence[Items], known: "Encoding | None" = None) -> None:
        self.collections, self.known = collections, known
        # Those of one collection stay with it, where the next kernel finds them.
        alone = known is None and len(collections) == 1
        self.forms: dict[Hashable, Any] = collections[0].forms if alone else {}

    def field(self, key: Any) -> "Encoding":
        """Of ``item[key]``."""
        name = "encoding", key_name(key)
        if name not in self.forms:
            fields = [items.field(key) for items in self.collections]
            self.forms.setdefault(name, Encoding(fields, self.known and self.known.field(key)))
        return self.forms[name]

    def at(self, path: Sequence[Any]) -> "Encoding":
        """Of the field to which these keys lead."""
        return reduce(Encoding.field, path, self)

    def share_of_pairs(self) -> float:
        """Of all pairs of these items, those in their Gram matrix."""
        rows = len(self.collections[0]) / max(1, sum(map(len, self.collections)))
        return 0.5 if len(self.collections) == 1 else rows * (1 - rows)

    def where(self, position: int) -> str:
        for items in self.collections:
            if position < len(items):
                break
            position -= len(items)
        return items.where(position)


@contextmanager
def passing_forms(items: Items) -> Iterator[None]:
    """Drop the forms that are made in this block for particular settings."""
    before = set(items.forms)
    yield
    for name in set(items.forms) - before:
        if isinstance(name, tuple) and len(name) > 1:
            del items.forms[name]


def form(
    make: Callable[[Encoding, _Form | None, *_Settings], _Form],
) -> Callable[[Encoding, *_Settings], _Form]:
    """Turns ``make(encoding, known, *settings)`` into ``make(encoding, *settings)``, remembered.

    ``known`` is the same form of the known items, or None.
    """

    @wraps(make)
    def remembered(encoding: Encoding, *settings: *_Settings) -> _Form:
        forms, name = encoding.forms, (make, *settings)
        if name not in forms:
            known = None if encoding.known is None else remembered(encoding.known, *settings)
            forms.setdefault(name, make(encoding, known, *settings))
        return forms[name]

    return remembered
