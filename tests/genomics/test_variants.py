import gzip
import os
import re
import sys

import pysam
import pytest

from structkern import KernelSVC, ReadError, SpectrumKernel, save
from structkern.genomics import score_variants
from tests.genomics.conftest import CONTIGS, fasta
from tests.support import motif_strings

pytestmark = pytest.mark.filterwarnings("ignore:.*(fewer than the|never seen)")
HEADER = "##fileformat=VCFv4.3\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"


def row(chrom, pos, alt, size=1, id=".", ref=None):
    ref = ref or CONTIGS[chrom][pos - 1 : pos - 1 + size].upper()
    return f"{chrom}\t{pos}\t{id}\t{ref}\t{alt}\t.\t.\t.\n"


ROWS = [
    row("chr1", 500, "A,CTT", id="rs1;rs2"),
    row("chr1", 1, "G"),
    row("chr1", 2998, "t", 3),
    row("chr2", 30, "G", 12),
    row("chr2", 1103, "C"),
]


@pytest.mark.parametrize("flank", [None, 0, 3, 40])
def test_scores_follow_the_definition(model, genome, file, flank):
    found = list(score_variants(model, file(HEADER + "".join(ROWS)), genome, flank=flank))
    assert [variant.alt for variant in found] == ["A", "CTT", "G", "t", "G", "C"]
    assert (found[0].id, found[2].id, found[2].pos) == ("rs1;rs2", ".", 1)
    for variant in found:
        text, start = CONTIGS[variant.chrom], variant.pos - 1

        def around(allele, flank, text=text, start=start, ref=variant.ref):
            return text[max(0, start - flank) : start] + allele + text[start + len(ref) :][:flank]

        def kmer_sum(text):
            return sum(model.decision_function([text[at : at + 6] for at in range(len(text) - 5)]))

        alleles = variant.ref, variant.alt
        ref, alt = model.decision_function(
            [around(a, 11 if flank is None else flank) for a in alleles]
        )
        delta_svm = kmer_sum(around(variant.alt, 5)) - kmer_sum(around(variant.ref, 5))
        assert variant[5:] == pytest.approx((ref, alt, alt - ref, delta_svm), abs=1e-9)


def test_files_as_they_are_saved(model, genome, file, tmp_path):
    text = HEADER + "".join(ROWS)
    expected = list(score_variants(model, file(text), genome))
    bare = "".join("\t".join(line.split()[:5]) + "\r\n\r\n" for line in ROWS)
    pysam.tabix_compress(str(genome), str(packed := tmp_path / "genome.fa.gz"))
    for content in gzip.compress(text.encode()), bare, text.replace("\t", "  "):
        assert list(score_variants(model, file(content), packed)) == expected
    declared = text.replace("#CHROM", "##contig=<ID=chr1>\n##contig=<ID=chr2>\n#CHROM")
    source = pysam.VariantFile(file(declared))
    with source, pysam.VariantFile(str(tmp_path / "v.bcf"), "wb", header=source.header) as binary:
        list(map(binary.write, source))
    assert list(score_variants(model, tmp_path / "v.bcf", genome)) == expected


def test_other_names_of_contigs_are_matched_with_one_note(model, genome, file):
    rows = row("chr1", 9, "G") + row("chrM", 9, "G")
    with pytest.warns(UserWarning, match="'1' is taken for 'chr1'") as notes:
        found = list(
            score_variants(model, file(rows.replace("chrM", "MT").replace("chr", "")), genome)
        )
    assert len(notes) == 1
    assert [v[1:] for v in found] == [v[1:] for v in score_variants(model, file(rows), genome)]
    assert [variant.chrom for variant in found] == ["1", "MT"]


def test_a_few_wrong_or_symbolic_alleles_are_skipped_and_counted(model, genome, file):
    odd = [
        row("chr1", 50, "<DEL>,*,G]1:5],A."),
        row("chr1", 60, "."),
        row("chr1", 70, "A", ref="NNN"),
    ]
    with pytest.warns(UserWarning, match="skipped") as notes:
        found = list(score_variants(model, file("".join(ROWS + odd)), genome))
    assert len(found) == 6
    assert "skipped 1 whose REF disagrees with the genome, as at" in str(notes[0].message)
    assert "line 8, where chr1:70 has REF NNN" in str(notes[0].message)
    assert "skipped 5 that are symbolic" in str(notes[1].message)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([row("chr1", at, "A", ref="NN") for at in range(1, 9)], "another build"),
        ([row("chr9", 5, "A", ref="C")], "line 8: .*no contig 'chr9'; it has chr1, chr2, chrM"),
        ([row("chr1", 5000, "A", ref="C")], "line 8: chr1:5000 is past the end.* 3,000 letters"),
        (["chr1\t5e2\t.\tA\tC\t.\t.\t.\n"], "line 8: expected VCF's"),
        ([ROWS[0][:-9]], "cut short"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(saved, genome, file, run, rows, message, tmp_path):
    vcf = file(HEADER + "".join(ROWS + rows))
    for output in (), ("-o", tmp_path / "out.tsv"):
        status, out, err = run("variants", saved, vcf, "--genome", genome, *output)
        assert (status, out, err.count("\n")) == (1, "", 1)
        assert re.search(message, err)
    assert not (tmp_path / "out.tsv").exists()


def test_the_table(model, saved, genome, file, run, tmp_path):
    vcf = file(HEADER + row("chr1", 9, "G", id="=cmd()") + row("chr1", 9, "G", id="007"))
    header, *rows = (
        line.split("\t") for line in run("variants", saved, vcf, "--genome", genome)[1].splitlines()
    )
    [_, variant] = score_variants(model, vcf, genome)
    assert header == list(variant._fields)
    assert rows[1] == list(map(str, variant))
    assert rows[0][2] == "'=cmd()"
    save(KernelSVC(SpectrumKernel()).fit(*motif_strings(20)), tmp_path / "spectrum")
    out = run("variants", tmp_path / "spectrum", vcf, "--genome", genome)[1]
    assert [line.count("\t") for line in out.splitlines()] == [7] * 3


def test_indexes(model, genome, file, monkeypatch):
    vcf = file(ROWS[0])
    with monkeypatch.context() as read_only:
        read_only.setattr(os, "fsync", lambda descriptor: os.close(-1))
        expected = list(score_variants(model, vcf, genome))
    assert not list(genome.parent.glob("*.fai"))
    os.utime(genome, (1, 1))
    assert list(score_variants(model, vcf, genome)) == expected
    assert genome.with_suffix(".fa.fai").exists()
    os.utime(genome.with_suffix(".fa.fai"), (2, 2))
    genome.write_text(fasta({"first": "ACGT" * 99} | CONTIGS))
    assert list(score_variants(model, vcf, genome)) == expected
    with pytest.raises(ReadError, match="bgzip, not gzip"):
        score_variants(model, vcf, file(gzip.compress(genome.read_bytes()), "plain.fa.gz"))


def test_without_the_extra(saved, genome, file, run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysam", None)
    status, _, err = run("variants", saved, file(ROWS[0]), "--genome", genome)
    assert (status, err.count("\n")) == (1, 1)
    assert "structkern[genomics]" in err


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_the_files_of_the_specification(model, data, file):
    for path in sorted((data / "formats" / "vcf").glob("*.vcf")):
        records, contigs = list(pysam.VariantFile(str(path))), {}
        for record in records:
            letters = contigs.setdefault(record.chrom, bytearray(b"C" * 240_000))
            letters[record.start : record.start + len(record.ref)] = (
                record.ref.encode() if record.pos else b""
            )
        text = "".join(
            f">{name}\n{letters.decode()}\n" for name, letters in (contigs or {"1": b"A"}).items()
        )
        expected = [
            (record.chrom, record.pos, record.ref, alt)
            for record in records
            for alt in record.alts or ()
            if alt.isalpha()
            and record.pos
            and contigs[record.chrom][record.start :].startswith(record.ref.encode())
        ]
        found = score_variants(model, path, file(text, f"{path.stem}.fa"))
        assert [(v.chrom, v.pos, v.ref, v.alt) for v in found] == expected
