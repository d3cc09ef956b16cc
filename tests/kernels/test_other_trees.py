"""The complete subtree and partial tree kernels."""

import math
import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from structkern import CompleteSubtreeKernel, PartialTreeKernel, Tree, check_mercer
from tests import references
from tests.support import chain, full_binary, random_trees, table, trees

pytestmark = pytest.mark.usefixtures("simd")

T = "(VP (V brought) (NP (D a) (N cat)))"
forests = st.lists(trees(most_leaves=8), min_size=1, max_size=6)
decays = st.sampled_from([1, 0.4, 2.5])


@given(forests, decays)
def test_complete_against_enumeration(forest, decay):
    expected = references.gram(references.complete_subtree, forest, decay=decay)
    assert_allclose(CompleteSubtreeKernel(decay)(forest), expected, rtol=1e-13)


@given(forests, decays, decays)
def test_partial_against_enumeration(forest, decay, depth_decay):
    expected = references.gram(
        references.partial_tree, forest, decay=decay, depth_decay=depth_decay
    )
    assert_allclose(PartialTreeKernel(decay, depth_decay)(forest), expected, rtol=1e-13)


def test_partial_on_deeper_and_wider_trees():
    forest = [*random_trees(8, 5, "abc"), Tree("a", list("abcabca")), Tree("a", list("bacca"))]
    expected = references.gram(
        references.partial_tree, forest[:3] + forest[-2:], forest, decay=0.6, depth_decay=0.9
    )
    assert_allclose(PartialTreeKernel(0.6, 0.9)(forest[:3] + forest[-2:], forest), expected, 1e-12)


@pytest.mark.parametrize(
    ("x", "z", "complete", "partial"),
    [
        (T, T, (5, 1.27424), (48, 0.76006563250176)),
        (T, T.replace("cat", "dog"), (2, 0.8), (34, 0.6544452419584)),
        ("(NP (D a) (J big) (N cat))", "(NP (D a) (N cat))", (2, 0.8), (15, 0.4441645056)),
        ("(a (b) (c (d)))", "(a (b) (c (d (e))))", (0, 0), (10, 0.34533376)),
        ("(r a b c d e f g)", "(r a b c d e f g)", (1, 0.4), (135, 0.70325865919822)),
    ],
)
def test_known_values(x, z, complete, partial):
    assert_allclose([CompleteSubtreeKernel(d).pair(x, z) for d in (1, 0.4)], complete, 1e-13)
    assert_allclose([PartialTreeKernel(d, d).pair(x, z) for d in (1, 0.4)], partial, 1e-13)


def test_partial_past_float64():
    wide = Tree("r", ["a"] * 600)
    expected = math.log(math.comb(1200, 600) + 600**2)
    assert_allclose(PartialTreeKernel(1, 1).log_gram([wide]), expected, rtol=1e-13)
    for decay in Fraction(1, 10**200), Fraction(10**100):
        exact = references.partial_tree(full_binary(3), full_binary(2), decay, Fraction(1, 2))
        found = PartialTreeKernel(float(decay), 0.5).log_gram([full_binary(3)], [full_binary(2)])
        assert_allclose(found, math.log(exact.numerator) - math.log(exact.denominator), rtol=1e-13)


@pytest.mark.parametrize("decay", [0.9, 1, 30.0, 1e-200])
def test_broad_nodes_give_what_packed_ones_do(decay, monkeypatch):
    rng, kernel = random.Random(0), PartialTreeKernel(decay, 0.7)
    children = [Tree(f"c{at % 250}", [rng.choice("xy")]) for at in range(400)]
    forest = [Tree(rng.choice("rrs"), rng.sample(children, n)) for n in (300, 3, 400, 200, 70, 350)]
    forest.append(Tree("r", forest[:3]))
    broad = kernel.log_gram(forest)
    monkeypatch.setattr("structkern.kernels.trees._partial_index._BROAD", 10**6)
    assert_allclose(broad, kernel.log_gram(forest), rtol=1e-12)


def test_a_root_with_200000_different_children():
    broad = Tree("r", map(str, range(200_000)))
    assert_allclose(PartialTreeKernel(1, 1).log_gram([broad]), 200_000 * math.log(2), rtol=1e-13)


def test_complete_past_float64():
    assert_allclose(CompleteSubtreeKernel(2).log_gram([chain(5000)]), 5001 * math.log(2), 1e-13)
    found = CompleteSubtreeKernel(1e-320).log_gram([chain(1), chain(9, "b")])
    assert_allclose(found[0], [math.log(1e-320), -math.inf])
    assert_allclose(CompleteSubtreeKernel(2, normalize=True).pair(chain(5000), chain(4998)), 0.5)


def test_a_tree_100000_levels_deep():
    deep = chain(100_000)
    assert CompleteSubtreeKernel().pair(deep, deep) == 100_000
    for pair in (deep, "(a a)"), ("(a a)", deep):
        assert PartialTreeKernel(1, 1).pair(*pair) == 3 * 100_000 + 2


@pytest.mark.parametrize("kernel", [CompleteSubtreeKernel(0.4), PartialTreeKernel()])
def test_real_trees_give_a_valid_matrix(data, kernel):
    assert check_mercer(kernel, table(data / "trees/trec_grct.test.tsv")[0]).is_valid
