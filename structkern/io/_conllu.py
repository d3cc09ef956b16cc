"""CoNLL-U, as the trees of `Tree.from_heads`."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from ..items._dependencies import HeadError, dependency_tree
from ..items._tree import Tree
from ._options import Options
from ._source import Entry, Source

_NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # a multiword token, or an empty node


class _Word(NamedTuple):
    line: int
    form: str
    tag: str
    head: str
    relation: str


def read_conllu(source: Source, options: Options) -> Iterator[Entry]:
    comments: dict[str, str] = {}
    words: list[_Word] = []
    for number, line in chain(source.lines(), [(0, "")]):
        line = line.strip(" \t\n")
        cells = [cell.strip(" ") for cell in line.split("\t")]
        if words and (not line or line[0] == "#" or cells[0] == "1"):
            yield _entry(source, options, comments, words)
            comments, words = {}, []
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            comments[key.strip().lower()] = value.strip()
        elif line and not _NOT_A_WORD.fullmatch(cells[0]):
            if len(cells) != 10:
                raise source.error(
                    number, f"a CoNLL-U word has 10 columns between tabs, not {len(cells)}"
                )
            if cells[0] != str(len(words) + 1):
                raise source.error(number, f"expected word {len(words) + 1}, not {cells[0][:20]!r}")
            words.append(_Word(number, cells[1], cells[3], cells[6], cells[7]))


def _entry(source: Source, options: Options, comments: dict[str, str], words: list[_Word]) -> Entry:
    label = None if options.label is None else comments.get(str(options.label).lower(), "")
    if label == "":
        raise source.error(
            words[0].line,
            f"this sentence has no comment '# {options.label} = …' for --label; "
            f"it has {', '.join(comments) or 'none'}",
        )
    as_tree = options.kind in (None, "tree")
    shape = options.shape or "relation"
    content = _tree(source, words, shape) if as_tree else " ".join(word.form for word in words)
    return Entry(words[0].line, comments.get("sent_id"), label, content)


def _tree(source: Source, words: list[_Word], shape: str) -> Tree:
    lines, forms, tags, heads, relations = zip(*words, strict=True)
    try:
        return dependency_tree(Tree, forms, heads, tags, relations, shape)
    except HeadError as error:
        number, fault = error.args
        advice = "; --kind words reads sentences that have not been parsed" * (
            "not a word" in fault
        )
        raise source.error(lines[number - 1], fault + advice) from None
