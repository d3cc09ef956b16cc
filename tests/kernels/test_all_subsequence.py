import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from structkern import AllSubsequenceKernel
from tests import references
from tests.support import random_strings

pytestmark = pytest.mark.usefixtures("simd")


@given(
    st.lists(st.text("ab\0é", max_size=11), min_size=1, max_size=9),
    st.sampled_from([1, 0.5, 0.03, 2.5]),
)
def test_against_enumeration(strings, decay):
    expected = references.gram(references.all_subsequence, strings, decay=decay)
    assert_allclose(AllSubsequenceKernel(decay)(strings), expected, rtol=1e-13)


@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_count_against_enumeration(s, t):
    kernel = AllSubsequenceKernel("auto", normalize=True)
    assert kernel.count(s, t) == references.all_subsequence(s, t)


@pytest.mark.parametrize(
    ("s", "t", "decay", "expected"),
    [
        ("cat", "car", 1, 4),
        ("gatta", "cata", 1, 14),
        ("cat", "", 1, 1),
        ("GATTACA", "GATCACA", 1, 186),
        ("GATTACA", "GATCACA", 0.5, 30.5625),
        ("ACGTACGTTGCAAC", "ACGTTCGTTGCATC", 1, 38204),
        ("ACGTACGTTGCAAC", "ACGTTCGTTGCATC", 0.5, 1322.38671875),
        ("é", "è", 1, 1),
        ("a", "A", 1, 1),
        ("a\0b\0", "a\0b\0", 1, 20),
        ("\ud800😀", "😀\ud800", 1, 3),
    ],
)
def test_known_values(s, t, decay, expected):
    assert AllSubsequenceKernel(decay).pair(s, t) == expected


def test_one_repeated_letter():
    assert AllSubsequenceKernel().count("a" * 700, "a" * 600) == math.comb(1300, 600)
    lengths = [3000, 2999, 2500, 2400, 2300, 2200, 2100, 2000, 515, 1]
    expected = [[math.log(math.comb(n + m, n)) for m in lengths] for n in lengths]
    assert_allclose(AllSubsequenceKernel().log_gram(["a" * n for n in lengths]), expected, 1e-13)
    assert AllSubsequenceKernel(normalize=True).pair("A" * 2000, "A" * 2000) == 1


def test_a_short_string_against_a_very_long_one():
    short, long = ["a" * (150 - n) for n in range(8)], ["a" * (60_000 - n) for n in range(8)]
    expected = [[math.log(math.comb(len(s + t), len(s))) for t in long] for s in short]
    assert_allclose(AllSubsequenceKernel().log_gram(short, long), expected, rtol=1e-13)
    assert_allclose(AllSubsequenceKernel().log_gram(long, short).T, expected, rtol=1e-13)


@pytest.mark.parametrize("decay", [0.01, 1, 40, 1e9, 1e22, 1e300])
def test_past_float64_in_lanes_and_alone(decay):
    # The halves that match lie off the diagonal, where rescaling by a row's maximum loses them.
    rows = ["A" * 300 + "C" * 400, *random_strings(1, 900, 900)]
    columns = ["C" * 500 + "A" * 350, *random_strings(8, 600, 900, seed=1)]
    expected = references.gram(references.log_all_subsequence, rows, columns, decay=decay)
    kernel = AllSubsequenceKernel(decay)
    assert_allclose(kernel.log_gram(rows, columns), expected, rtol=1e-12)
    alone = [[kernel.log_gram([s], [t])[0, 0] for t in columns] for s in rows]
    assert_allclose(alone, expected, rtol=1e-12)


def test_tiny_normalised_values_keep_their_digits():
    s, t = "a" * 520, "a" * 40 + "b" * 480
    kernel = AllSubsequenceKernel(normalize=True)
    logs = [math.log(kernel.count(*pair)) for pair in ((s, t), (s, s), (t, t))]
    expected = math.exp(logs[0] - (logs[1] + logs[2]) / 2)
    assert 1e-300 < expected < 1e-200
    assert kernel.pair(s, t) == pytest.approx(expected, rel=1e-11, abs=0)


def test_a_large_alphabet_and_mixed_lengths():
    strings = random_strings(24, 0, 90, [chr(0x4E00 + n) for n in range(400)])
    expected = references.gram(references.log_all_subsequence, strings, decay=0.7)
    assert_allclose(AllSubsequenceKernel(0.7).log_gram(strings), expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("first", "second", "decay", "expected"),
    [
        ("mito_human", "mito_orangutan", 1, 14632.7915131385),
        ("mito_human", "mito_human", 1, 15399.028563442069),
        ("mito_human", "mito_orangutan", 0.01, 1681.7081876765449),
        ("hiv1", "zika", 1, 8064.544209170716),
    ],
)
def test_genomes(data, first, second, decay, expected):
    s, t = (
        "".join((data / "genomes" / f"{name}.fasta").read_text().splitlines()[1:]).upper()
        for name in (first, second)
    )
    kernel = AllSubsequenceKernel(decay)
    assert_allclose(kernel.log_gram([s], [t]), expected, rtol=1e-12)
    assert_allclose(kernel.log_gram([s], [t] * 8), np.full((1, 8), expected), rtol=1e-12)
