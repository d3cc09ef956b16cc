import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from structkern import AllSubsequenceKernel, AllSubsetKernel, AllSubtreeKernel, KernelSVC, Tree
from structkern.learn import _dual, _machine
from tests.support import motif_strings, random_sets, random_trees

STRINGS, LABELS = motif_strings(90)


def problem(count, classes=2):
    X, y = make_classification(
        count, 6, n_informative=4, n_classes=classes, flip_y=0.1, random_state=0
    )
    return rbf_kernel(X, gamma=0.1), y


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("weighted", [False, True])
def test_equals_scikit_learn(classes, C, weighted, simd):
    gram, y = problem(503, classes)
    gram = gram.astype(np.float32).astype(float)  # as LIBSVM's cache rounds it
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y)) if weighted else None
    options = {"C": C, "tol": 1e-9, "class_weight": {0: 2.0} if weighted else None}
    ours = KernelSVC("precomputed", **options).fit(gram, y, weights)
    theirs = SVC(kernel="precomputed", **options).fit(gram, y, weights)
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-5 * C)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6)
    assert_allclose(ours.decision_function(gram), theirs.decision_function(gram), atol=1e-6)
    assert_array_equal(ours.predict(gram), theirs.predict(gram))
    for name in "n_iter_", "margin_", "dual_objective_", "kkt_violation_":
        assert getattr(ours, name).shape == theirs.intercept_.shape


def test_balanced_class_weights_equal_scikit_learn():
    gram, y = problem(120, 3)
    ours = KernelSVC("precomputed", class_weight="balanced", tol=1e-8).fit(gram, y > 0)
    theirs = SVC(kernel="precomputed", class_weight="balanced", tol=1e-8).fit(gram, y > 0)
    assert_allclose(ours.decision_function(gram), theirs.decision_function(gram), atol=1e-5)


def test_a_row_cache_of_two_rows_changes_nothing(monkeypatch):
    gram, y = problem(600, 3)
    expected = KernelSVC("precomputed", C=100).fit(gram, y).dual_coef_
    monkeypatch.setattr(_dual, "_CACHE_BYTES", 0)
    assert_array_equal(KernelSVC("precomputed", C=100).fit(gram, y).dual_coef_, expected)


def test_a_weight_of_0_leaves_the_item_out():
    gram, y = problem(90, 3)
    kept = (np.arange(90) % 4 > 0) & (y != 1)
    weighted = KernelSVC("precomputed", tol=1e-12).fit(gram, y, kept)
    without = KernelSVC("precomputed", tol=1e-12).fit(gram[kept][:, kept], y[kept])
    assert_array_equal(weighted.classes_, [0, 2])
    assert_allclose(weighted.decision_function(gram), without.decision_function(gram[:, kept]))


def test_a_decision_of_0_is_the_positive_class():
    model = KernelSVC("precomputed").fit([[1, -1], [-1, 1]], ["no", "yes"])
    assert model.decision_function([[0, 0]]) == [0]
    assert model.predict([[0, 0]]) == ["yes"]


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (STRINGS, AllSubsequenceKernel),
        ([list(text) for text in STRINGS], AllSubsequenceKernel),
        ([text.encode() for text in STRINGS], AllSubsequenceKernel),
        ([[ord(letter) for letter in text] for text in STRINGS], AllSubsequenceKernel),
        ([f"({text})" for text in STRINGS[1:]] + ["(a"], AllSubsequenceKernel),
        (random_trees(90), AllSubtreeKernel),
        (list(map(str, random_trees(90))), AllSubtreeKernel),
        ([tree.to_networkx() for tree in random_trees(90)], AllSubtreeKernel),
        (random_sets(90), AllSubsetKernel),
    ],
)
def test_auto_picks_by_the_items(X, expected):
    model = KernelSVC().fit(iter(X), LABELS)
    assert type(model.kernel_) is expected
    assert model.kernel_.normalize
    assert "auto" not in model.kernel_.get_params().values()
    assert model.kernel == "auto"
    assert all(x is X[at] for x, at in zip(model.support_vectors_, model.support_, strict=True))
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_kernel_function_and_matrix_give_one_model():
    kernel = AllSubsequenceKernel(0.2, normalize=True)
    train, y, test = STRINGS[:60], LABELS[:60], STRINGS[60:]
    expected = KernelSVC(kernel).fit(train, y).decision_function(test)
    assert np.mean((expected > 0) == LABELS[60:]) > 0.9
    by_function = KernelSVC(lambda X, Y: kernel(X, Y)).fit(train, y)
    assert_allclose(by_function.decision_function(test), expected)
    by_matrix = KernelSVC("precomputed").fit(np.asfortranarray(kernel(train)), y)
    assert_allclose(by_matrix.decision_function(kernel(test, train)), expected)
    assert_allclose(
        cross_val_score(by_matrix, kernel(train), y), cross_val_score(KernelSVC(kernel), train, y)
    )


def test_prediction_meets_support_vectors_only():
    asked = []

    def kernel(X, Y):
        asked.append((len(X), len(Y)))
        return AllSubsequenceKernel(0.2, normalize=True)(X, Y)

    model = KernelSVC(kernel, C=10).fit(STRINGS, LABELS)
    model.predict(STRINGS[:3])
    assert asked == [(90, 90), (3, len(model.support_))]
    assert len(model.support_) < 60


def test_prediction_in_chunks_keeps_order_and_positions(monkeypatch):
    model = KernelSVC().fit(pd.Series(STRINGS, index=range(90, 0, -1)), pd.Series(LABELS))
    expected = model.decision_function(STRINGS)
    monkeypatch.setattr(_machine, "_VALUES_PER_CHUNK", 7 * len(model.support_))
    assert_allclose(model.decision_function(STRINGS), expected)
    assert model.predict([]).shape == (0,)
    with pytest.raises(TypeError, match=r"X\[90\]"):
        model.predict([*STRINGS, None])


def test_items_without_features_still_train():
    X = [Tree("a"), Tree("b"), *(f"(s (n {word}))" for word in "xxyy")]
    model = KernelSVC(C=10).fit(X, [0, 1, 0, 0, 1, 1])
    assert model.predict(X[2:]).tolist() == [0, 0, 1, 1]
    assert KernelSVC().fit(["", *STRINGS], [0, *LABELS]).predict([""]).shape == (1,)


def test_unfitted_and_failed_models_do_not_predict():
    with pytest.raises(NotFittedError):
        KernelSVC().predict(STRINGS)
    model = KernelSVC().fit(STRINGS, LABELS)
    with pytest.raises(TypeError):
        model.fit(["a", None], ["x", "y"])
    with pytest.raises(NotFittedError):
        model.predict(STRINGS)
