import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning

from structkern import (
    AllSubsequenceKernel,
    GramWarning,
    KernelSVC,
    NotSeparableError,
    SpectrumKernel,
)
from tests.support import motif_strings, random_sets, random_strings, random_trees

STRINGS, LABELS = motif_strings(40)


def overlapping(count=200):
    X = np.random.default_rng(0).normal(size=(count, 3))
    return X @ X.T, np.arange(count) % 2


def test_equal_items_with_different_labels_have_no_hard_margin():
    with pytest.raises(NotSeparableError, match="finite C"):
        KernelSVC(C=np.inf).fit([*STRINGS, STRINGS[0]], [*LABELS, 1])


@pytest.mark.parametrize("count", [12, 200, 2000])
def test_overlapping_classes_have_no_hard_margin(count, simd):
    with pytest.raises(NotSeparableError):
        KernelSVC("precomputed", C=np.inf, max_iter=50_000).fit(*overlapping(count))


def test_the_iteration_cap_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = KernelSVC(max_iter=3).fit(STRINGS, LABELS)
    assert model.n_iter_ == [3]


def test_values_near_1e40_give_a_finite_model_and_a_message():
    gram, y = overlapping()
    with pytest.warns(ConvergenceWarning, match="too large.*normalize=True"):
        model = KernelSVC("precomputed").fit(gram * 1e40, y)
    assert model.n_iter_ < 50_000
    assert np.isfinite(model.decision_function(gram * 1e40)).all()


def test_a_matrix_of_zeros_warns():
    with pytest.warns(GramWarning, match="shorter than"):
        KernelSVC(SpectrumKernel(99)).fit(STRINGS, LABELS)


def test_a_nearly_diagonal_matrix_warns():
    with pytest.warns(GramWarning, match='nearly diagonal.*"auto"'):
        KernelSVC(AllSubsequenceKernel(normalize=True)).fit(random_strings(40, 90, 90), LABELS)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_too_many_orders_of_magnitude_warn():
    X = random_strings(40, 1, 300)
    with pytest.warns(GramWarning, match="orders of magnitude.*normalize=True"):
        model = KernelSVC(AllSubsequenceKernel()).fit(X, LABELS)
    assert model.n_iter_ < 500_000
    assert np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize(
    ("change", "message"), [(np.nan, "finite"), (np.inf, "finite"), (2e-6, "symmetric")]
)
def test_a_fault_anywhere_in_a_precomputed_matrix_is_found(change, message, simd):
    size = 275
    places = [0, 3, 7, 8, 130, 255, 256, 271, 272, 274]
    for row in places:
        for column in places:
            gram = np.ones((size, size))
            gram[row, column] += change
            if row != column or message == "finite":
                with pytest.raises(ValueError, match=message):
                    KernelSVC("precomputed").fit(gram, np.arange(size) % 2)


def test_asymmetry_within_the_tolerance_is_accepted():
    gram, y = overlapping()
    gram[0, 1] += 5e-7 * gram.max()
    assert KernelSVC("precomputed").fit(gram, y).kkt_violation_ <= 1e-3


def test_precomputed_shapes():
    gram, y = overlapping()
    with pytest.raises(ValueError, match="square"):
        KernelSVC("precomputed").fit(gram[:, 1:], y)
    model = KernelSVC("precomputed").fit(gram, y)
    with pytest.raises(ValueError, match="200"):
        model.predict(gram[:, 1:])
    with pytest.raises(ValueError, match="NaN"):
        model.predict(gram * np.nan)


@pytest.mark.parametrize(
    "items", [STRINGS, random_sets(40), random_trees(40), [list(text) for text in STRINGS]]
)
@pytest.mark.parametrize("labels", [LABELS, ["ham", "spam"] * 20])
def test_items_and_labels_swapped(items, labels):
    with pytest.raises(TypeError, match="swapped"):
        KernelSVC().fit(labels, items)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "no items"),
        ((STRINGS, LABELS[1:]), "40 items, and y 39"),
        ((STRINGS, None), "y is None"),
        ((STRINGS, [0] * 40), "1 class"),
        ((STRINGS, ["a", "b"] * 19 + ["a", np.nan]), r"y\[39\]"),
        ((STRINGS, np.linspace(0, 1, 40)), "continuous"),
        ((STRINGS, LABELS, [1] * 39), "sample_weight"),
        ((STRINGS, LABELS, [-1] * 40), "sample_weight"),
        ((STRINGS, LABELS, LABELS), "1 class"),
        (([*STRINGS[1:], 7], LABELS), r"X\[39\]"),
        (([*STRINGS[1:], {"a"}], LABELS), r"X\[39\]"),
        (([{"text": None} for _ in STRINGS], LABELS), r'X\[0\].*kernel="auto"'),
        ((STRINGS, pd.Series(["a", "b"] * 19 + ["a", None], dtype="string")), r"y\[39\]"),
    ],
)
def test_wrong_data(arguments, message):
    with pytest.raises(ValueError, match=message):
        KernelSVC().fit(*arguments)


@pytest.mark.parametrize(
    "parameter",
    [
        {"C": 0},
        {"C": np.nan},
        {"tol": 0},
        {"max_iter": 0},
        {"n_jobs": 0},
        {"class_weight": {0: -1}},
        {"class_weight": {"0": 2}},
        {"class_weight": "even"},
        {"kernel": "rbf"},
        {"kernel": AllSubsequenceKernel},
        {"kernel": lambda x, z: 1.0},
    ],
)
def test_wrong_parameters_are_named(parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        KernelSVC(**parameter).fit(STRINGS, LABELS)
