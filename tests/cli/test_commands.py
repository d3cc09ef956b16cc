import json
import random

import pytest

from structkern import __version__, _native
from structkern.cli import main
from tests.support import motif_strings, random_strings, run_python

ROWS = [(f"0{label}", text) for text, label in zip(*motif_strings(60), strict=True)]


def lines(rows, pattern="{}\t{}\n"):
    return "".join(pattern.format(*row) for row in rows)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.tsv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def evaluate(run):
    def evaluate(*arguments):
        status, out, err = run("evaluate", "--json", *arguments)
        assert status == 0, err
        return json.loads(out)

    return evaluate


def test_info(run, simd):
    status, out, _ = run("info")
    assert status == 0
    assert __version__ in out
    assert f"instruction set  {_native.instruction_set()} " in out


def test_help_loads_no_heavy_library():
    code = "import sys, structkern.cli; print({'numpy', 'sklearn'} & set(sys.modules))"
    assert run_python(code).strip() == "set()"


def test_cross_validation_and_the_flags_that_repeat_it(evaluate, run, file):
    result = evaluate(file(lines(ROWS)))
    assert result["accuracy"] > 0.9
    assert result["auc"] > 0.9
    assert (result["kind"], result["C"], result["n_train"], result["folds"]) == ("dna", 1, 60, 5)
    assert evaluate(file(lines(ROWS)), "--kernel", result["kernel"], "-C", 1) == result
    assert f"accuracy  {result['accuracy']:.4f}" in run("evaluate", file(lines(ROWS)))[1]


def test_cross_validation_does_not_see_its_test_items(evaluate, file):
    noise = zip(random.Random(0).choices("ab", k=200), random_strings(200, 30, 30), strict=True)
    assert evaluate(file(lines(noise)), "-C", "inf")["accuracy"] < 0.65


def test_scores_come_from_the_test_files(evaluate, file):
    flipped = [("01" if label == "00" else "00", text) for label, text in ROWS[40:]]
    train = file(lines(ROWS[:20]), "a"), file(lines(ROWS[20:40]), "b")
    result = evaluate(*train, "--test", file(lines(flipped)))
    assert (result["n_train"], result["n_test"]) == (40, 20)
    assert result["accuracy"] < 0.3
    assert result["auc"] < 0.3


def test_labels_stay_as_typed(evaluate, file):
    rows = [("01", "NA"), ("1", "AN")] * 5
    assert evaluate(file(lines(rows)))["accuracy"] == 1


@pytest.mark.parametrize(
    ("convert", "flags", "kind", "kernel"),
    [
        (lambda text: f"({text[5:8]} {text[8:11]})", [], "tree", "all-subtree:decay=0.4"),
        (lambda text: text.replace("A", "L") * 2, [], "protein", "all-subsequence"),
        (" ".join, [], "text", "all-subsequence"),
        (" ".join, ["--kind", "words"], "words", "all-subsequence"),
        (lambda text: f"{text[:2]} {text[5:9]}", ["--kind", "set"], "set", "all-subset"),
        (lambda text: f"{text[:2]} {text[5:9]}", ["--kernel", "all-subset"], "set", "all-subset"),
    ],
)
def test_kinds(evaluate, file, convert, flags, kind, kernel):
    result = evaluate(file(lines((label, convert(text)) for label, text in ROWS)), *flags)
    assert result["kind"] == kind
    assert result["kernel"].startswith(kernel)
    assert result["accuracy"] > 0.75


@pytest.mark.parametrize(
    "spec",
    [
        "gap-weighted:cumulative=true,decay=0.7,length=4",
        "spectrum:k=4,reverse_complement=true",
        "mismatch:alphabet=ACGT,k=5,mismatches=1",
        "gapped-kmer:k=4,length=6",
        "weighted-degree:degree=3",
        "complete-subtree:decay=0.5",
        "partial-tree:decay=0.4,depth_decay=0.9",
    ],
)
def test_every_kernel_by_name(evaluate, file, spec):
    rows = [(y, f"(s ({text[5:8]} a) {text[0]})") for y, text in ROWS] if "tree" in spec else ROWS
    result = evaluate(file(lines(rows)), "--kernel", spec)
    assert result["kernel"] == spec
    assert result["accuracy"] > 0.8


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + lines(ROWS, "{}\t{}\r\n"),
        lines(ROWS, " {} \t {} \t\t\n\t\n\n"),
        lines(ROWS, '"{}"\t"{}"\n'),
        "My data\n\nLabel\tSequence\n" + lines(ROWS).rstrip(),
        "seq\tclass\n" + lines(ROWS, "{1}\t{0}\n"),
        lines((label, text.lower() if label == "00" else text) for label, text in ROWS),
    ],
    ids=["windows", "padding", "quotes", "title", "swapped", "soft-masked"],
)
def test_files_as_people_save_them(evaluate, file, content):
    assert evaluate(file(content)) == evaluate(file(lines(ROWS)))


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "no items"),
        (lines(ROWS, "{1}\t{0}\n"), [], "the first column must be the class"),
        (lines(ROWS, "{}\t\n"), [], "the column of items is empty"),
        (lines(ROWS, "{},{}\n"), [], "line 1: expected a label, a tab"),
        (lines(ROWS) + "a\tb\tc\n", [], "line 61: expected a label, a tab and an item, not 3"),
        (lines(ROWS) + "\tACGT\n", [], "line 61: the label is empty"),
        ("v1\tv2\n" + lines(ROWS), [], "header"),
        (lines(ROWS).encode("utf-16"), [], "UTF-8"),
        ("a\t(a b)\nb\t(a c)\na\t(a\nb\t(b)\n", [], "line 3: not a bracketed tree"),
        (lines(ROWS[:6]), [], "--test"),
        (lines(ROWS), ["--kernel", "rbff"], "all-subsequence"),
        (lines(ROWS), ["--kernel", "all-subsequence:decai=1"], "decai"),
        (lines(ROWS), ["--kernel", "all-subsequence:decay=-1"], "decay"),
        (lines(ROWS), ["--kernel", "all-subtree", "--kind", "dna"], "--kind tree"),
        (lines(ROWS), ["-C", "0"], "-C"),
        (lines(ROWS), ["--test", "missing.tsv"], "missing.tsv"),
        (
            lines(ROWS) + "00\t" + "A" * 900,
            ["--kernel", "all-subsequence:decay=1,normalize=false"],
            "normalize",
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_one_line(run, file, content, flags, message):
    status, out, err = run("evaluate", file(content), *flags)
    assert status != 0
    assert out == ""
    assert len(err.splitlines()) <= 2
    assert message in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("command", "floor"),
    [
        ("strings/sms.tsv --kernel all-subsequence -C 1", 0.98),
        ("strings/splice.tsv --kernel all-subsequence -C 10", 0.74),
        ("strings/16s_phylum.tsv --kernel all-subsequence -C 10", 0.96),
        ("trees/trec.train.tsv --test trees/trec.test.tsv --kernel all-subtree -C 10", 0.89),
        ("sets/r8.train.tsv --test sets/r8.test.tsv --kind set --kernel all-subset -C 10", 0.93),
    ],
)
def test_accuracy_on_real_data(evaluate, data, monkeypatch, command, floor):
    monkeypatch.chdir(data)
    assert evaluate(*command.split())["accuracy"] >= floor
