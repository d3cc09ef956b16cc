"""Dependency parses as trees."""

from collections.abc import Callable, Sequence
from typing import Any

SHAPES = ("relation", "word")
_TAG, _RELATION = "POS##", "SYNT##"


class HeadError(ValueError):
    """Heads that make no tree. The arguments are a word's number, from 1, and the fault."""

    def __str__(self) -> str:
        return "word {}: {}".format(*self.args)


def is_marked(label: str) -> bool:
    """Whether this is a tag or a relation of the word-centred shape, and so no word."""
    return label.startswith((_TAG, _RELATION))


def dependency_tree(
    node: Callable[..., Any],
    words: Sequence[Any],
    heads: Sequence[Any],
    tags: Sequence[Any] | None,
    relations: Sequence[Any] | None,
    shape: str,
) -> Any:
    """``node(label, children)`` makes a tree."""
    dependents, trees = _dependents(heads), dict[int, Any]()
    top_down = list(dependents[0])
    for number in top_down:
        top_down.extend(dependents[number])
    if len(top_down) < len(words):
        stray = min(set(range(1, len(words) + 1)) - set(top_down))
        raise HeadError(stray, "this word's heads run in a cycle")
    for number in reversed(top_down):
        word, below = words[number - 1], dependents[number]
        if shape == "word":
            marked = (_TAG, tags), (_RELATION, relations)
            notes = [f"{mark}{own[number - 1]}" for mark, own in marked if own is not None]
            trees[number] = node(word, [*(trees[child] for child in below), *notes])
        else:
            trees[number] = node(word) if tags is None else node(tags[number - 1], [node(word)])
            in_order = [trees[child] for child in sorted([number, *below])]
            trees[number] = node("_" if relations is None else relations[number - 1], in_order)
    return trees[top_down[0]]


def _dependents(heads: Sequence[Any]) -> list[list[int]]:
    dependents: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for number, head in enumerate(map(str, heads), 1):
        if not (head.isdecimal() and int(head) <= len(heads)):
            raise HeadError(number, f"the head {head[:20]!r} is not a word of this sentence")
        dependents[int(head)].append(number)
    if len(roots := dependents[0]) != 1:
        raise HeadError(1, f"this sentence has {len(roots)} roots, not one; a root's head is 0")
    return dependents
