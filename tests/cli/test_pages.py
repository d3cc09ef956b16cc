import csv
import io
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

from structkern import KernelSVC, SpectrumKernel, Tree, explain, load, save
from tests.support import chain, lines, motif_strings, random_strings

ITEMS, LABELS = motif_strings(40)
HOSTILE = "<script>alert('$x$')</script>\"&amp;"
OURS = {
    "html",
    "meta",
    "title",
    "style",
    "h1",
    "h2",
    "h3",
    "p",
    "b",
    "small",
    "code",
    "div",
    "span",
}
OURS |= {
    "table",
    "tr",
    "th",
    "td",
    "figure",
    "figcaption",
    "img",
    "svg",
    "g",
    "text",
    "rect",
    "path",
}


class Page(HTMLParser):
    """What a browser would see, checked to be one safe file."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)
        assert len(html.encode()) < 5e6
        assert set(self.tags) <= OURS

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        for name, value in attributes:
            assert not name.startswith("on")
            assert name not in ("src", "href") or value.startswith("data:image/png")

    def handle_data(self, data):
        self.text += data


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows([("id", "label", "item"), *rows])
    return text.getvalue()


@pytest.mark.parametrize("kind", ["dna", "text", "words", "set", "tree"])
def test_users_text_stays_text(run, file, tmp_path, kind):
    def item(text):
        words = [HOSTILE, text[5:10], text[:2]]
        return {"dna": text, "tree": str(Tree(words[1], words))}.get(kind, " ".join(words))

    labels = [f"{HOSTILE}{(y + (at == 7)) % 2}" for at, y in enumerate(LABELS)]  # one is wrong
    data = file(
        as_csv((f"{HOSTILE}{at}", labels[at], item(ITEMS[at])) for at in range(40)), "<b>.csv"
    )
    model, flags = tmp_path / "m", ["--kind", kind, "-C", 1]
    assert run("evaluate", data, *flags, "--report", tmp_path / "report.html")[0] == 0
    assert run("fit", data, *flags, "-o", model)[0] == 0
    assert run("explain", model, data, "-o", tmp_path / "page.html")[0] == 0
    report, page = (Page((tmp_path / f"{name}.html").read_text()) for name in ("report", "page"))
    assert report.tags.count("img") == 4
    assert f"{HOSTILE}7: {HOSTILE}0, predicted as {HOSTILE}1" in report.text
    assert page.tags.count("h3") == 40
    assert ("svg" in page.tags) == (kind in ("dna", "tree"))
    assert f"{HOSTILE}39 predicted as {HOSTILE}1" in page.text


@pytest.mark.parametrize(("classes", "flags"), [(10, []), (3, ["--test"]), (2, ["--regression"])])
def test_other_reports(run, file, tmp_path, classes, flags):
    data = file(lines(zip(*motif_strings(60, classes)[::-1], strict=True)))
    flags = [*flags, data] if flags == ["--test"] else flags
    status, out, _ = run(
        "evaluate", data, *flags, "--kernel", "spectrum", "--report", tmp_path / "r"
    )
    report = Page((tmp_path / "r").read_text())
    assert status == 0
    assert out.split()[1] in report.text
    assert "C = 100" in report.text
    assert report.tags.count("img") == (3 if "--regression" in flags else 4)


def test_a_report_does_without_what_it_cannot_explain(run, file, tmp_path):
    data = file("a\t(x y)\nb\t(x y z)\n" * 6 + "a\t(x y z)\n")
    flags = "--kernel", "all-subtree:labels=false", "--report"
    assert run("evaluate", data, *flags, tmp_path / "r")[0] == 0
    assert "No picture: cannot explain labels=False" in Page((tmp_path / "r").read_text()).text
    assert "name a file" in run("evaluate", data, *flags, "-")[2]


def test_a_report_needs_matplotlib_and_says_so_first(run, file, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "structkern[plot]" in run("evaluate", file(""), "--report", tmp_path / "r.html")[2]


def test_the_table_of_scores(run, file, tmp_path):
    save(KernelSVC(SpectrumKernel(normalize=True)).fit(ITEMS, LABELS), tmp_path / "m")
    status, out, _ = run("explain", tmp_path / "m", file(f">a\n{ITEMS[0]}\n"), "--target", "1")
    header, *rows = csv.reader(io.StringIO(out), delimiter="\t")
    assert (status, header) == (0, ["id", "target", "position", "part", "score"])
    assert [row[:4] for row in rows] == [["a", "1", str(n), c] for n, c in enumerate(ITEMS[0], 1)]
    expected = explain(load(tmp_path / "m"), ITEMS[0], 1).scores
    np.testing.assert_array_equal([float(row[4]) for row in rows], expected)
    assert "classes 0, 1" in run("explain", tmp_path / "m", file("ACGT"), "--target", "2")[2]


def test_a_wrong_item_is_named_by_its_file_and_line(run, file, tmp_path):
    save(KernelSVC(SpectrumKernel(reverse_complement=True)).fit(ITEMS, LABELS), tmp_path / "m")
    err = run("explain", tmp_path / "m", file(">a\nACGT\n>b\nAC!T\n", "new.fa"))[2]
    assert "new.fa, line 3: reverse_complement" in err.splitlines()[-1]


def test_a_full_page_says_so(run, file, tmp_path):
    save(KernelSVC(SpectrumKernel(normalize=True)).fit(ITEMS, LABELS), tmp_path / "m")
    data = file("\n".join(random_strings(30, 5000, 5000)))
    assert "the page is full" in run("explain", tmp_path / "m", data, "-o", tmp_path / "p.html")[2]
    page = Page((tmp_path / "p.html").read_text())
    assert "The page is full" in page.text
    assert "of 5,000" in page.text


@pytest.mark.filterwarnings("ignore:.*never seen")
def test_a_notebook_shows_any_item():
    model = KernelSVC().fit(ITEMS, LABELS)
    assert Page(explain(model, "")._repr_html_()).text.startswith("Decision")
    words = KernelSVC().fit(["cat", "a cat", "dog", "a dog"], [0, 0, 1, 1])
    assert "svg" not in Page(explain(words, "cat")._repr_html_()).tags
    assert "a\\x00\\ud800" in Page(explain(words, "a\0\ud800")._repr_html_()).text
    model = KernelSVC().fit([chain(2), chain(3), chain(2, "b"), chain(3, "b")], [0, 0, 1, 1])
    assert "4,971 weaker" in Page(explain(model, chain(5000))._repr_html_()).text
