"""The solution has the properties that the dual promises."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from structkern import KernelSVC


def points(count=300, gap=0.0):
    X = np.random.default_rng(0).normal(size=(count, 3))
    y = np.where(np.arange(count) % 2, 1, -1)
    X[:, 0] = (abs(X[:, 0]) + gap if gap else X[:, 0] + 1) * y
    return X, y


@pytest.mark.parametrize(("C", "gap"), [(1, 0), (np.inf, 0.2)])
def test_fitted_attributes_follow_their_definitions(C, gap, simd):
    X, y = points(gap=gap)
    gram = X @ X.T
    # A loose tolerance, so that the mean differs from other choices of the bias.
    model = KernelSVC("precomputed", C=C, tol=0.1).fit(gram, y)
    signed = np.zeros(len(y))
    signed[model.support_] = model.dual_coef_[0]
    a, residuals = signed * y, y - gram @ signed
    assert abs(signed.sum()) < 1e-10
    assert (a[model.support_] > 0).all()
    assert (a <= C).all()
    assert_allclose(model.intercept_, residuals[(a > 0) & (a < C)].mean())
    assert_allclose(model.margin_, 2 / np.linalg.norm(signed @ X))
    assert_allclose(model.dual_objective_, a.sum() - signed @ gram @ signed / 2)
    can_rise, can_fall = np.where(y > 0, a < C, a > 0), np.where(y > 0, a > 0, a < C)
    violation = residuals[can_rise].max() - residuals[can_fall].min()
    assert_allclose(model.kkt_violation_, max(0, violation), atol=1e-10)
    assert violation <= 0.1


def test_a_hard_margin_by_hand():
    x = np.array([0.0, 1, 4, 6])
    model = KernelSVC("precomputed", C=np.inf).fit(np.outer(x, x), [0, 0, 1, 1])
    assert model.support_.tolist() == [1, 2]
    assert_allclose(model.margin_, 3)
    assert_allclose(model.decision_function(np.outer([1, 2.5, 4], x)), [-1, 0, 1], atol=1e-12)


def test_without_support_vectors_on_the_margin_the_bias_is_the_midpoint():
    x = np.array([1.0, 3])
    model = KernelSVC("precomputed", C=0.1).fit(np.outer(x, x), [0, 1])
    assert_allclose(model.intercept_, ((-1 - 0.2) + (1 - 0.6)) / 2)


def test_the_margin_is_infinite_where_w_is_0():
    assert KernelSVC("precomputed").fit(np.ones((4, 4)), [0, 1, 0, 1]).margin_ == [np.inf]
