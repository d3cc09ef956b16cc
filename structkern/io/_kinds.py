"""The kinds of item that a text can stand for."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from ..items._encode import is_bracketed
from ..items._tree import Tree
from ._table import Row


class Kind(NamedTuple):
    family: str  # of kernels
    parse: Callable[[str], Any]


# Case in a sequence is annotation, such as masked repeats, and it can leak the label.
KINDS = {
    "dna": Kind("string", str.upper),
    "protein": Kind("string", str.upper),
    "text": Kind("string", str),
    "words": Kind("string", str.split),
    "set": Kind("set", lambda text: frozenset(text.split())),
    "tree": Kind("tree", Tree.from_bracketed),
}

_SHORTEST_PROTEINS = 20  # on average; shorter runs of letters are more likely words


def recognise(texts: list[str]) -> str:
    """Any kind but words and set. Most texts decide, so a broken one cannot."""
    if sum(map(is_bracketed, texts)) > len(texts) / 2:
        return "tree"
    counts = Counter("".join(text[:1000] for text in texts).upper())
    total = counts.total()
    if sum(counts[symbol] for symbol in "ACGTUN-") > 0.95 * total:
        return "dna"
    residues = sum(counts[symbol] for symbol in "ABCDEFGHIKLMNPQRSTUVWXYZ*-")
    return "protein" if residues > 0.995 * total >= _SHORTEST_PROTEINS * len(texts) else "text"


def parse_items(rows: list[Row], kind: str) -> list[Any]:
    items = []
    for row in rows:
        try:
            items.append(KINDS[kind].parse(row.text))
        except ValueError as error:
            raise ValueError(f"{row.place}: {error}") from None
    return items
