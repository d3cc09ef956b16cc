import bz2
import gzip
import io
import lzma
import random
import warnings

import nltk
import openpyxl
import pytest
from Bio import SeqIO
from xopen import xopen

from structkern import ReadError, Tree, read

FASTA = ">a one class=x\nacgt\nACGT\n>b two class=y\nGGCC\n"
FASTQ = "@a\nACGT\n+\n@III\n@b\nGG\nCC\n+b\n+I\nII\n"
TREEBANK = "( (S (NP a\u00a0b)\n\t(VP \\) (: ;))) )\n\n(A(B(c))) (A (B c))\n"
NEWICK = "[&R; x]\n('a; b (c)':0.1,d);\n(d,\n'a; b (c)');"
CONLLU = """# sent_id = s1
# topic = pets
1-2\tThecat\t_\t_\t_\t_\t_\t_\t_\t_
1\tThe\tthe\tDET\t_\t_\t2\tdet\t_\t_
2\tcat\tcat\tNOUN\t_\t_\t3\tnsubj\t_\t_
2.1\tis\tbe\tAUX\t_\t_\t_\t_\t_\t_
3\tsleeps\tsleep\tVERB\t_\t_\t0\troot\t_\t_
4\t.\t.\tPUNCT\t_\t_\t3\tpunct\t_\t_
"""
TABLE = 'id,label,text\n1,a,"x, ""y"""\n2,b,z\n3,a,(p q)\n'
SAMPLES = {"fasta": FASTA, "fastq": FASTQ, "treebank": TREEBANK, "newick": NEWICK}
SAMPLES |= {"conllu": CONLLU, "csv": TABLE, "tsv": "a\t1\t2\nb\t3\t4\n" * 2, "lines": "a b\nc\n"}


def test_sequences(file):
    data = read(file(FASTA))
    assert (data.items, data.labels, data.ids) == (["ACGTACGT", "GGCC"], None, ["a", "b"])
    assert read(file(FASTA), label="header").labels == ["a one class=x", "b two class=y"]
    assert read(file(FASTA), label="class").labels == ["x", "y"]
    assert read(file(">a OS=Mus caroli OX=1\nMK\n>b [os=E. coli]\nMK\n"), label="OS").labels == [
        "Mus caroli",
        "E. coli",
    ]
    assert read(file(FASTA), kind="text").items[0] == "acgtACGT"
    assert read(file(">p\nmkvl\n")).kind == "protein"
    assert read(file(FASTQ)).items == ["ACGT", "GGCC"]


def test_trees(file):
    first, second, third = read(file(TREEBANK)).items
    assert first == Tree("S", [Tree("NP", ["a\u00a0b"]), Tree("VP", [")", Tree(":", [";"])])])
    assert second == third
    assert read(file(TREEBANK), kind="words").items[1] == ["c"]
    assert read(file(NEWICK)).items == [Tree("", ["a; b (c)", "d"])] * 2
    assert read(file("(a " * 100_000 + ")" * 100_000)).items[0].size == 100_000


def test_conllu(file):
    data = read(file(CONLLU), label="topic")
    tree = "(root (nsubj (det (DET The)) (NOUN cat)) (VERB sleeps) (punct (PUNCT .)))"
    assert (str(data.items[0]), data.labels, data.ids) == (tree, ["pets"], ["s1"])
    assert read(file(CONLLU), kind="words").items == [["The", "cat", "sleeps", "."]]


@pytest.mark.parametrize("format", SAMPLES)
def test_every_format_however_it_arrives(file, format, monkeypatch, tmp_path):
    def contents(path):
        data = read(path)
        assert f" as {format}" in data.notes[0]
        return str(data.items), data.labels, data.ids

    raw = SAMPLES[format].encode()
    clean = contents(file(raw, "data"))
    with xopen(tmp_path / "data.zst", "wb", threads=0) as packed:
        packed.write(raw)
    assert contents(tmp_path / "data.zst") == clean
    windows = b"\xef\xbb\xbf\r\n" + raw.replace(b"\n", b"\r\n") + b"\r\n\r\n"
    for content in windows, gzip.compress(raw), bz2.compress(raw), lzma.compress(raw):
        assert contents(file(content, "data.gz")) == clean
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))
        assert contents("-") == clean


def test_files_are_labelled_by_their_names(file):
    paths = file(FASTA, "bound.fa"), file(gzip.compress(FASTQ.encode()), "E.coli.fq.gz")
    assert read(*paths).labels == ["bound", "bound", "E.coli", "E.coli"]
    assert read(file("x\n", "a.txt"), file("y\n", "b.txt")).ids == ["a.txt:1", "b.txt:1"]
    with pytest.raises(ReadError, match=r"bound\.fa: found no labels, though"):
        read(file("a\tACGT\n"), paths[0])


@pytest.mark.parametrize(
    ("table", "label"),
    [
        ("b\ty\na\tx\n", None),
        ("class,id\nx,>a one\ny,b\n", None),
        ("a  x\nb  y\n", None),
        ("Samples\nname;site;host\na;1;x\nb;2;y\n", "Host"),
    ],
)
def test_a_label_file(file, table, label):
    with warnings.catch_warnings(action="ignore"):
        data = read(file(FASTA), label_file=file(table, "labels"), label=label)
    assert data.labels == ["x", "y"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("a\tx\n", "no label for the id 'b' of .*line 4"),
        ("a\tx\nb\ty\na\ty\n", "line 3: the id 'a' has two labels"),
        ("a\tx\t1\nb\ty\t2\n", "--label"),
    ],
)
def test_a_label_file_that_does_not_fit(file, table, message):
    with pytest.raises(ReadError, match=message):
        read(file(FASTA), label_file=file(table, "labels"))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (FASTA.rstrip() + FASTA, {}, "line 4: this record holds a '>'"),
        (FASTA, {"label": "host"}, "line 1: found no label"),
        (FASTA, {"kind": "tree"}, "line 1: not a bracketed tree"),
        (FASTA, {"kind": "DNA!"}, "kind must be one of"),
        (FASTA, {"encoding": "ansii"}, "no encoding"),
        (gzip.compress(FASTA.encode(), mtime=0)[:-9], {}, "cut short"),
        (b"PK\x03\x04 and so on", {}, "workbook"),
        (TREEBANK + "(A (B c)\n(A b)\n", {}, "line 5: not a bracketed tree"),
        (TREEBANK + "(A b))\n", {}, "line 5: not a bracketed tree"),
        (NEWICK + "\n(a,b;", {}, "line 5: not a Newick tree"),
        (CONLLU.replace("3\tnsubj", "1\tnsubj"), {}, "line 4: .* cycle"),
        (CONLLU.replace("3\tpunct", "0\tpunct"), {}, "2 roots"),
        (CONLLU.replace("3\tpunct", "9\tpunct"), {}, "line 8: the head '9'"),
        (CONLLU, {"label": "genre"}, "it has sent_id, topic"),
        ("\n \n", {}, "no items"),
    ],
)
def test_an_error_says_where_and_why(file, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(file(content), **options)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", [*SAMPLES, "xlsx", "gzip"])
def test_damaged_files_give_a_result_or_a_read_error(file, format):
    sample = SAMPLES.get(format, TABLE).encode()
    if format == "xlsx":
        book, saved = openpyxl.Workbook(), io.BytesIO()
        book.active.append(["a", "ACGT"])
        book.save(saved)
        sample = saved.getvalue()
    sample = gzip.compress(sample, mtime=0) if format == "gzip" else sample
    rng, outcomes = random.Random(0), set()
    for _ in range(300):
        content = bytearray(sample)
        for _ in range(rng.randint(0, 4)):
            at = rng.randint(0, len(content))
            junk = rng.choices(b"\n\n\t\f ,;\"'()[]>@+#\\01_a\0\xff", k=rng.randint(0, 3))
            content[at : at + rng.choice([0, 1, 3, 1000])] = junk
        options = {
            "format": rng.choice([None, None, *SAMPLES]),
            "label": rng.choice([None, None, 1]),
        }
        try:
            data = read(file(bytes(content)), **options)
        except ReadError:
            outcomes.add("refused")
        else:
            assert len(data.items) == len(data.ids) == len(data.labels or data.ids) > 0
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.filterwarnings("ignore:.*(title|empty)")
def test_public_files(data):
    def files(folder):
        found = [p for p in (data / "formats" / folder).rglob("*") if "LICENSE" not in p.name]
        assert found
        return [path for path in found if path.is_file()]

    for path in files("fasta") + files("fastq"):
        with xopen(path, threads=0) as text:
            format = "fastq" if ".fastq" in path.name else "fasta-pearson"
            format = "fasta-blast" if "blast" in path.name else format
            expected = [(r.id, str(r.seq).upper()) for r in SeqIO.parse(text, format)]
        found = read(path)
        assert list(zip(found.ids, found.items, strict=True)) == expected
    for path in files("fastq_invalid"):
        with pytest.raises(ReadError, match=r"line \d+"):
            read(path)
    for path in files("treebank"):
        expected = nltk.Tree.fromstring(f"(all {path.read_text()})")
        words = [[word for word, tag in tree.pos() if tag != "-NONE-"] for tree in expected]
        assert read(path, kind="words").items == words
    for path in files("newick"):
        trees = read(path, supports=True).items
        assert [tree.canonical() for tree in trees] == trees
    for path in files("conllu"):
        assert len(read(path)) == path.read_text().count("# sent_id")
    assert {read(path).kind for path in files("labelled")} == {"dna"}
    assert read(data / "formats/labelled/promoters.data").items == (
        read(data / "strings/promoters.tsv").items
    )
