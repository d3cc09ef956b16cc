import math
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import structkern
from structkern import (
    AllSubsequenceKernel,
    AllSubsetKernel,
    AllSubtreeKernel,
    FunctionKernel,
    KernelOverflowError,
    LinearKernel,
    PolynomialKernel,
    PowerKernel,
    ProductKernel,
    RBFKernel,
    ScaledKernel,
    SumKernel,
    check_mercer,
)
from tests.support import random_strings

a, b = AllSubsequenceKernel(0.2), AllSubsequenceKernel(1.0)
SHORT = random_strings(12, 0, 7)
LONG = ["A" * 900, "A" * 900, "A" * 880 + "C" * 9, *random_strings(3, 1000, 1100), "AC"]


def log_normalised(logs):
    return logs - np.add.outer(logs.diagonal(), logs.diagonal()) / 2


def test_values():
    A, B = a(SHORT), b(SHORT)
    assert_allclose((a + b)(SHORT), A + B)
    assert_allclose(sum([a, b, a])(SHORT), 2 * A + B)
    assert_allclose((np.float64(3) * a * b * 0.5)(SHORT), 1.5 * A * B)
    assert_allclose((a**6)(SHORT), A**6)
    assert_allclose(a.exp()(SHORT), np.exp(A))
    assert_allclose(
        (a.exp() + b).normalized()(SHORT), np.exp(log_normalised(np.log(np.exp(A) + B)))
    )


def test_rbf_of_any_kernel():
    A = a(SHORT)
    squares = np.add.outer(A.diagonal(), A.diagonal()) - 2 * A
    assert_allclose(a.rbf(0.3)(SHORT), np.exp(-0.3 * squares / 2), rtol=1e-12)
    assert_allclose(b.normalized().rbf(2)(LONG), np.exp(2 * (b.normalized()(LONG) - 1)), rtol=1e-12)
    with pytest.raises(ValueError, match="gamma"):
        a.rbf(0)


def test_operators_nest_as_written():
    assert a + b + a == SumKernel(SumKernel(a, b), a)
    assert 2 * a * b**3 == ProductKernel(ScaledKernel(a, 2), PowerKernel(b, 3))


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: 0 * a, ValueError, "scale must be a finite number greater than 0, not 0"),
        (lambda: a * -1, ValueError, "scale must be a finite number greater than 0, not -1"),
        (lambda: a * None, TypeError, "scale must be"),
        (lambda: a**0, ValueError, "exponent must be a positive integer, not 0"),
        (lambda: a**1.5, ValueError, "exponent must be a positive integer, not 1.5"),
        (lambda: a + 1, TypeError, "unsupported operand.*'int'"),
        (lambda: a - b, TypeError, "unsupported operand.* -"),
    ],
)
def test_what_would_be_no_kernel_is_refused(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_a_part_must_be_a_kernel():
    with pytest.raises(TypeError, match=r"k2 of SumKernel.*FunctionKernel"):
        SumKernel(a, min)(SHORT)


def test_parameters_calibrate_and_repr_reach_through_any_depth():
    words, numbers = AllSubsetKernel("auto"), RBFKernel("auto")
    kernel = (2 * words.on("w") + (numbers.on("n") ** 2).exp()).normalized()
    assert (
        eval(repr(kernel), {name: getattr(structkern, name) for name in dir(structkern)}) == kernel
    )
    X = [{"w": set(text), "n": len(text)} for text in SHORT]
    found = kernel.calibrate(X).get_params()
    assert found["kernel__k1__kernel__kernel"] == words.calibrate(map(set, SHORT))
    assert found["kernel__k2__kernel__kernel__kernel"] == numbers.calibrate(
        [[len(s)] for s in SHORT]
    )
    assert words.base == numbers.sigma == "auto"
    assert kernel.set_params(kernel__k1__scale=7).kernel.k1.scale == 7


@pytest.mark.parametrize(
    ("kernel", "combine"),
    [
        (a + b, np.logaddexp),
        (a * b, np.add),
        (1e300 * b**3, lambda A, B: math.log(1e300) + 3 * B),
        (1e-300 * (1e-300 * a) + a * b, lambda A, B: np.logaddexp(A - 600 * math.log(10), A + B)),
    ],
)
def test_parts_that_overflow(kernel, combine):
    logs = combine(a.log_gram(LONG), b.log_gram(LONG))
    with pytest.raises(KernelOverflowError):
        kernel(LONG)
    assert_allclose(kernel.log_gram(LONG), logs, rtol=1e-13)
    assert_allclose(kernel.normalized().log_gram(LONG), log_normalised(logs), atol=1e-10)
    assert_allclose(kernel.normalized()(LONG), np.exp(log_normalised(logs)), 1e-10, 1e-300)


def test_parts_that_underflow():
    X, tiny = [[0.0], [30.0], [3000.0]], 1e-300 * RBFKernel()
    logs = RBFKernel().log_gram(X) + math.log(1e-300)
    assert_allclose((tiny * tiny + tiny**2).log_gram(X), 2 * logs + math.log(2), rtol=1e-13)
    assert_allclose((tiny + tiny).normalized().log_gram(X), RBFKernel().log_gram(X), atol=1e-12)


def test_the_exponential_of_huge_values():
    assert_allclose(a.exp().log_gram(LONG[-2:], ["ACGT" * 9]), a(LONG[-2:], ["ACGT" * 9]), 1e-13)
    with pytest.raises(KernelOverflowError, match="logarithm"):
        b.exp().log_gram(LONG)
    equal = [[s == t for t in LONG] for s in LONG]
    assert_array_equal(b.exp().normalized()(LONG), equal)
    assert_array_equal((3 * b.exp() * b).normalized()(LONG, list(LONG)), equal)
    with pytest.raises(KernelOverflowError, match="cannot normalise"):
        (b.exp() + a).normalized()(LONG)


def test_rbf_is_the_normalised_exponential_of_the_linear_kernel():
    X = np.random.default_rng(0).normal(20, 1, (30, 4))
    assert_allclose(LinearKernel().exp().normalized()(X), RBFKernel()(X), rtol=1e-11)


def test_fields_of_every_kind_of_record():
    frame = pd.DataFrame({"text": ["cat", "car"], "tree": ["(a b)", "(a c)"], "x": [1, 2]}, [7, 3])
    expected = [[8 + 1 + 1, 4 + 0 + 2], [4 + 0 + 2, 8 + 1 + 4]]

    def kernel(text, tree, x):
        return b.on(text) + AllSubtreeKernel().on(tree) + LinearKernel().on(x)

    for X in frame, frame.to_dict("records"), frame.to_records(), structkern.as_items(frame):
        assert_array_equal(kernel("text", "tree", "x")(X), expected)
    for X in frame, frame.to_numpy(), frame.to_numpy().tolist():
        assert_array_equal(kernel(0, 1, 2)(X), expected)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame])
def test_columns_of_a_matrix(form):
    X = np.arange(12.0).reshape(3, 4)
    for key in [0, 3], slice(1, 3):
        assert_allclose(LinearKernel().on(key)(form(X)), X[:, key] @ X[:, key].T)


def test_errors_name_the_field():
    with pytest.raises(TypeError, match=r"X\[1\]: expected a record with the field 'text'"):
        a.on("text")([{"text": "a"}, {"txt": "a"}])
    with pytest.raises(TypeError, match=r"X\[1\]\['text'\]: expected a str"):
        a.on("text")([{"text": "a"}, {"text": None}])


def test_a_function_meets_each_pair_once_and_never_twice_at_a_time():
    calls, inside = [], []

    def f(x, z):
        inside.append(1)
        if x == z:
            time.sleep(1e-4)  # lets another thread in, if one could come
        calls.append(len(inside))
        inside.pop()
        return min(x, z)

    FunctionKernel(f)(range(150), n_jobs=4)
    assert calls == [1] * (150 * 151 // 2)


def test_a_faulty_function_is_told_where():
    with pytest.raises(ValueError, match=r"gave nan for X\[1\] and X\[0\]"):
        FunctionKernel(lambda x, z: 1 if x == z else math.nan)([0, 1])
    with pytest.raises(ZeroDivisionError) as raised:
        FunctionKernel(lambda x, z: x / z)([1], [1, 0])
    assert "X[0] and Y[1]" in raised.value.__notes__[0]
    with pytest.raises(ValueError, match="negative"):
        FunctionKernel(lambda x, z: -1, normalize=True)([0])


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_mercer_tolerance_scales_with_the_matrix(scale):
    X = np.random.default_rng(0).normal(size=(200, 3))
    singular = X @ X.T
    assert check_mercer(singular * scale).is_valid
    assert check_mercer(singular.astype(np.float32)).is_valid
    report = check_mercer((singular - 1e-6 * np.eye(200)) * scale)
    assert (report.symmetric, report.is_valid, bool(report)) == (True, False, False)
    assert report.min_eigenvalue == pytest.approx(-1e-6 * scale, rel=1e-5, abs=0)


def test_mercer_on_kernels():
    X = np.random.default_rng(0).normal(size=(30, 3))
    assert check_mercer(PolynomialKernel() + RBFKernel(), X).is_valid
    assert not check_mercer(FunctionKernel(lambda x, z: math.tanh(x @ z - 1)), X).is_valid
    assert not check_mercer(FunctionKernel(lambda x, z: x[0]), iter(X)).symmetric
    with pytest.raises(TypeError, match="items"):
        check_mercer(RBFKernel())
    with pytest.raises(ValueError, match="square"):
        check_mercer(X)
