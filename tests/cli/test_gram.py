import shutil
import subprocess

import numpy as np
import pytest

from structkern import AllSubsequenceKernel, KernelSVC
from tests.support import lines, motif_strings

ITEMS, LABELS = motif_strings(40)
ROWS = [("yes" if label else "no", item) for item, label in zip(ITEMS, LABELS, strict=True)]
KERNEL = AllSubsequenceKernel("auto", normalize=True).calibrate(ITEMS[:30])


@pytest.fixture
def gram(run, file, tmp_path):
    def gram(name, *parts):
        files = [file(lines(rows), f"{at}.txt") for at, rows in enumerate(parts)]
        status, _, err = run("gram", *files, "-o", tmp_path / name, "--kernel", "all-subsequence")
        assert status == 0, err
        return tmp_path / name

    return gram


@pytest.mark.parametrize(("name", "load"), [("k.npy", np.load), ("k.tsv", np.loadtxt)])
def test_every_digit_is_kept_and_the_kernel_is_set_on_the_columns(gram, name, load):
    np.testing.assert_array_equal(load(gram(name, ROWS[:30])), KERNEL(ITEMS[:30]))
    against = load(gram(name, ROWS[30:], ROWS[:30]))
    np.testing.assert_array_equal(against, KERNEL(ITEMS[30:], ITEMS[:30]))


@pytest.mark.parametrize(
    ("labels", "written"), [(["-1", "+1"], ["-1", "+1"]), (["1", "01"], ["2", "1"])]
)
def test_libsvm_labels(gram, labels, written):
    rows = gram("k.libsvm", zip(labels, ITEMS[:2], strict=True)).read_text().splitlines()
    assert [row.split()[:2] for row in rows] == [[written[0], "0:1"], [written[1], "0:2"]]


@pytest.mark.skipif(not shutil.which("svm-train"), reason="needs svm-train, from libsvm-tools")
def test_libsvm_trains_the_same_model(gram, tmp_path):
    train, test = gram("train.libsvm", ROWS[:30]), gram("test.libsvm", ROWS[31:], ROWS[:30])
    subprocess.run(["svm-train", "-q", "-t", "4", train, tmp_path / "model"], check=True)
    subprocess.run(["svm-predict", "-q", test, tmp_path / "model", tmp_path / "out"], check=True)
    expected = KernelSVC(KERNEL).fit(ITEMS[:30], LABELS[:30]).predict(ITEMS[31:])
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "out"), expected + 1)


def test_without_a_kernel_labels_choose_one(run, file, tmp_path):
    labelled = run("gram", file(lines(ROWS)), "-o", tmp_path / "k.npy")[2]
    assert "--kernel gapped-kmer" in labelled or "--kernel spectrum" in labelled
    bare = run("gram", file("\n".join(ITEMS)), "-o", tmp_path / "k.npy")[2]
    assert "--kernel all-subsequence" in bare
    assert ".libsvm" in run("gram", file(lines(ROWS)), "-o", tmp_path / "k.txt")[2]
