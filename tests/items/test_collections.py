"""The containers and the items that kernels take, and those that they refuse."""

import networkx as nx
import nltk
import numpy as np
import pandas as pd
import pytest
from Bio.Seq import Seq
from numpy.testing import assert_array_equal
from scipy import sparse

from structkern import AllSubsequenceKernel, AllSubsetKernel, AllSubtreeKernel, Tree
from tests.support import full_binary

strings, trees, sets = AllSubsequenceKernel(), AllSubtreeKernel(), AllSubsetKernel()


@pytest.mark.parametrize(
    "container",
    [tuple, iter, np.array, lambda X: pd.Series(X, index=[1, 0]), lambda X: (x for x in X)],
)
def test_any_iterable_by_position(container):
    assert_array_equal(strings(container(["cat", "ca"])), [[8, 4], [4, 4]])


@pytest.mark.parametrize("form", [str.encode, list, tuple, Seq, lambda s: np.array(list(s))])
def test_forms_of_a_string(form):
    assert strings.pair(form("gatta"), form("cata")) == strings.pair(form("gatta"), "cata") == 14


def test_rows_of_a_table_are_token_lists():
    rows = [["to", "be"], ["be", "to"]]
    for X in np.array(rows), pd.DataFrame(rows):
        assert_array_equal(strings(X), strings(rows))
    with pytest.raises(TypeError, match="pass the column"):
        strings(pd.DataFrame({"text": ["cat", "car"]}))


def test_forms_of_a_tree():
    text = "(NP (D a) (N cat))"
    tree = Tree.from_bracketed(text)
    forms = [text, tree, tree.to_networkx(), *map(nltk.Tree.fromstring, [text, f"({text})"])]
    assert_array_equal(trees(forms), np.full((5, 5), 6))


def test_graphs_of_equal_size_stay_graphs():
    graphs = [nx.DiGraph([("a", "b"), ("b", "c")]), nx.DiGraph([("a", "b"), ("a", "c")])]
    assert_array_equal(trees(graphs), [[3, 0], [0, 1]])


def test_forms_of_a_set():
    forms = [
        {0, 2},
        frozenset({0, 2}),
        [2, 0, 2],
        range(0, 3, 2),
        {0: "a", 2: "b"},
        np.array([0, 2]),
    ]
    assert_array_equal(sets(forms), np.full((6, 6), 4))


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        lambda X: np.array(X, bool),
        sparse.coo_array,
        sparse.csc_matrix,
        pd.DataFrame,
        lambda X: X.astype(object),
        lambda X: pd.DataFrame(X).astype("category"),
    ],
)
def test_indicator_matrices(form):
    matrix = form(np.array([[0, 1, 1], [0, 0, 0], [1, 1, 0]]))
    assert_array_equal(sets(matrix), [[4, 1, 2], [1, 1, 1], [2, 1, 4]])
    assert_array_equal(sets([{2}], matrix), [[2, 1, 1]])


def test_indicator_rows_outside_a_matrix_warn():
    with pytest.warns(UserWarning, match="2-D array"):
        assert sets.pair([1, 1, 0, 0], [0, 0, 1, 1]) == 4


def test_a_stored_zero_is_no_element_and_the_matrix_is_untouched():
    matrix = sparse.csr_array(([0.0, 1.0], [0, 1], [0, 2]))
    assert sets(matrix)[0, 0] == 2
    assert matrix.nnz == 2


@pytest.mark.parametrize("value", [2, 0.5, -1, np.nan])
def test_an_indicator_matrix_holds_only_0_and_1(value):
    with pytest.raises(ValueError, match=r"X\[1\].*only 0 and 1.*column 0"):
        sets(np.array([[0, 1], [value, 0]]))


def test_indicator_matrices_must_agree_in_width():
    with pytest.raises(ValueError, match="width"):
        sets(np.eye(2), np.eye(3))


@pytest.mark.parametrize(
    "X", ["cat", b"cat", Seq("ACG"), Tree("a"), nltk.Tree("a", ["b"]), nx.DiGraph()]
)
def test_one_bare_item_points_to_pair(X):
    with pytest.raises(TypeError, match="pair"):
        strings(X)


@pytest.mark.parametrize("wrong", [None, float("nan"), 3, pd.NA])
@pytest.mark.parametrize(("kernel", "item"), [(strings, "a"), (trees, "(a)"), (sets, {1})])
def test_a_wrong_item_is_named_with_what_was_expected(kernel, item, wrong):
    with pytest.raises(TypeError, match=r"Y\[1\]: expected a"):
        kernel([item], [item, wrong])
    with pytest.raises(TypeError, match="z: expected a"):
        kernel.pair(item, wrong)


@pytest.mark.parametrize(
    ("kernel", "item", "error", "message"),
    [
        (strings, [["a"]], TypeError, "unhashable"),
        (strings, ["a", float("nan")], ValueError, "NaN"),
        (strings, {"a"}, TypeError, "tokens"),
        (strings, nltk.Tree("a", ["b"]), TypeError, "tokens"),
        (trees, "(a (b)", ValueError, "character 7"),
        (trees, nx.path_graph(2), ValueError, "undirected"),
        (sets, "a b", TypeError, r"set\(text\).*text\.split\(\)"),
    ],
)
def test_a_broken_item_is_named(kernel, item, error, message):
    with pytest.raises(error, match=rf"X\[0\]: .*{message}"):
        kernel([item])


def test_limits():
    assert strings.pair("a" * 10_000_000, "a") == 10_000_001
    with pytest.raises(ValueError, match=r"X\[0\].*10,000,000 symbols"):
        strings(["a" * 10_000_001])
    with pytest.raises(ValueError, match="10,000,000 elements"):
        sets([range(10**12)])
    assert trees.pair("(r" + " a" * 999_999 + ")", "(r a)") == 0
    for tree in "(r" + " a" * 1_000_000 + ")", full_binary(200):
        with pytest.raises(ValueError, match="1,000,000 nodes"):
            trees([tree])
