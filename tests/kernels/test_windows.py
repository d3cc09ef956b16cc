"""The spectrum, mismatch, gapped k-mer and weighted degree kernels."""

from collections import Counter
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from structkern import (
    GappedKmerKernel,
    GapWeightedKernel,
    KernelSVC,
    MismatchKernel,
    SpectrumKernel,
    WeightedDegreeKernel,
    _native,
)
from structkern.kernels.strings import _window_batch
from tests import references
from tests.support import motif_strings, random_strings

pytestmark = pytest.mark.usefixtures("simd")

dna = st.lists(st.text("ACGTNa", max_size=14), min_size=1, max_size=6)
MANY_SYMBOLS = [chr(0x4E00 + 256 * (n % 3) + n // 3) for n in range(600)]


@pytest.fixture(params=["sweep", "profile"])
def method(request, monkeypatch):
    monkeypatch.setattr(_window_batch, "_SWEEP_CELL", 1e12 if request.param == "profile" else 1e-12)


def check(kernel, reference, X, Y=None):
    parameters = kernel.get_params()
    del parameters["normalize"]
    parameters.pop("similarity", None), parameters.pop("shift", None)
    expected = references.gram(reference, X, Y, **parameters)
    assert_allclose(kernel(X, Y), expected, rtol=1e-13)
    if Y is None:
        assert_allclose(kernel.diag(X), expected.diagonal(), rtol=1e-13)


@pytest.mark.parametrize(
    ("kernel", "short", "long"),
    [
        (GapWeightedKernel(), 0.12060546875, 0.6287543773651123),
        (GapWeightedKernel(cumulative=True), 4.25054931640625, 15.21567528322339),
        (SpectrumKernel(), 2, 11),
        (SpectrumKernel(cumulative=True), 21, 75),
        (MismatchKernel(3), 54, 260),
        (MismatchKernel(), 12, 104),
        (GappedKmerKernel(4, 2), 13, 83),
        (GappedKmerKernel(4, 2, True, normalize=True), 0.537373290623879, 0.9069814393096299),
        (WeightedDegreeKernel(3), 14 / 3, 61 / 6),
    ],
)
def test_known_values(kernel, short, long):
    assert kernel.pair("GATTACA", "GATCACA") == pytest.approx(short, rel=1e-14)
    assert kernel.pair("ACGTACGTTGCAAC", "ACGTTCGTTGCATC") == pytest.approx(long, rel=1e-14)


@given(dna, st.integers(1, 9), st.booleans(), st.booleans())
def test_spectrum_against_enumeration(strings, k, cumulative, both):
    check(SpectrumKernel(k, cumulative, both), references.spectrum, strings)


@pytest.mark.filterwarnings("ignore:most windows")
@given(dna, st.integers(1, 3), st.integers(0, 3), st.sampled_from(["ACGT", "A", "AC", "ACGTN"]))
def test_mismatch_against_enumeration(method, strings, k, mismatches, alphabet):
    check(MismatchKernel(k, min(k, mismatches), alphabet), references.mismatch, strings[:4])


@given(dna, st.integers(1, 5), st.integers(1, 5), st.booleans())
def test_gapped_kmer_against_enumeration(method, strings, length, k, both):
    check(GappedKmerKernel(length, min(k, length), both), references.gapped_kmer, strings)


@given(dna, st.sampled_from([1, 2, 5, 300]))
def test_weighted_degree_against_enumeration(strings, degree):
    check(WeightedDegreeKernel(degree), references.weighted_degree, strings)


def test_more_strings_than_lanes_and_longer_than_a_piece(method):
    strings = random_strings(70, 0, 50)
    check(GappedKmerKernel(6, 3, True), references.gapped_kmer, strings[:9], strings)
    check(GappedKmerKernel(7, 4), references.gapped_kmer, random_strings(2, 1100, 1300))
    check(MismatchKernel(5, 2, "ACGT"), references.mismatch, strings[:2])
    check(WeightedDegreeKernel(4), references.weighted_degree, strings)
    check(SpectrumKernel(3), references.spectrum, strings)


@pytest.mark.parametrize(
    ("length", "k"), [(11, 7), (16, 1), (17, 2), (32, 16), (32, 31), (100, 50)]
)
def test_long_windows(length, k):
    strings = [*random_strings(3, 100, 140, "AAAAAC"), *random_strings(2, 100, 140)]
    check(GappedKmerKernel(length, k), references.gapped_kmer, strings)


def test_long_runs_of_one_letter_do_not_wrap(method):
    runs, windows = ["A" * 9000] * 5, 9000 - 9
    assert_array_equal(GappedKmerKernel()(runs[:1]), comb(10, 6) * windows**2)
    assert_array_equal(MismatchKernel(10, 2)(runs[:1]), (1 + 30 + 45 * 9) * windows**2)
    assert_array_equal(SpectrumKernel(10)(runs), windows**2)
    for degree in 20, 180, 255, 256:
        weights = [2 * (degree - k) / (degree * (degree + 1)) for k in range(degree)]
        expected = sum(weight * (9000 - k) for k, weight in enumerate(weights))
        assert_allclose(WeightedDegreeKernel(degree)(runs), expected, rtol=1e-13)


@pytest.mark.parametrize("symbols", [600, 70_000])
def test_symbols_that_agree_in_their_low_bytes(symbols):
    every = list(range(symbols))  # first, so that each token's code is itself
    alike = [0, 1, 256, 257, 512, *([65535, 65536] if symbols > 65536 else [])]
    X = np.random.default_rng(0).choice(alike, (6, 30)).tolist()
    for kernel, reference, settings in [
        (GappedKmerKernel(5, 2), references.gapped_kmer, {"length": 5, "k": 2}),
        (WeightedDegreeKernel(3), references.weighted_degree, {"degree": 3}),
        (SpectrumKernel(2), references.spectrum, {"k": 2}),
    ]:
        assert_allclose(kernel([every, *X], X)[1:], references.gram(reference, X, **settings))


def test_a_large_alphabet_for_mismatches():
    strings = random_strings(3, 20, 30, MANY_SYMBOLS[::100])
    # Two k-mers one apart share all that differ from them there; two apart, only two.
    by_distance = {0: 1 + 3 * 599, 1: 600, 2: 2, 3: 0}

    def reference(s, t):
        pairs = ((u, v) for u in references.windows(s, 3) for v in references.windows(t, 3))
        return sum(by_distance[references.hamming(u, v)] for u, v in pairs)

    assert_array_equal(
        MismatchKernel(3, 1, MANY_SYMBOLS)(strings), references.gram(reference, strings)
    )


@pytest.mark.parametrize(
    ("kernel", "X", "call", "unused"),
    [
        (GappedKmerKernel(), random_strings(100, 100, 100), "__call__", "window_profile"),
        (GappedKmerKernel(), random_strings(2, 150_000, 150_000), "__call__", "window_sweep"),
        (MismatchKernel(), random_strings(100, 100, 100), "__call__", "window_sweep"),
        (GappedKmerKernel(9, 6), random_strings(1000, 400, 400), "diag", "window_profile"),
    ],
)
def test_the_method_follows_the_cost(kernel, X, call, unused, monkeypatch):
    for function in "block", "diagonal":
        monkeypatch.delattr(getattr(_native, unused), function)
    assert getattr(kernel, call)(X).min() > 0


def test_weights_that_would_cancel_in_a_profile(method):
    assert MismatchKernel(32, 10, "A").pair("A" * 85, "A" * 85) == 54**2


@pytest.mark.parametrize("k", [6, 31])
def test_spectrum_of_a_chloroplast(data, k):
    text = "".join((data / "genomes/chloroplast_arabidopsis.fasta").read_text().splitlines()[1:])
    counts = Counter(text[at : at + k] for at in range(len(text) - k + 1))
    assert SpectrumKernel(k).pair(text, text) == references.dot(counts, counts)


def test_cases_that_other_tools_got_wrong():
    assert SpectrumKernel(1).pair("123", "456") == SpectrumKernel(1).pair("é", "è") == 0
    assert GappedKmerKernel(6, 3).pair("AGAAGA", "CTCTCTC") == 0
    assert GappedKmerKernel(6, 3, True).pair("AGAAGA", "CTCTCTC") == 2


@pytest.mark.parametrize(
    "kind", [SpectrumKernel, MismatchKernel, GappedKmerKernel, GapWeightedKernel]
)
def test_strings_shorter_than_the_window_score_0_and_still_train(kind):
    kernel = kind(normalize=True)
    assert_array_equal(kernel(["", "AC"], ["", "AC", "ACGTACGTACGT"]), np.zeros((2, 3)))
    assert_array_equal(kernel(["", ""]), np.zeros((2, 2)))
    X, y = motif_strings(40)
    assert KernelSVC(kernel, C=10).fit(["", "AC", *X], [0, 1, *y]).score(X, y) > 0.9


def test_the_other_strand_needs_dna():
    with pytest.raises(ValueError, match=r"Y\[1\].*IUPAC.*'U'"):
        SpectrumKernel(reverse_complement=True)(["ACGT"], ["nN", "ACGU"])
    strand = "ACGTRYKMBVDHSWNacgtrykmbvdhswn"
    check(SpectrumKernel(2, reverse_complement=True), references.spectrum, [strand, strand[::-1]])


def test_a_warning_when_most_windows_are_skipped():
    with pytest.warns(UserWarning, match="most windows.*'[acgt]'"):
        assert MismatchKernel()(["acgtacgt", "ACGTA"])[0, 0] == 0
    with pytest.warns(UserWarning, match="most windows of X"):
        MismatchKernel()(["acgtacgt"], ["ACGTACGT"] * 9)
    assert MismatchKernel(2, 0, np.array(list("ACGT"))) == MismatchKernel(2, 0, list("ACGT"))
    assert MismatchKernel(2, 0, np.array(list("ACGT"))).pair("ACGTNACGT", "ACGT") == 6


@pytest.mark.parametrize(
    ("kernel", "name"),
    [
        (GappedKmerKernel(5, 6), "k must"),
        (GappedKmerKernel(101, 6), "length must"),
        (MismatchKernel(3, 4), "mismatches must"),
        (MismatchKernel(alphabet=""), "alphabet must"),
        (SpectrumKernel(2.5), "k must"),
    ],
)
def test_wrong_parameters(kernel, name):
    with pytest.raises(ValueError, match=name):
        kernel(["ACGT"])


@pytest.mark.parametrize(
    "kernel", [GappedKmerKernel(10, 6), GappedKmerKernel(15, 7), GappedKmerKernel(3, 1)], ids=repr
)
def test_rings_with_mixed_lengths_and_repeats_that_fill_a_byte(kernel, simd, monkeypatch):
    monkeypatch.setattr("structkern.kernels.strings._window_batch._LARGEST_PROFILE", 0)
    X = [
        *random_strings(70, 1, 150, "ACGT" * 9 + "X"),
        "A" * 300,
        "AC" * 70,
        "ACGTTGCA" * 9,
        "Z" * 40,
    ]
    cut = [np.array(references.windows(x, kernel.length)) for x in X]
    weights = np.array([comb(same, kernel.k) for same in range(kernel.length + 1)])
    expected = [
        [weights[(a[:, None] == b).sum(axis=2)].sum() if len(a) and len(b) else 0 for b in cut]
        for a in cut[-8:]
    ]
    assert kernel(X[-8:], X).tolist() == kernel(X)[-8:].tolist() == expected
