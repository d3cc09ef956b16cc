import csv
import io
import warnings

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from structkern import ReadError, Tree, read
from tests.support import lines, motif_strings

ITEMS, CLASSES = motif_strings(12)
LABELS = [f"0{label}" for label in CLASSES]
ROWS = list(zip(LABELS, ITEMS, [f"gene{n}" for n in range(12)], strict=True))
MESSAGES = [
    ("ham", "See you at noon, by the gate; bring £5"),
    ("spam", 'You have "won", call now on this number'),
    ("ham", "The café is shut, so try the other one"),
    ("spam", "Free entry, free prizes, free everything"),
] * 2


def quietly(*paths, **options):
    with warnings.catch_warnings(action="ignore"):
        return read(*paths, **options)


def delimited(rows, separator, **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize(
    "content",
    [
        lines(ROWS),
        "\ufeff" + lines(ROWS, "{}\t{}\r\n"),
        lines(ROWS, "{}\t{}\r").rstrip(),
        lines(ROWS, " {} \t {} \t\t\n\t\n\n"),
        lines(ROWS, '"{}"\t "{}" \n'),
        lines(ROWS, "{1}\t{0}\n"),
        lines(ROWS, "{2}\t{1}\t{0}\n").lower(),
        lines(ROWS, "\t{}\t{}\n"),
        "My data\n\nLabel\tSequence\n" + lines(ROWS),
        "Exported today\t\n# by the lab\n" + lines(ROWS),
        "v1\tv2\n" + lines(ROWS),
        "seq\tclass\n"
        + lines(ROWS[:6], "{1}\t{0}\n")
        + "seq\tclass\n"
        + lines(ROWS[6:], "{1}\t{0}\n"),
        "\tsite\tbound\n" + "".join(f"{n}\t{r[1]}\t{r[0]}\n" for n, r in enumerate(ROWS)),
    ],
    ids=lambda content: repr(content[:20]),
)
def test_as_people_save_them(file, content, separator):
    data = quietly(file(content.replace("\t", separator), "data.txt"))
    assert (data.items, data.labels, data.kind) == (ITEMS, LABELS, "dna")


@pytest.mark.parametrize("separator", "\t,;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("header", [[], [("v1", "v2")]])
def test_prose(file, separator, quoting, header):
    rows = [*MESSAGES, ("ham", "two\nlines"), ("spam", "long " * 50_000 + "cell")]
    data = quietly(file(delimited([*header, *rows], separator, quoting=quoting), "data.txt"))
    assert list(zip(data.labels, data.items, strict=True)) == rows


@given(st.lists(st.text('ab,;\t"\n é', min_size=1).map(lambda text: f"x{text}x"), min_size=1))
def test_any_text_survives_a_csv_file(file, texts):
    rows = [("text", "label"), *((text, "a") for text in texts)]
    assert read(file(delimited(rows, ","), "data.csv")).items == texts


def test_stray_quotes_between_tabs_are_text(file):
    texts = ['"Go', "on then", 'if you must"', '"quoted"']
    assert read(file(lines(zip("abab", texts, strict=True)))).items == texts


def test_sentences_with_commas_are_not_a_table(file):
    texts = ["Well, so be it", "No, not today", "If you must, go"]
    data = read(file("\n".join(texts), "data.txt"))
    assert (data.items, data.labels, data.ids) == (texts, None, ["1", "2", "3"])


def test_na_and_leading_zeros_stay_as_typed(file):
    data = read(file("01,NA\n1,NAN\n", "data.csv"))
    assert (data.items, data.labels) == (["NA", "NAN"], ["01", "1"])


def test_labels_that_look_like_fasta(file):
    assert read(file(">50K\ta b\n<=50K\tc d\n")).labels == [">50K", "<=50K"]


def test_columns_by_name_or_number(file):
    path = file("a,b,c,d\n" + lines(ROWS, "{2},{0},x{0},{1}\n"))
    with pytest.raises(ReadError, match=r"2 \('b'\), 3 \('c'\)\? Use --label"):
        read(path)
    data = read(path, label="B")
    assert (data.items, data.labels, data.ids[0]) == (ITEMS, LABELS, "gene0")
    assert read(path, label=3, column="1").items[0] == "gene0"
    with pytest.raises(ReadError, match="--column e names no column"):
        read(path, column="e")


def test_a_first_row_that_may_be_a_header(file):
    path = file("colour,animal\n" + "red,foxes\nred,robins\ngrey,wolves\ngrey,herons\n")
    with pytest.raises(ReadError, match=r"line 1.*--no-header"):
        read(path)
    assert (len(read(path, header=True)), len(read(path, header=False))) == (4, 5)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("My data\n" + lines(ROWS), "line 1: skipped 'My data' as a title"),
        (lines(ROWS) + "Total\t12\n", "line 13: skipped a row of totals"),
        (lines(ROWS) + "00\t\n", "line 13: the item is empty"),
    ],
)
def test_nothing_is_dropped_in_silence(file, content, message):
    with pytest.warns(UserWarning, match=message):
        assert read(file(content)).items[:12] == ITEMS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lines(ROWS) + "00 ACGT\n", "line 13: expected 2 columns, not 1"),
        ("00\n" + lines(ROWS), "line 1: expected 2 columns, not 1"),
        ("\tACGTACGT\n" + lines(ROWS), "line 1: the label is empty"),
        (lines(ROWS, "{},{}\n") + "00,AC,GT\n", "line 13: expected 2 columns, not 3.*quote"),
        ('a,b c\nb,"c d\na,e f\nb,g "h" i\n', "line 2: a cell opens a quote"),
        (lines(ROWS, "{0},{1},{1}\n"), "which column holds the items.*--column"),
        ("a;1,234;2\nb;5,678;3\n" * 2, "line 1: the comma in 1,234.*--decimal"),
        ("a;1,5;2\nb;2,5;3\n" * 3 + "b;1.5;2\n", "line 7: '1.5' is not a number with"),
    ],
)
def test_a_doubt_names_its_cause(file, content, message):
    with pytest.raises(ReadError, match=message):
        read(file(content, "data.txt"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_excels_encodings(file, encoding):
    path = file(lines(MESSAGES).encode(encoding))
    with pytest.raises(ReadError, match=f"line 1: .*--encoding {encoding[:6]}"):
        read(path)
    assert read(path, encoding=encoding).items == [text for _, text in MESSAGES]


def test_the_line_of_a_bad_byte(file):
    with pytest.raises(ReadError, match="line 5001: this is not UTF-8"):
        read(file(b"a\tsome text\n" * 5000 + b"b\tcaf\xe9\n"))


@pytest.mark.parametrize(
    "content",
    [
        "x,y,z,species\n1234.5,2,-0.5,a\n3,4,1e3,b\n",
        "label;x;y;z\na;1.234,5;2;-0,5\nb;3;4;1E3\n",
        'x,y,class,z\n"1,234.5",2,a,−0.5\n3,4,b,1000\n',
    ],
)
def test_vectors(file, content):
    data = read(file(content), kind="vector")
    np.testing.assert_array_equal(data.items, [[1234.5, 2, -0.5], [3, 4, 1000]])
    assert data.labels == ["a", "b"]


def test_measurements_lose_their_decimal_commas_and_classes_do_not(file):
    assert read(file("1,5;ACGT\n2,25;CCGT\n")).labels == ["1.5", "2.25"]
    assert read(file("1,2;ACGT\n1,3;CCGT\n" * 2)).labels[:2] == ["1,2", "1,3"]


def test_trees_in_cells(file):
    assert read(file("(S (, ,) a)\tx\n(S b c)\ty\n" * 2)).items[0] == Tree.from_bracketed(
        "(S (, ,) a)"
    )
    data = read(file("x\t(a,(b,c));\ny\t((c,b),a);\n"))
    assert data.items[0] == data.items[1]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in [
        ["Sites"],
        [],
        ["ID", "Sequence", "Class"],
        *((n, x, n % 2) for n, x in enumerate(ITEMS)),
    ]:
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    with pytest.warns(UserWarning, match="not 'Sheet'|row 1: skipped 'Sites'") as caught:
        data = read(tmp_path / "data.xlsx")
    assert len(caught) == 2
    assert (data.items, data.labels[:2], data.ids[:2]) == (ITEMS, ["0", "1"], ["0", "1"])


@pytest.mark.parametrize(
    "rows",
    [
        [("VERB", "run"), ("NOUN", "tree"), ("ADJ", "big")],
        [("pos", "great movie"), ("neg", "bad text")],
        [("spam", "New message"), ("ham", "see you at noon"), ("ham", "ok")],
        [("en", "good morning"), ("id", "selamat pagi"), ("fr", "bonjour")],
        [("non-" * (n % 2) + "immunogenic-peptides", f"item {n}") for n in range(20)],
        [("strong", "ACGTACGT"), ("average", "GGGTACGT"), ("weak", "TTTTACGT")],
        [("#happy", "good day"), ("#sad", "bad day")],
        [("Bacteria;Firmicutes;", "ACGTACGT"), ("Bacteria;Chlorobi;", "ACGTTCGT")],
        [(str(n), item) for n, item in enumerate(ITEMS[:4], 1)],
        [("a", "hello there")] * 90_000 + [("b", '"unclosed'), ("a", "ok")],
    ],
    ids=lambda rows: rows[-1][0],
)
def test_label_tab_item_is_always_just_that(file, rows):
    data = read(file(lines(rows)))
    assert list(zip(data.labels, data.items, strict=True)) == rows


@pytest.mark.parametrize(
    ("header", "row", "item", "label"),
    [
        ("acc_x,acc_y,acc_z,gait", "1.{n},2,3.5,{y}", "[1.  2.  3.5]", "a"),
        ("age,body mass index,Outcome", "5,2{n}.5,{y}", "[ 5.  20.5]", "a"),
        (",u,v,label", "{n}{n}7,1.{n},2,{y}", "[1. 2.]", "a"),
        ("400,410,class", "1.{n},2,{y}", "[1. 2.]", "a"),
        ("AAAA,AAAC,label", "{n}{n},2,{y}", "[0. 2.]", "a"),
        (",seq", "{n}{n}7,ACGT", "ACGT", None),
        ("0,1", "{y},ACGT", "ACGT", "a"),
        ("word,label", "word,{y}", "word", "a"),
        ("review,label,set", "film {n},{y},train", "film 0", "a"),
        (
            "protein,epitope,label",
            "P1{n}," + "MKVLW" * 4 + "{y}{y}{y}{y}{y}" * 4 + ",{y}",
            "MKVLW" * 4 + "A" * 20,
            "a",
        ),
        ("name,gender", "Kim{n},{y}", "Kim0", "a"),
        (
            "comment,likes,score,label",
            "this is the comment of row {n},1,2,{y}",
            "this is the comment of row 0",
            "a",
        ),
        ("seq,host", "r{n},ACGT,{y}", "ACGT", "a"),
    ],
)
def test_exports(file, header, row, item, label):
    rows = [row.format(n=n, y="ab"[n % 2]) for n in range(20)]
    data = read(file("\n".join([header, *rows]), "data.csv"))
    assert (len(data), str(data.items[0]), data.labels and data.labels[0]) == (20, item, label)


def test_a_feature_with_gaps_is_not_passed_over(file):
    with pytest.raises(ReadError, match="line 2: 'NA' is not a number"):
        read(file("a,b,c,label\n" + "1,2,NA,x\n1,3,4.5,y\n" * 5))


def test_a_guessed_column_of_labels_yields_to_the_file_names(file):
    paths = [file("seq,length\nACGT,4\nACGTA,5\n", f"{name}.csv") for name in ("on", "off")]
    with pytest.warns(UserWarning, match="--label filename"):
        read(*paths)
    assert read(*paths, label="filename").labels == ["on", "on", "off", "off"]
