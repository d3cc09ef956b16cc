import numpy as np
import pytest

from structkern import AllSubsequenceKernel, AllSubsetKernel, RBFKernel
from tests.support import random_sets, random_strings

strings = AllSubsequenceKernel("auto", normalize=True)
sets = AllSubsetKernel("auto", normalize=True)


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (strings, random_strings(300, 60, 60)),
        (strings, random_strings(150, 5, 200, "abcdefghijklmnopqrstuvwxyz")),
        (strings, random_strings(12, 2000, 2500)),
        (sets, random_sets(300, 2000, 300)),
        (RBFKernel("auto"), np.random.default_rng(0).normal(1e9, 30, (300, 8))),
        (RBFKernel("auto"), np.random.default_rng(0).normal(0, 1e-200, (300, 8))),
    ],
)
def test_the_median_similarity_is_about_0_3(kernel, X):
    calibrated = kernel.calibrate(X)
    assert np.median(calibrated(X)[np.tril_indices(len(X), -1)]) == pytest.approx(0.3, abs=0.07)
    assert kernel.calibrate(iter(X), n_jobs=1) == calibrated
    assert "auto" in kernel.get_params().values()


def test_repeated_items_do_not_count():
    X = random_strings(5, 30, 30)
    assert strings.calibrate(X + X[:1] * 100) == strings.calibrate(X)


@pytest.mark.parametrize("copies", [0, 1, 5])
def test_without_two_different_items_the_textbook_value_stands(copies):
    assert strings.calibrate(["abc"] * copies).decay == 1
    assert sets.calibrate([{1, 2}] * copies).base == 2
    assert RBFKernel("auto").calibrate([[1, 2]] * copies).sigma == 1


def test_an_unreachable_target_takes_the_bound():
    assert strings.calibrate(["a" * 100, "a" * 101]).decay == 10


@pytest.mark.parametrize(("kernel", "item"), [(strings, "a"), (sets, {1})])
def test_an_uncalibrated_kernel_says_so(kernel, item):
    with pytest.raises(ValueError, match=r'"auto".*calibrate'):
        kernel.pair(item, item)
