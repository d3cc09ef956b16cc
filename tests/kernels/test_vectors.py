import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from structkern import KernelOverflowError, LinearKernel, PolynomialKernel, RBFKernel

rng = np.random.default_rng(0)
X, Y = (rng.normal(size=(count, 6)) * (rng.random((count, 6)) < 0.6) for count in (40, 25))
FORMS = [np.array, np.asfortranarray, np.ndarray.tolist, pd.DataFrame, sparse.csc_matrix]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        (LinearKernel(), lambda x, z: sum(x * z)),
        (PolynomialKernel(5, 0.3), lambda x, z: (0.3 + sum(x * z)) ** 5),
        (RBFKernel(1.7), lambda x, z: math.exp(-sum((x - z) ** 2) / (2 * 1.7**2))),
        (RBFKernel.from_gamma(0.3), lambda x, z: math.exp(-0.3 * sum((x - z) ** 2))),
    ],
)
def test_against_the_formula(kernel, formula, form):
    expected = [[formula(x, z) for z in Y] for x in X]
    assert_allclose(kernel(form(X), form(Y)), expected, rtol=1e-11, atol=1e-15)
    assert_allclose(kernel(form(X), Y), expected, rtol=1e-11, atol=1e-15)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_rbf_on_clusters_far_from_the_origin_and_from_each_other(form):
    points = np.concatenate([X + 1e9, Y - 3e11, X[:5] + 1e9, Y])
    expected = -cdist(points, points, "sqeuclidean") / 2
    assert_allclose(RBFKernel().log_gram(form(points)), expected, rtol=1e-11, atol=1e-12)
    assert_allclose(RBFKernel()(form(points)), np.exp(expected), rtol=1e-11)


def test_rbf_of_equal_points_is_exactly_1():
    assert_array_equal(RBFKernel(3)(X, X.copy()).diagonal(), 1)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("scale", [1e250, 1e-250])
def test_vectors_whose_products_leave_float64(form, scale):
    positive = abs(X) + 1
    expected = np.log(positive @ positive.T) + 2 * math.log(scale)
    assert_allclose(LinearKernel().log_gram(form(positive * scale)), expected, rtol=1e-13)
    cosine = LinearKernel(normalize=True)
    assert_allclose(cosine(form(X * scale)), cosine(X), atol=1e-14)
    assert_allclose(RBFKernel(scale)(form(X * scale)), RBFKernel()(X), rtol=1e-12)


def test_a_high_degree_overflows_only_unnormalised():
    with pytest.raises(KernelOverflowError):
        PolynomialKernel(1001)(X)
    expected = PolynomialKernel(1, normalize=True)(X) ** 1001
    assert_allclose(PolynomialKernel(1001, normalize=True)(X), expected, rtol=1e-10, atol=1e-300)


def test_logarithms_that_do_not_exist():
    with pytest.raises(ValueError, match=r"X\[1\] and X\[0\] is negative"):
        LinearKernel().log_gram([[1], [-1]])
    assert RBFKernel().pair([0], [1e200]) == 0
    with pytest.raises(KernelOverflowError, match="logarithm"):
        RBFKernel().log_gram([[0], [1e200]])


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([[1, 2], [3]], r"X\[1\].*length 2"),
        ([[1, 2], [3, np.nan]], r"X\[1\].*NaN"),
        (sparse.csr_array([[1, 2], [0, np.inf]]), r"X\[1\].*infinity"),
        ([[1, 2], ["3", "4"]], r"X\[1\]: expected a vector"),
        ([[1, 2], None], r"X\[1\]: expected a vector"),
        ([1, 2], r"X\[0\]: expected a vector"),
        (np.array([[1j, 2]]), "complex"),
        (np.ones((2, 3)), "differ in length"),
    ],
)
def test_wrong_vectors(items, message):
    with pytest.raises(ValueError, match=message):
        LinearKernel()(items, [[1, 2]])
