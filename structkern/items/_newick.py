"""Newick text, such as ``((a:0.1,b:0.2)c,d);``, to the flat form of a tree."""

import re
import warnings

_GAP = r"(?:\s|\[[^\]]*\])*+"  # white space and [comments]
_OPEN = re.compile(_GAP + r"\(")
_SUPPORT = re.compile(r"[\d.]+(?:[eE][-+]?\d+)?(?:/[\d.]+)*")  # such as 98, or 95.2/100
_NODE_END = re.compile(
    rf"""{_GAP} (?: (?P<quoted> '(?:[^']|'')*+' | "(?:[^"]|"{{2}})*+" (?=\s*+[:,;)\[]|\s*+\Z) )
    | (?P<bare> (?!') [^()\[\]:;,]*+ ) | ) {_GAP}
    (?: : {_GAP} (?: [-+]? (?i:(?:\d+\.?\d*|\.\d+) (?:e[-+]?\d+)? | nan? | inf) )? {_GAP} )?
    (?P<next>[,);]|\Z)? {_GAP}""",
    re.VERBOSE,
)


def parse(text: str, supports: bool | None) -> tuple[list[str], list[int]]:
    """The labels and arities, in pre-order, of the one tree in ``text``."""
    if not text.strip():
        raise _error(text, len(text), "a tree")
    labels: list[str] = []
    arities: list[int] = []
    open_nodes: list[int] = []
    at, separator, support = 0, ",", ""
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
        bare = (end["bare"] or "").strip()
        labels[node] = bare if quoted is None else quoted[1:-1].replace(2 * quoted[0], quoted[0])
        if arities[node] and not supports and _SUPPORT.fullmatch(bare):
            labels[node], support = "" if supports is False else bare, bare
        if separator not in ((",", ")") if open_nodes else (";", "")):
            at = end.end() if separator is None else end.start("next")
            raise _error(text, at, "',' or ')'" if open_nodes else "';'")
        at = end.end()
    if at < len(text):
        raise _error(text, at, "nothing after the tree")
    if support and supports is None:
        warnings.warn(
            "a Newick tree has numbers at its inner nodes, which count as labels; if they are "
            "supports, drop them with --no-supports or supports=False, and else say --supports",
            stacklevel=3,
        )
    return labels, arities


def _error(text: str, at: int, expected: str) -> ValueError:
    found = repr(text[at : at + 20]) if at < len(text) else "the end"
    return ValueError(
        f"not a Newick tree: expected {expected} at character {at + 1}, found {found}"
    )
