"""Gram matrices: the whole public call, in float64, on one core."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose

from structkern import AllSubsequenceKernel, AllSubsetKernel, AllSubtreeKernel, Tree

from . import baselines
from .harness import Row, genome, race, table


def ep300():
    return [item.upper() for item in table("strings/EP300.train.tsv")[1]]


def cells(strings):
    lengths = np.array([len(string) for string in strings], float)
    return (lengths.sum() ** 2 + (lengths**2).sum()) / 2


def against_scalar_dp(work, call, cell_count, floor, aim, rounds):
    sample = ep300()[:400]
    baseline = baselines.scalar_dp(sample, 1.0)
    assert_allclose(np.tril(AllSubsequenceKernel()(sample)), baseline(), rtol=1e-12)
    ours, theirs = race(call, baseline, rounds=rounds)
    rate, their_rate = cell_count / ours / 1e9, cells(sample) / theirs / 1e9
    against = f"scalar DP, {their_rate:.2f} G cells/s"
    return Row(work, f"{rate:.1f} G cells/s", against, rate / their_rate, floor, aim)


def strings():
    kernel = AllSubsequenceKernel()
    call = partial(kernel, ep300(), n_jobs=1, progress=False)
    yield against_scalar_dp("All-subsequence, `EP300`", call, cells(ep300()), 10, 20, rounds=5)
    for name in "sms", "scop1.1.train", "16s_phylum":
        items = table(f"strings/{name}.tsv")[1]
        call = partial(kernel.log_gram, items, n_jobs=1, progress=False)
        yield against_scalar_dp(f"`log_gram`, `{name}`", call, cells(items), 6, 12, rounds=2)


def limit():
    call = partial(AllSubsequenceKernel(), ep300(), n_jobs=1, progress=False)
    ours, bare = race(call, baselines.bare_cells)
    rate, most = cells(ep300()) / ours / 1e9, baselines.bare_cells() / bare / 1e9
    against = f"the arithmetic limit, {most:.1f} G cells/s"
    yield Row("All-subsequence, `EP300`", f"{rate:.1f} G cells/s", against, rate / most, 0.4, 0.8)


def genomes():
    human, orangutan = genome("mito_human"), genome("mito_orangutan")
    call = partial(AllSubsequenceKernel().log_gram, [human], [orangutan], n_jobs=1)
    work = "`log_gram`, one pair of mitochondrial genomes"
    yield against_scalar_dp(work, call, len(human) * len(orangutan), 2, 8, rounds=5)


def trees():
    texts = table("trees/trec.train.tsv")[1]
    call = partial(AllSubtreeKernel(0.4), texts, n_jobs=1)
    baseline = baselines.merge([Tree.from_bracketed(text) for text in texts], 0.4)
    assert_allclose(np.tril(call()), baseline(), rtol=1e-12)
    ours, theirs = race(call, baseline, rounds=3)
    pairs = len(texts) * (len(texts) + 1) / 2e6
    rates = f"{pairs / ours:.0f} M pairs/s", f"merge, {pairs / theirs:.1f} M pairs/s"
    yield Row("All-subtree, `trec`, from text", *rates, theirs / ours, 7, 15)


def sets():
    for name in "mushroom", "r8.train":
        items = [set(item.split()) for item in table(f"sets/{name}.tsv")[1]]
        call = partial(AllSubsetKernel(), items, n_jobs=1)
        rivals = [
            baselines.numpy_subsets(items, 2.0, dense_share, symmetric)
            for dense_share in ((0,) if name == "mushroom" else (0.01, 0.02, 0.04, 0.08))
            for symmetric in (False, True)
        ]
        assert all(np.array_equal(call(), rival()) for rival in rivals)
        ours, *theirs = race(call, *rivals)
        times = f"{ours:.3f} s", f"NumPy and SciPy, {min(theirs):.3f} s"
        yield Row(f"All-subset, `{name}`", *times, min(theirs) / ours, 2, 4)


def threads():
    call = partial(AllSubsequenceKernel(), ep300(), progress=False)
    two, one = race(partial(call, n_jobs=2), partial(call, n_jobs=1), rounds=7)
    yield Row("Two threads, `EP300`", f"{two:.2f} s", f"one, {one:.2f} s", one / two, 1.8)
