import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import (
    KFold,
    ShuffleSplit,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.svm import SVC

from structkern import KernelSearchCV, KernelSVC, KernelSVR, SpectrumKernel, evaluate
from tests.support import lines, random_strings

X = random_strings(90, 20, 30)
NOISY = np.array([text.count("AC") for text in X]) + np.random.default_rng(0).normal(0, 0.7, 90)
KERNEL = SpectrumKernel(2, normalize=True)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


@pytest.mark.parametrize("y", [NOISY > 1.5, np.digitize(NOISY, [1, 2])])
@pytest.mark.parametrize(
    "model",
    [
        KernelSVC(KERNEL, C=3, tol=1e-8),
        KernelSearchCV(KernelSVC(tol=1e-8), kernels=[KERNEL, SpectrumKernel(3)], cv=3),
    ],
)
def test_it_is_scikit_learns_cross_validation(model, y):
    found = evaluate(model, X, y)
    decisions = cross_val_predict(model, X, y, cv=FOLDS, method="decision_function")
    assert_allclose(found.decisions, decisions, atol=1e-5)
    assert_array_equal(found.predictions, cross_val_predict(model, X, y, cv=FOLDS))
    assert_allclose(found.scores["accuracy"], cross_val_score(model, X, y, cv=FOLDS).mean())
    for number, (_, test) in enumerate(FOLDS.split(X, y)):
        assert_array_equal(np.flatnonzero(found.folds == number), test)
    assert json.loads(json.dumps(found.scores)) == found.scores


def test_regression_on_a_precomputed_matrix():
    model = KernelSVR("precomputed", tol=1e-8)
    found = evaluate(model, KERNEL(X), NOISY, cv=KFold(3))
    assert_allclose(found.predictions, cross_val_predict(model, KERNEL(X), NOISY, cv=3), atol=1e-5)
    assert_array_equal(found.decisions, found.predictions)
    assert_allclose(found.scores["r2"], cross_val_score(model, KERNEL(X), NOISY, cv=3).mean(), 1e-5)


def test_the_command_prints_the_same(run, file):
    y = np.where(NOISY > 1.5, "high", "low").tolist()
    printed = run("evaluate", file(lines(zip(y, X, strict=True))), "--json")[1]
    assert evaluate(KernelSearchCV(), X, y).scores == json.loads(printed)


def test_groups_stay_whole_and_the_seed_counts():
    groups, model = [f"g{at % 11}" for at in range(90)], KernelSVR(KERNEL)
    folds = evaluate(KernelSearchCV(model), X, NOISY, cv=3, groups=groups).folds
    assert len(set(zip(groups, folds, strict=True))) == 11
    assert set(folds) == {0, 1, 2}
    first, second = (evaluate(model, X, NOISY, random_state=seed).folds for seed in (0, 1))
    assert (first != second).any()


@pytest.mark.parametrize(
    ("model", "options", "error", "message"),
    [
        (SVC(), {}, TypeError, "cross_validate"),
        (KernelSVC(), {"cv": ShuffleSplit()}, ValueError, "each item exactly once"),
        (KernelSVC(), {"groups": [0, 1] * 45}, ValueError, "5 groups or more, and there are 2"),
        (KernelSVC(), {"groups": [0, 1]}, ValueError, "groups has 2 entries"),
    ],
)
def test_bad_input(model, options, error, message):
    with pytest.raises(error, match=message):
        evaluate(model, X, NOISY > 1.5, **options)
