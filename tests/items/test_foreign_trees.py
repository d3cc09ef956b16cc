import ast
from xml.etree import ElementTree

import nltk
import pytest

from structkern import Tree, read
from tests.support import chain

PARSE = {"words": ["the", "cat", "sleeps"], "heads": [2, 3, 0]}
NOTES = {"tags": ["DET", "NOUN", "VERB"], "relations": ["det", "nsubj", "root"]}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (NOTES, "(root (nsubj (det (DET the)) (NOUN cat)) (VERB sleeps))"),
        ({}, "(_ (_ (_ the) cat) sleeps)"),
        ({"shape": "word"}, "(sleeps (cat the))"),
        (
            NOTES | {"shape": "word"},
            "(sleeps (cat (the POS##DET SYNT##det) POS##NOUN SYNT##nsubj) POS##VERB SYNT##root)",
        ),
    ],
)
def test_from_heads(options, expected):
    assert str(Tree.from_heads(**PARSE, **options)) == expected


@pytest.mark.parametrize(
    ("heads", "message"),
    [
        ([2, 1, 0], "word 1: .*cycle"),
        ([0, 3, 0], "2 roots"),
        ([2, 4, 0], "word 2: the head '4'"),
        ([0], "1 heads"),
    ],
)
def test_heads_that_make_no_tree(heads, message):
    with pytest.raises(ValueError, match=message):
        Tree.from_heads(PARSE["words"], heads)


def test_from_nested():
    code = Tree.from_nested(ast.parse("x = 1"), ast.iter_child_nodes, lambda n: type(n).__name__)
    assert str(code) == "(Module (Assign (Name Store) Constant))"
    page = Tree.from_nested(ElementTree.fromstring("<a><b/><c><d/></c></a>"), iter, lambda n: n.tag)
    assert str(page) == "(a b (c d))"
    assert Tree.from_nested(50_000, lambda n: [n - 1] * (n > 0), lambda n: "a") == chain(50_000)
    with pytest.raises(ValueError, match="cycle"):
        Tree.from_nested(0, lambda n: [n] * 1000, str)


def test_from_nltk():
    text = "( (S (NP I) (VP ran)))"
    assert Tree.from_nltk(nltk.Tree.fromstring(text)) == Tree.from_bracketed(text)
    with pytest.raises(TypeError, match="nltk"):
        Tree.from_nltk(text)


def test_the_word_shape_of_a_real_treebank(data):
    path = data / "formats" / "conllu" / "en_ewt-ud-dev.conllu"
    trees, usual = read(path, shape="word").items, read(path).items
    assert [tree.size for tree in trees] == [tree.size for tree in usual]  # three nodes a word
    assert {tree.children[-1].label for tree in trees} == {"SYNT##root"}
