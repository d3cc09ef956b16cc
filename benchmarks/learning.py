"""Training: the whole public call, checks included, on one core."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC, SVR

from structkern import AllSubsequenceKernel, AllSubtreeKernel, KernelSearchCV, KernelSVC, KernelSVR

from .harness import Row, one_core, race, table


def solver():
    labels, items = table("strings/EP300.train.tsv", "strings/EP300.test.tsv")
    items = [item.upper() for item in items]
    gram = AllSubsequenceKernel("auto", normalize=True).calibrate(items)(items, progress=False)
    for C in 1, 10, 100:
        model, peer = KernelSVC("precomputed", C=C, n_jobs=1), SVC(kernel="precomputed", C=C)
        ours, theirs = race(partial(model.fit, gram, labels), partial(peer.fit, gram, labels))
        assert_allclose(objective(model, gram), objective(peer, gram), rtol=1e-6)
        work = f"`fit`, precomputed 4,000 × 4,000, C = {C}"
        yield Row(work, f"{ours:.3f} s", f"`SVC`, {theirs:.3f} s", theirs / ours, 2.5, 6)


def objective(model, gram):
    coefficients = model.dual_coef_[0]
    kept = gram[np.ix_(model.support_, model.support_)]
    return abs(coefficients).sum() - coefficients @ kept @ coefficients / 2


def search():
    labels, items = table("strings/splice.tsv")
    kernel = AllSubsequenceKernel("auto", normalize=True).calibrate(items)
    Cs, folds = [0.1, 1, 10, 100], StratifiedKFold(5, shuffle=True, random_state=0)
    model = KernelSearchCV(KernelSVC(progress=False), kernels=[kernel], Cs=Cs, cv=folds)
    peer = GridSearchCV(SVC(kernel=kernel), {"C": Cs}, cv=folds)
    with one_core():
        ours, theirs = race(*(partial(each.fit, items, labels) for each in (model, peer)), rounds=2)
    assert_allclose(*(each.cv_results_["mean_test_score"] for each in (model, peer)), atol=2e-3)
    against = f"`GridSearchCV(SVC(kernel=k))`, {theirs:.1f} s"
    yield Row("4 values of C × 5 folds, `splice`", f"{ours:.2f} s", against, theirs / ours, 12)


def regression():
    labels, items = table("strings/gb1.train.tsv")
    gram = AllSubsequenceKernel("auto", normalize=True).calibrate(items)(items, progress=False)
    targets = np.array(labels, float)
    for C in 1, 10:
        model, peer = KernelSVR("precomputed", C=C, n_jobs=1), SVR(kernel="precomputed", C=C)
        ours, theirs = race(*(partial(each.fit, gram, targets) for each in (model, peer)), rounds=3)
        assert_allclose(model.predict(gram), peer.predict(gram), atol=0.01)
        work = f"`KernelSVR`, precomputed `gb1`, C = {C}"
        yield Row(work, f"{ours:.2f} s", f"`SVR`, {theirs:.2f} s", theirs / ours, 2.5)


def many_classes():
    labels, items = table("trees/trec_fine.train.tsv")
    gram = AllSubtreeKernel(0.4, normalize=True)(items)
    for C in 1, 10:
        model, peer = KernelSVC("precomputed", C=C, n_jobs=1), SVC(kernel="precomputed", C=C)
        ours, theirs = race(*(partial(each.fit, gram, labels) for each in (model, peer)))
        assert np.mean(model.predict(gram) == peer.predict(gram)) > 0.998
        work = f"50 classes, precomputed `trec_fine`, C = {C}"
        yield Row(work, f"{ours:.2f} s", f"`SVC`, {theirs:.2f} s", theirs / ours, 2)
