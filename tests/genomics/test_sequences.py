"""Each result against its definition, by plain predictions."""

from itertools import product

import numpy as np
import pytest
from Bio.Seq import Seq
from numpy.testing import assert_allclose
from sklearn.base import clone

from structkern import (
    AllSubsequenceKernel,
    GappedKmerKernel,
    GkmKernel,
    KernelSVC,
    KernelSVR,
    MismatchKernel,
    SpectrumKernel,
    WeightedDegreeKernel,
    explain,
)
from structkern.genomics import hypothetical, kmer_scores, mutagenesis, scan
from structkern.genomics._model import DnaModel
from tests.support import motif_strings, random_sets, random_strings

pytestmark = pytest.mark.filterwarnings("ignore:.*(fewer than the|never seen)")
X, Y = motif_strings(60)
WINDOWS = [
    GkmKernel(6, 4, 2, normalize=True),
    GkmKernel(5, 3, 2, center=(20, 6)).normalized(),
    GkmKernel(5, 3, 1, filter="full", reverse_complement=False, unknown="A"),
    GappedKmerKernel(6, 3, True, normalize=True),
    MismatchKernel(4, 1, normalize=True),
]
OTHERS = [
    GkmKernel(5, 3, 2, normalize=True).rbf(2),
    SpectrumKernel(3, normalize=True),
    AllSubsequenceKernel(0.2, normalize=True),
    GappedKmerKernel(5, 3, normalize=True) + 0.3 * WeightedDegreeKernel(3, normalize=True),
]
SEQUENCES = [
    *random_strings(1, 80, 80),
    "A" * 9 + "T" * 9 + "ACAC" * 3,
    "GATTNACAGATTACAGG",
    "ACG",
    "",
]
CLOSE = {"atol": 1e-9, "rtol": 1e-9}


@pytest.fixture(params=WINDOWS + OTHERS, ids=str)
def fitted(request):
    model = KernelSVC(request.param).fit(X, Y)
    assert (DnaModel(model, None, "").table is not None) == (request.param in WINDOWS)
    return model


def mutants(text):
    return [text[:at] + letter + text[at + 1 :] for at in range(len(text)) for letter in "ACGT"]


def test_mutagenesis(fitted, simd):
    for text, found in zip(SEQUENCES, mutagenesis(fitted, SEQUENCES), strict=True):
        own, *others = fitted.decision_function([text, *mutants(text)])
        assert_allclose(found, np.reshape(others, (-1, 4)) - own, **CLOSE)
        assert_allclose(mutagenesis(fitted, Seq(text), target=0), -found, **CLOSE)


@pytest.mark.parametrize("kernel", [*WINDOWS, *OTHERS[1:3]], ids=str)
@pytest.mark.parametrize("text", ["GATTACAGATTACCG", "GATTNACAGATTA"])
def test_hypothetical_scores_are_explanations_under_one_normaliser(kernel, text):
    model, raw = KernelSVC(kernel).fit(X, Y), clone(getattr(kernel, "kernel", kernel))
    scores = np.array([explain(model, x, 1).scores[n // 4] for n, x in enumerate(mutants(text))])
    if kernel != raw.set_params(normalize=False):
        scores *= np.sqrt(raw.diag(mutants(text)) / raw.pair(text, text))
    scores = scores.reshape(-1, 4)
    assert_allclose(hypothetical(model, text), scores - scores.mean(1, keepdims=True), **CLOSE)


@pytest.mark.parametrize(("window", "step"), [(30, 1), (30, 7), (6, 1), (3, 2), (20, 50), (999, 1)])
@pytest.mark.filterwarnings("ignore:most windows")
def test_scan(fitted, window, step, monkeypatch, simd):
    monkeypatch.setattr("structkern.genomics._table._LETTERS_AT_ONCE", 100)
    text = "".join(random_strings(3, 90, 90)) + "NN" + "A" * 40 + random_strings(1, 60, 60)[0]
    windows = [text[at : at + window] for at in range(0, len(text) - window + 1, step)]
    assert_allclose(scan(fitted, text, window, step), fitted.decision_function(windows), **CLOSE)


@pytest.mark.parametrize("kernel", [*WINDOWS, OTHERS[0]], ids=str)
def test_kmer_scores(kernel):
    model, inner = KernelSVR(kernel).fit(X, Y), getattr(kernel, "kernel", kernel)
    every = list(map("".join, product("ACGT", repeat=getattr(inner, "length", 4))))
    if getattr(inner, "reverse_complement", False):
        every = [kmer for kmer in every if kmer <= str(Seq(kmer).reverse_complement())]
    kmers, scores = kmer_scores(model)
    assert kmers == every
    assert_allclose(scores, model.predict(every), **CLOSE)


def test_several_classes_and_rna():
    X, y = motif_strings(60, 3)
    model = KernelSVC(GappedKmerKernel(5, 3, normalize=True)).fit(X, y)
    assert_allclose(scan(model, X[0], len(X[0]), target=2), explain(model, X[0], 2).decision)
    with pytest.raises(ValueError, match="target must be one of"):
        mutagenesis(model, X[0])
    rna = clone(model).fit([text.replace("T", "U") for text in X], y)
    assert_allclose(
        mutagenesis(rna, X[0].replace("T", "U"), target=1),
        mutagenesis(model, X[0], target=1),
        **CLOSE,
    )


def test_what_is_refused(model):
    for other in KernelSVC().fit(random_sets(9), Y[:9]), KernelSVC().fit(["cat", "dog"], [0, 1]):
        with pytest.raises(ValueError, match="scan needs a model of DNA"):
            scan(other, "ACGT", 2)
    with pytest.raises(ValueError, match="feature_weights"):
        kmer_scores(KernelSVC(SpectrumKernel()).fit(X, Y))
    with pytest.raises(ValueError, match="limit is 12"):
        kmer_scores(KernelSVC(GappedKmerKernel(14, 3, normalize=True)).fit(X, Y))
    with pytest.raises(TypeError, match=r"sequence\[1\]: expected a sequence of letters"):
        hypothetical(model, ["ACGT", None])
    with pytest.raises(ValueError, match="step"):
        scan(model, "ACGT", 2, 0)
