"""CoNLL-U, as the trees of `Tree.from_heads`."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from ..items._dependencies import HeadError, dependency_tree
from ..items._tree import Tree
from ._options import Options
from ._source import Entry, Source

_COLUMNS = ["ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"]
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
    names = _COLUMNS
    for number, line in chain(source.lines(), [(0, "")]):
        line = line.strip(" \t\n")
        cells = [cell.strip(" ") for cell in line.split("\t")]
        row = dict(zip(names, cells, strict=False))
        id = row.get("ID", str(len(words) + 1))
        if words and (not line or line[0] == "#" or id == "1"):
            yield _entry(source, options, comments, words)
            comments, words = {}, []
        if line.startswith("#"):
            key, _, value = line[1:].partition("=")
            comments[key.strip().lower()] = value.strip()
            names = value.upper().split() if key.strip() == "global.columns" else names
        elif line and not _NOT_A_WORD.fullmatch(id):
            if len(cells) != len(names):
                raise source.error(
                    number,
                    f"a CoNLL-U word has {len(names)} columns between tabs, not {len(cells)}",
                )
            if id != str(len(words) + 1):
                raise source.error(number, f"expected word {len(words) + 1}, not {id[:20]!r}")
            used = (row.get(name, "_") for name in ("FORM", "UPOS", "HEAD", "DEPREL"))
            words.append(_Word(number, *used))


def _entry(source: Source, options: Options, comments: dict[str, str], words: list[_Word]) -> Entry:
    label = None if options.label is None else comments.get(str(options.label).lower(), "")
    if label == "":
        raise source.error(
            words[0].line,
            f"this sentence has no comment '# {options.label} = …' for --label; "
            f"it has {', '.join(comments) or 'none'}",
        )
    as_tree = options.kind not in ("words", "set", "text")
    shape = options.shape or "relation"
    content = _tree(source, words, shape) if as_tree else tuple(word.form for word in words)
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
