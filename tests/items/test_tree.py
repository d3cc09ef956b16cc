import copy
import pickle
import random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from structkern import AllSubtreeKernel, Tree
from tests.support import chain, trees

awkward_trees = trees(st.text("a0\\() \t\n\u00a0\x00/", max_size=4))


@given(awkward_trees)
def test_every_form_converts_back(tree):
    assert Tree.from_bracketed(str(tree)) == tree
    assert eval(repr(tree)) == tree
    assert Tree.from_networkx(tree.to_networkx()) == tree
    assert hash(pickle.loads(pickle.dumps(tree))) == hash(tree)


@pytest.mark.parametrize("label", ["", "\\0", "\\", "\\\\0", "a\\", "1\\/2", "\\(", " "])
def test_labels_with_backslashes_survive(label):
    tree = Tree(label, [label, Tree(label, [label])])
    assert Tree.from_bracketed(str(tree)) == tree


def test_trees_differ_by_label_shape_and_order():
    texts = ["(a b c)", "(a c b)", "(a (b c))", "(a b)", "(x b c)"]
    assert len({Tree.from_bracketed(text) for text in texts * 2}) == len(texts)
    assert Tree("a") != "a"


def test_is_immutable():
    for attribute in "label", "children", "colour":
        with pytest.raises(AttributeError):
            setattr(Tree("a"), attribute, "b")


@pytest.mark.parametrize("arguments", [(None,), (float("nan"),), ("a", "bc"), ("a", [1])])
def test_wrong_parts_are_refused(arguments):
    with pytest.raises(TypeError, match=r"label|child"):
        Tree(*arguments)


def test_a_tree_100000_levels_deep():
    tree = chain(100_000)
    assert tree.size == 100_001
    assert Tree.from_bracketed(str(tree)) == tree != chain(100_000, "b")
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree.canonical()
    assert Tree.from_newick("(" * 100_000 + "a" + ")a" * 100_000 + ";") == tree
    assert Tree.from_networkx(tree.to_networkx()) == tree
    assert repr(tree).count("(") == 100_001
    assert AllSubtreeKernel().pair(tree, "(a a)") == 100_000


@pytest.mark.parametrize(
    "text", ["(A(B(c)))", "(A (B c))", "(A (B (c)))", "( (A\n  (B c)) )", " ( A ( B c ) )\r\n"]
)
def test_spellings_of_one_tree(text):
    assert Tree.from_bracketed(text) == Tree("A", [Tree("B", ["c"])])


@pytest.mark.parametrize(
    ("text", "leaf"),
    [(r"(S \))", ")"), ("(S 1\u00a02)", "1\u00a02"), (r"(S 1\/2)", r"1\/2"), (r"(S \0)", "")],
)
def test_one_token(text, leaf):
    assert Tree.from_bracketed(text).children == (Tree(leaf),)


@pytest.mark.parametrize(
    "text", ["", "a", "(", "()", "(a", "(a))", "(a) (b)", "((a) (b))", "(a ((b)))", "(a b\\"]
)
def test_broken_brackets_give_the_place(text):
    with pytest.raises(ValueError, match=r"expected .* at character \d+"):
        Tree.from_bracketed(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("('a; b (c)':0.1,d);", Tree("", ["a; b (c)", "d"])),
        (
            "[&R] ((a:1e-3, b_c[x,y]) n:2 ,\n'it''s')r;\n",
            Tree("r", [Tree("n", ["a", "b_c"]), "it's"]),
        ),
        ("(,());", Tree("", ["", Tree("", [""])])),
        ("Homo sapiens", Tree("Homo sapiens")),
    ],
)
def test_newick(text, expected):
    assert Tree.from_newick(text) == expected


@pytest.mark.parametrize(
    "text", ["", "(a,b", "(a,b));", "a,b;", "(a)(b);", "('a);", "a;b;", "a:x;"]
)
def test_broken_newick_gives_the_place(text):
    with pytest.raises(ValueError, match=r"expected .* at character \d+"):
        Tree.from_newick(text)


@given(trees(most_leaves=12))
def test_canonical_forgets_order_and_nothing_else(tree):
    rng = random.Random(0)

    def shuffled(node):
        return Tree(node.label, map(shuffled, rng.sample(node.children, len(node.children))))

    def unordered(node):
        return node.label, sorted(map(unordered, node.children))

    assert shuffled(tree).canonical() == tree.canonical()
    assert unordered(tree.canonical()) == unordered(tree)


def test_graph_children_are_in_edge_order_and_keys_stand_in_for_labels():
    edges = [(1, 3), (1, 2), (3, 4)]
    assert str(Tree.from_networkx(nx.DiGraph(edges))) == "(1 (3 4) 2)"
    assert str(Tree.from_networkx(nx.Graph(edges), root=3)) == "(3 (1 2) 4)"
    graph = nx.DiGraph(edges)
    nx.set_node_attributes(graph, dict(enumerate("_abcd")), "tag")
    assert str(Tree.from_networkx(graph, label="tag")) == "(a (c d) b)"


def partly_labelled():
    graph = nx.DiGraph([(0, 1)])
    graph.nodes[0]["label"] = "a"
    return graph


@pytest.mark.parametrize(
    ("graph", "root", "cause"),
    [
        (nx.DiGraph([(0, 1), (1, 0)]), None, "cycle"),
        (nx.DiGraph([(0, 1), (1, 2), (2, 1)]), None, "cycle"),
        (nx.DiGraph([(0, 1), (2, 3), (3, 2)]), None, "cycle"),
        (nx.cycle_graph(3), 0, "cycle"),
        (nx.DiGraph([(0, 1), (0, 2), (1, 2)]), None, "second parent"),
        (nx.DiGraph([(0, 1), (2, 3)]), None, "several roots"),
        (nx.DiGraph([(0, 1)]), 1, "has a parent"),
        (nx.DiGraph([(0, 1)]), 7, "not a node"),
        (partly_labelled(), None, "partly labelled"),
        (nx.path_graph(3), None, "undirected"),
        (nx.Graph([(0, 1), (2, 3)]), 0, "not connected"),
        (nx.DiGraph(), None, "no nodes"),
    ],
)
def test_a_graph_that_is_no_tree_names_the_cause(graph, root, cause):
    with pytest.raises(ValueError, match=cause):
        Tree.from_networkx(graph, root)
