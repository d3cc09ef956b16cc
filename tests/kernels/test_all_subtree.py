import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from structkern import AllSubtreeKernel, Tree
from structkern.testing import check_kernel
from tests import references
from tests.support import chain, full_binary, random_trees, table, trees

pytestmark = pytest.mark.usefixtures("simd")

T = "(VP (V brought) (NP (D a) (N cat)))"


@given(
    st.lists(trees(), min_size=1, max_size=6),
    st.sampled_from([1, 0.4, 2.5]),
    st.booleans(),
    st.booleans(),
)
def test_against_enumeration(forest, decay, labels, leaves):
    kernel = AllSubtreeKernel(decay, labels, leaves)
    expected = references.gram(
        references.all_subtree, forest, decay=decay, labels=labels, leaves=leaves
    )
    assert_allclose(kernel(forest), expected, rtol=1e-13)
    x, z = forest[0], forest[-1]
    assert kernel.count(x, z) == references.all_subtree(x, z, 1, labels, leaves)


@pytest.mark.parametrize("labels", ["a", "ab"])
def test_against_the_textbook_recurrence(labels):
    forest = random_trees(14, depth=5, labels=labels)
    expected = references.gram(references.textbook_all_subtree, forest, decay=0.5)
    assert_allclose(AllSubtreeKernel(0.5)(forest), expected, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize(
    ("x", "z", "plain", "decayed", "shapes", "with_leaves"),
    [
        (T, T, 17, 2.98304, 27, 20),
        (T, T.replace("cat", "dog"), 10, 2.2336, 27, 12),
        ("(NP (D a) (J big) (N cat))", "(NP (D a) (N cat))", 2, 0.8, 6, 4),
        ("(a (b) (c (d)))", "(a (b) (c (d (e))))", 3, 0.96, 4, 4),
        ("(r a b c d e f g)", "(r a b c d e f g)", 1, 0.4, 1, 8),
    ],
)
def test_known_values(x, z, plain, decayed, shapes, with_leaves):
    assert AllSubtreeKernel().pair(x, z) == plain
    assert AllSubtreeKernel(0.4).pair(x, z) == pytest.approx(decayed, rel=1e-14)
    assert AllSubtreeKernel(labels=False).pair(x, z) == shapes
    assert AllSubtreeKernel(leaves=True).pair(x, z) == with_leaves


def test_lone_leaves_score_0():
    assert_array_equal(AllSubtreeKernel(normalize=True)(["(a)", "(a)"]), [[0, 0], [0, 0]])
    assert AllSubtreeKernel().log_gram(["(a)"])[0, 0] == -math.inf


def test_counts_past_float64():
    forest = [full_binary(12), full_binary(3), Tree("x", [full_binary(11), full_binary(9)]), T]
    kernel = AllSubtreeKernel()
    exact = references.textbook_all_subtree(forest[0], forest[2])
    assert kernel.count(forest[0], forest[2]) == exact > 10**400
    counts = [[kernel.count(x, z) for z in forest] for x in forest]
    logs = [[math.log(count) if count else -math.inf for count in row] for row in counts]
    assert_allclose(kernel.log_gram(forest), logs, rtol=1e-13)
    normalised = AllSubtreeKernel(normalize=True)(forest)
    assert_allclose(normalised[0, 2], math.exp(logs[0][2] - (logs[0][0] + logs[2][2]) / 2), 1e-11)


@pytest.mark.parametrize("decay", [1e-320, 1e-200, 1e200])
def test_extreme_decays(decay):
    # Two chains of two inner nodes share 4 fragments of one, and 1 of two.
    expected = math.log(decay) + math.log(4 + decay)
    assert_allclose(AllSubtreeKernel(decay).log_gram([chain(2)]), expected, rtol=1e-13)
    assert AllSubtreeKernel(decay, normalize=True).pair(chain(2), chain(2)) == 1


def test_deep_chains():
    n = 3000
    assert AllSubtreeKernel().pair(chain(n), chain(n)) == n * (n + 1) * (2 * n + 1) // 6


def test_real_trees(data):
    for name in "trec.test", "trec_grct.test", "sentiment.test":
        forest = [
            Tree.from_bracketed(text) for text in table(data / "trees" / f"{name}.tsv")[0][:9]
        ]
        expected = references.gram(references.textbook_all_subtree, forest, decay=0.4)
        assert_allclose(AllSubtreeKernel(0.4)(forest), expected, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize(("decay", "leaves"), [(0.4, False), (1.5, True), (1e-200, False)])
def test_layers_agree_with_single_pairs(decay, leaves, simd):
    """Many columns with few productions make layers, and a lone pair never does."""
    X, kernel = random_trees(400, 4, "aaab"), AllSubtreeKernel(decay, leaves=leaves)
    expected = [[kernel.log_gram([x], [z])[0, 0] for z in X[::9]] for x in X[:8]]
    assert_allclose(kernel.log_gram(X[:8], X)[:, ::9], expected, rtol=1e-12)
    if decay > 0.1:
        check_kernel(kernel, X)
