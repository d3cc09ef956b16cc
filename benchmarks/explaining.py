"""Explaining one item, beside predicting it. The floor of 0.1 is ten times the time."""

import warnings
from functools import partial

from structkern import (
    AllSubsequenceKernel,
    AllSubsetKernel,
    AllSubtreeKernel,
    GappedKmerKernel,
    GapWeightedKernel,
    KernelSVC,
    MismatchKernel,
    PartialTreeKernel,
    SpectrumKernel,
    WeightedDegreeKernel,
    explain,
)

from .harness import Row, race, table

CASES = [
    ("all-subsequence", AllSubsequenceKernel("auto"), "strings/EP300.train.tsv", str.upper, 1),
    ("all-subsequence", AllSubsequenceKernel("auto"), "strings/16s_phylum.tsv", str.upper, 6),
    ("all-subtree", AllSubtreeKernel(0.4), "trees/trec.train.tsv", str, 1),
    ("partial tree", PartialTreeKernel(), "trees/trec.train.tsv", str, 1),
    ("all-subset", AllSubsetKernel("auto"), "sets/r8.train.tsv", str.split, 1),
    ("gap-weighted 5", GapWeightedKernel(5), "strings/EP300.train.tsv", str.upper, 1),
    ("gap-weighted 5", GapWeightedKernel(5), "strings/sms.tsv", str, 3),
    ("gapped k-mer (10,6)", GappedKmerKernel(), "strings/EP300.train.tsv", str.upper, 1),
    ("gapped k-mer (10,6)", GappedKmerKernel(), "strings/16s_phylum.tsv", str.upper, 1),
    ("mismatch (5,1)", MismatchKernel(), "strings/EP300.train.tsv", str.upper, 1),
    ("weighted degree 6", WeightedDegreeKernel(), "strings/splice.tsv", str, 1),
    ("spectrum 6", SpectrumKernel(6), "strings/EP300.train.tsv", str.upper, 1),
]


def explanations():
    warnings.filterwarnings("ignore", ".*long runs of N")
    for name, kernel, file, convert, step in CASES:
        labels, items = table(file)
        item, *items = map(convert, items[::step])
        model = KernelSVC(kernel.set_params(normalize=True), progress=False)
        model.fit(items, labels[::step][1:]).set_params(n_jobs=1)
        ours, usual = race(partial(explain, model, item), partial(model.predict, [item]))
        work = f"`explain`, {name}, `{file.split('/')[1].split('.')[0]}`"
        yield Row(
            work, f"{1e3 * ours:.1f} ms", f"`predict`, {1e3 * usual:.1f} ms", usual / ours, 0.1
        )
