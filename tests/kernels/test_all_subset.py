import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from structkern import AllSubsetKernel
from tests import references

pytestmark = pytest.mark.usefixtures("simd")


@given(
    st.lists(st.sets(st.sampled_from([0, 1, 2, "a", "b", (1, 2), None])), min_size=1, max_size=9),
    st.sampled_from([2, 1, 1.03, 7.5]),
)
def test_against_enumeration(sets, base):
    kernel = AllSubsetKernel(base)
    assert_allclose(kernel(sets), references.gram(references.all_subset, sets, base=base), 1e-13)
    assert kernel.count(sets[0], sets[-1]) == references.all_subset(sets[0], sets[-1])


def test_common_and_rare_elements_past_a_byte():
    shares = np.concatenate([np.full(700, 0.9), np.full(900, 0.004)])
    matrix = np.random.default_rng(0).random((300, len(shares))) < shares
    shared = matrix.astype(float) @ matrix.T
    assert_array_equal(AllSubsetKernel()(matrix), 2.0**shared)
    assert_array_equal(AllSubsetKernel()(matrix[:7], matrix), 2.0 ** shared[:7])


@pytest.mark.parametrize("base", [2, 1.000001, 1e20])
def test_a_million_shared_elements(base):
    sets = [range(1_000_010), range(10, 1_000_016)]
    assert_allclose(AllSubsetKernel(base).log_gram(sets)[0, 1], 1e6 * math.log(base), rtol=1e-13)
    assert_allclose(AllSubsetKernel(base, normalize=True)(sets)[0, 1], base**-8, rtol=1e-12)


def test_count_is_an_exact_integer():
    assert AllSubsetKernel(1.5, normalize=True).count(range(5000), range(1, 6000)) == 2**4999


def test_normalised_values_down_to_1e_300():
    kernel = AllSubsetKernel(normalize=True)
    assert kernel.pair(range(1992), set()) == 2.0**-996
    assert kernel.pair(range(5000), set()) == 0
    assert_allclose(kernel.log_gram([range(5000)], [set()]), -2500 * math.log(2))


def test_base_is_at_least_1():
    with pytest.raises(ValueError, match=r"base .* at least 1"):
        AllSubsetKernel(0.5)([{1}])
