"""Every kind of item, through every route into scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import BaggingClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from structkern import (
    AllSubsequenceKernel,
    AllSubsetKernel,
    AllSubtreeKernel,
    GramTransformer,
    KernelSearchCV,
    KernelSVC,
    KernelSVR,
    NystroemFeatures,
    RBFKernel,
    Tree,
    as_items,
)
from tests.support import motif_strings

STRINGS, LABELS = motif_strings(60, classes=3)
y = np.array(LABELS)
TREES = [Tree("S", [Tree(s[at], [s[at + 1]]) for at in (0, 5, 7, 9)]) for s in STRINGS]
strings, trees = AllSubsequenceKernel(0.3, normalize=True), AllSubtreeKernel(0.4, normalize=True)
KINDS = {
    "strings": (strings, STRINGS),
    "tokens": (strings, [list(s) for s in STRINGS]),
    "tokens of equal length": (strings, [list(s[:16]) for s in STRINGS]),
    "trees": (trees, TREES),
    "graphs of equal size": (trees, [tree.to_networkx() for tree in TREES]),
    "sets": (AllSubsetKernel(1.3, normalize=True), [set(enumerate(s)) for s in STRINGS]),
}


@pytest.fixture(params=KINDS)
def kind(request):
    return KINDS[request.param]


@pytest.fixture(params=[list, as_items])
def wrap(request):
    return request.param


def test_as_items_keeps_the_items_themselves(kind):
    X = kind[1]
    assert as_items(X).shape == (60,)
    assert all(kept is item for kept, item in zip(as_items(iter(X)), X, strict=True))


def test_svc_with_a_kernel(kind, wrap):
    kernel, X = kind
    expected = SVC(kernel="precomputed").fit(kernel(X[:45]), y[:45])
    found = SVC(kernel=kernel).fit(wrap(X[:45]), y[:45]).decision_function(wrap(X[45:]))
    assert_allclose(found, expected.decision_function(kernel(X[45:], X[:45])))


@pytest.mark.parametrize(
    ("last", "method"),
    [
        (SVC(kernel="precomputed"), "decision_function"),
        (KernelRidge(kernel="precomputed"), "predict"),
        (KernelPCA(2, kernel="precomputed", eigen_solver="dense"), "transform"),
    ],
)
def test_pipelines(kind, last, method):
    kernel, X = kind
    pipeline = make_pipeline(GramTransformer(kernel), clone(last)).fit(X[:45], y[:45])
    expected = getattr(clone(last).fit(kernel(X[:45]), y[:45]), method)(kernel(X[45:], X[:45]))
    assert_allclose(getattr(pipeline, method)(X[45:]), expected)


def test_cross_val_score(kind, wrap):
    kernel, X = kind
    expected = cross_val_score(SVC(kernel="precomputed"), kernel(X), y, cv=3)
    assert expected.mean() > 0.8
    pipeline = make_pipeline(GramTransformer(kernel), SVC(kernel="precomputed"))
    for model in KernelSVC(kernel), SVC(kernel=kernel), pipeline:
        assert_allclose(cross_val_score(model, wrap(X), y, cv=3, error_score="raise"), expected)


@pytest.mark.parametrize("estimator", [KernelSVC, SVC])
def test_grid_search_in_two_processes(kind, estimator):
    kernel, X = kind
    name = "base" if isinstance(kernel, AllSubsetKernel) else "decay"
    values = [getattr(kernel, name), getattr(kernel, name) + 0.1]
    search = GridSearchCV(estimator(kernel=kernel), {f"kernel__{name}": values}, cv=3, n_jobs=2)
    grams = [clone(kernel).set_params(**{name: value})(X) for value in values]
    expected = [cross_val_score(SVC(kernel="precomputed"), gram, y, cv=3).mean() for gram in grams]
    assert_allclose(search.fit(X, y).cv_results_["mean_test_score"], expected)
    assert getattr(search.best_estimator_.kernel, name) in values


def test_calibrated_probabilities(kind, wrap):
    kernel, X = kind
    found = CalibratedClassifierCV(KernelSVC(kernel, tol=1e-9), cv=3).fit(wrap(X), y)
    pipeline = make_pipeline(GramTransformer(kernel), SVC(kernel="precomputed", tol=1e-9))
    expected = CalibratedClassifierCV(pipeline, cv=3).fit(wrap(X), y)
    assert_allclose(found.predict_proba(wrap(X)), expected.predict_proba(wrap(X)), atol=1e-4)
    assert found.score(wrap(X), y) > 0.9


def test_one_against_the_rest(kind, wrap):
    kernel, X = kind
    found = OneVsRestClassifier(KernelSVC(kernel, tol=1e-9)).fit(wrap(X), y)
    expected = OneVsRestClassifier(SVC(kernel="precomputed", tol=1e-9)).fit(kernel(X), y)
    assert_allclose(
        found.decision_function(wrap(X)), expected.decision_function(kernel(X)), atol=1e-5
    )
    assert_array_equal(found.predict(wrap(X)), expected.predict(kernel(X)))


def test_bagging_after_the_transformer(kind):
    kernel, X = kind
    pipeline = make_pipeline(GramTransformer(kernel), BaggingClassifier(random_state=0))
    assert pipeline.fit(X[:45], y[:45]).score(X[45:], y[45:]) > 0.6  # chance is 1 in 3


def test_the_transformer_calibrates_once_and_checks_at_fit():
    transformer = GramTransformer().fit(STRINGS[:20])
    assert_allclose(
        transformer.transform(STRINGS[20:]), transformer.kernel_(STRINGS[20:], STRINGS[:20])
    )
    assert len(transformer.get_feature_names_out()) == 20
    with pytest.raises(ValueError, match=r"X\[1\]"):
        GramTransformer(trees).fit(["(a)", "(a"])


exact = {"kernel": RBFKernel(2.0), "tol": 1e-12}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        *(kind(**options) for kind in (KernelSVC, KernelSVR) for options in ({}, exact)),
        *(kind("precomputed") for kind in (KernelSVC, KernelSVR, GramTransformer)),
        GramTransformer(),
        NystroemFeatures(),
        KernelSearchCV(Cs=[1, 10]),
        KernelSearchCV(KernelSVR(), kernels="precomputed", Cs=[1, 10]),
    ],
    ids=repr,
)
def test_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    failed = {
        result["check_name"]: result["exception"]
        for result in results
        if result["status"] == "failed"
    }
    if estimator.get_params().get("tol") != 1e-12:  # these need a fixed sigma and an exact solution
        failed = {name: error for name, error in failed.items() if "weight_equivalence" not in name}
    assert len(results) > 40
    assert failed == {}
