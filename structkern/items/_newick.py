"""Newick text, such as ``((a:0.1,b:0.2)c,d);``, to the flat form of a tree."""

import re

_GAP = r"(?:\s|\[[^\]]*\])*+"  # white space and [comments]
_OPEN = re.compile(_GAP + r"\(")
_NODE_END = re.compile(
    rf"""{_GAP} (?: '(?P<quoted>(?:[^']|'')*+)' | (?P<bare>[^()\[\]':;,]*+) ) {_GAP}
    (?: : {_GAP} (?: [-+]? (?:\d+\.?\d*|\.\d+) (?:[eE][-+]?\d+)? )? {_GAP} )?
    (?P<next>[,);]|\Z)? {_GAP}""",
    re.VERBOSE,
)


def parse(text: str) -> tuple[list[str], list[int]]:
    """The labels and arities, in pre-order, of the one tree in ``text``."""
    if not text.strip():
        raise _error(text, len(text), "a tree")
    labels: list[str] = []
    arities: list[int] = []
    open_nodes: list[int] = []
    at, separator = 0, ","
    while separator in (",", ")"):
        if separator == ")":
            node = open_nodes.pop()
        else:
            node = len(labels)
            labels.append("")
            arities.append(0)
            if open_nodes:
                arities[open_nodes[-1]] += 1
            if opening := _OPEN.match(text, at):
                open_nodes.append(node)
                at = opening.end()
                continue
        end = _NODE_END.match(text, at)
        assert end is not None  # every part of the pattern is optional
        quoted, separator = end["quoted"], end["next"]
        labels[node] = end["bare"].strip() if quoted is None else quoted.replace("''", "'")
        if separator not in ((",", ")") if open_nodes else (";", "")):
            at = end.end() if separator is None else end.start("next")
            raise _error(text, at, "',' or ')'" if open_nodes else "';'")
        at = end.end()
    if at < len(text):
        raise _error(text, at, "nothing after the tree")
    return labels, arities


def _error(text: str, at: int, expected: str) -> ValueError:
    found = repr(text[at : at + 20]) if at < len(text) else "the end"
    return ValueError(
        f"not a Newick tree: expected {expected} at character {at + 1}, found {found}"
    )
