"""Training: the whole public call, checks included, on one core."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from structkern import AllSubsequenceKernel, KernelSVC

from .harness import Row, race, table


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
