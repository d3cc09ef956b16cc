"""``pytest -m gpu`` runs these on a GPU."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from structkern import (
    AllSubsequenceKernel,
    GappedKmerKernel,
    GapWeightedKernel,
    GramTransformer,
    KernelOverflowError,
    KernelSearchCV,
    KernelSVC,
    KernelSVR,
    MismatchKernel,
    NystroemFeatures,
    WeightedDegreeKernel,
)
from structkern.gpu._batch import GpuBatch
from tests import references
from tests.support import motif_strings, random_strings

pytestmark = pytest.mark.usefixtures("cuda")

CASES = [
    (AllSubsequenceKernel(0.3), references.all_subsequence),
    (AllSubsequenceKernel(1.7), references.all_subsequence),
    (GapWeightedKernel(1, 0.6), references.gap_weighted),
    (GapWeightedKernel(5, 0.5), references.gap_weighted),
    (GapWeightedKernel(7, 1.2, cumulative=True), references.gap_weighted),
    (GappedKmerKernel(6, 3), references.gapped_kmer),
    (GappedKmerKernel(4, 4), references.gapped_kmer),
    (GappedKmerKernel(5, 2, reverse_complement=True), references.gapped_kmer),
    (MismatchKernel(3, 1, "ACGT"), references.mismatch),
    (WeightedDegreeKernel(4), references.weighted_degree),
]
KERNELS = [kernel for kernel, _ in CASES]


@pytest.fixture
def no_cpu(monkeypatch):
    """A wrong NaN would be mended by the CPU, and so pass unseen."""
    block = GpuBatch.block

    def checked(*arguments):
        values = block(*arguments)
        assert values.exponents is None
        return values

    monkeypatch.setattr(GpuBatch, "block", checked)


@pytest.mark.parametrize(
    ("kernel", "reference"), CASES, ids=lambda x: getattr(x, "__name__", repr(x))
)
def test_against_the_enumeration(kernel, reference, no_cpu):
    X = ["", "A", "ACGNACGTA", *random_strings(7, 4, 11, "AACGT")]
    unused = "normalize", "similarity", "shift"
    parameters = {key: value for key, value in kernel.get_params().items() if key not in unused}
    expected = references.gram(reference, X, **parameters)
    assert_allclose(kernel(X, device="cuda"), expected, rtol=1e-12)


@pytest.mark.parametrize("kernel", [*KERNELS, GappedKmerKernel(31, 2)], ids=repr)
def test_mixed_lengths_agree_with_the_cpu(kernel, no_cpu):
    X = random_strings(70, 0, 110)
    gram = kernel(X, device="cuda:0")
    assert_allclose(gram, kernel(X), rtol=1e-11)
    assert_array_equal(gram, gram.T)
    assert_allclose(kernel(X[:9], X[3:], device="cuda"), gram[:9, 3:], rtol=1e-11)
    assert kernel([], X, device="cuda").shape == (0, 70)


@pytest.mark.parametrize("length", [20, 25, 32, 100])
def test_every_strip(length, no_cpu):
    X, kernel = random_strings(10, length, length), AllSubsequenceKernel(0.4)
    assert_allclose(kernel(X, device="cuda"), kernel(X), rtol=1e-11)


@pytest.mark.parametrize("kernel", [KERNELS[0], KERNELS[3], KERNELS[5], KERNELS[9]], ids=repr)
def test_a_large_alphabet(kernel, no_cpu):
    rng = np.random.default_rng(0)
    X = [list(range(1500)), *(rng.zipf(1.5, 60).tolist() for _ in range(12))]
    assert_allclose(kernel(X[1:], X, device="cuda"), kernel(X[1:], X), rtol=1e-11)


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (AllSubsequenceKernel(), ["A" * 600, *random_strings(9, 5, 50), "A" * 700]),
        (AllSubsequenceKernel(0.01), [*random_strings(9, 5, 50), *random_strings(2, 9000, 9000)]),
        (GapWeightedKernel(2, 0.1), ["a" + "x" * 400 + "b", "a" + "y" * 400 + "b", "ab", "c"]),
        (GapWeightedKernel(3, 1e-90), random_strings(9, 0, 20)),
        (GapWeightedKernel(3, 9.0), random_strings(4, 100, 300)),
    ],
)
def test_pairs_beyond_float64_or_too_long_go_to_the_cpu(kernel, X):
    assert_allclose(kernel.log_gram(X, device="cuda"), kernel.log_gram(X), rtol=1e-11)
    normalised = clone(kernel).set_params(normalize=True)
    assert_allclose(normalised(X, device="cuda"), normalised(X), rtol=1e-11)


def test_the_assembly_works_unchanged(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("structkern.gram._tiles.LONGEST_SIDE", 16)
    X, kernel = random_strings(50, 10, 40), (KERNELS[0] + 2 * KERNELS[5]).normalized()
    for name in "k.npy", "k.zarr":
        stored = kernel(X, device="cuda", out=tmp_path / name, dtype=np.float32, progress=True)
        assert_allclose(stored[:], kernel(X), rtol=1e-6)
    assert "Gram matrix" in capsys.readouterr().err
    with pytest.raises(KernelOverflowError, match=r"X\[50\] and X\[50\]"):
        AllSubsequenceKernel()([*X, "a" * 600], device="cuda")


@pytest.mark.parametrize(
    "model",
    [
        KernelSVC(tol=1e-9),
        KernelSVR(tol=1e-9, cache_size=0.005),
        GramTransformer(),
        NystroemFeatures(n_components=10, random_state=0),
    ],
    ids=repr,
)
def test_estimators(model):
    X, y = motif_strings(60)
    method = next(m for m in ("transform", "decision_function", "predict") if hasattr(model, m))
    results = [
        getattr(clone(model).set_params(device=d).fit(X, y), method)(X) for d in ("cpu", "cuda")
    ]
    assert_allclose(*results, atol=1e-7)


def test_a_search_takes_the_cpu_for_candidates_without_gpu_code():
    scores = [
        KernelSearchCV(KernelSVC(device=device), Cs=[1]).fit(*motif_strings(40)).cv_results_
        for device in ("cpu", "cuda")
    ]
    assert_allclose(*(each["mean_test_score"] for each in scores))
