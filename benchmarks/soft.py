"""Soft matching. ``python -m benchmarks.soft`` gives its accuracy."""

import sys
from functools import cache, partial

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

from structkern import (
    AllSubsequenceKernel,
    KernelSVC,
    KernelSVR,
    LinearKernel,
    PartialTreeKernel,
    Similarity,
    Tree,
)

from . import baselines
from .harness import DATA, Row, race, table


@cache
def minilm():
    with np.load(DATA / "vectors" / "trec_minilm.npz") as file:
        return dict(zip(file["words"].tolist(), file["vectors"], strict=True)), file["sentences"]


def smoothed_kernel():
    return PartialTreeKernel(
        0.4, 0.6, root_decay=0.7, similarity=Similarity.from_vectors(minilm()[0])
    )


def blosum():
    items = [item.upper() for item in table("strings/scop1.1.train.tsv")[1][::2]]
    kernels = (AllSubsequenceKernel(similarity=own) for own in (Similarity.blosum62(), None))
    soft, exact = race(
        *(partial(k.log_gram, items, n_jobs=1, progress=False) for k in kernels), rounds=2
    )
    work = "All-subsequence with BLOSUM62, half of `scop1.1.train`"
    yield Row(work, f"{soft:.2f} s", f"without, {exact:.2f} s", exact / soft, 0.8, 1)


def smoothed_trees():
    texts, few = table("trees/trec_lct.train.tsv")[1], 1000
    call = partial(smoothed_kernel(), texts, n_jobs=1, progress=False)
    plain = baselines.smoothed(
        list(map(Tree.from_bracketed, texts[:few])), minilm()[0], 0.4, 0.6, 0.7
    )
    assert_allclose(np.tril(smoothed_kernel()(texts[:few])), plain(), rtol=1e-10, atol=1e-13)
    rate, theirs = np.divide([len(texts) ** 2 / 2e6, few**2 / 2e6], race(call, plain, rounds=2))
    rates = f"{rate:.2f} M pairs/s", f"a loop over node pairs, {theirs:.2f} M pairs/s"
    yield Row("Smoothed partial tree, `trec_lct`", *rates, rate / theirs, 3, 10)


def accuracies():
    (y, X), (truth, new) = (table(f"strings/gb1.{part}.tsv") for part in ("train", "test"))
    kernel = AllSubsequenceKernel("auto", similarity=Similarity.blosum62(), normalize=True)
    predicted = KernelSVR(kernel, C=10).fit(X, np.array(y, float)).predict(new)
    yield "`gb1`, Spearman", spearmanr(predicted, np.array(truth, float)).statistic, 0.915

    (y, X), (truth, new) = (table(f"trees/trec_lct.{part}.tsv") for part in ("train", "test"))
    kernel = smoothed_kernel().normalized()
    yield "`trec_lct`, accuracy", KernelSVC(kernel, C=10).fit(X, y).score(new, truth), 0.936
    records = list(zip(X + new, minilm()[1], strict=True))
    both = KernelSVC(kernel.on(0) + 0.5 * LinearKernel(normalize=True).rbf().on(1), C=3)
    yield (
        "with sentence vectors",
        both.fit(records[: len(X)], y).score(records[len(X) :], truth),
        0.955,
    )


if __name__ == "__main__":
    missed = False
    for name, score, floor in accuracies():
        print(f"| {name} | {score:.4f} | {floor} |", flush=True)
        missed |= score < floor
    sys.exit(1 if missed else 0)
