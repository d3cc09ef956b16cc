"""Reading files, beside Biopython and nltk, and at ten times the size."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from structkern import read

from .harness import Row, race, table


def _rows(what, text, count, peer_name, peer, floor):
    with tempfile.TemporaryDirectory() as folder:
        usual, large = Path(folder, "usual"), Path(folder, "large")
        usual.write_text(text)
        large.write_text(text * 10)
        assert len(read(usual)) == len(peer(usual)) == count
        ours, theirs = race(partial(read, usual), partial(peer, usual))
        yield Row(what, f"{ours:.3f} s", f"{peer_name}, {theirs:.3f} s", theirs / ours, floor)
        ours, tenfold = race(partial(read, usual), partial(read, large), rounds=3)
        against = f"ten of the above, {10 * ours:.2f} s"
        yield Row(
            "The same, ten times as many", f"{tenfold:.2f} s", against, 10 * ours / tenfold, 0.67
        )


def fasta():
    from Bio import SeqIO

    letters = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", "u1"), (100_000, 100))
    records = (row.tobytes().decode() for row in letters)
    text = "".join(f">seq{n} generated\n{s[:60]}\n{s[60:]}\n" for n, s in enumerate(records))
    what = "`read`, 100,000 generated FASTA records"
    yield from _rows(
        what, text, 100_000, "`SeqIO.parse`", lambda p: list(SeqIO.parse(p, "fasta")), 0.67
    )


def treebank():
    import nltk

    def peer(path):
        return [nltk.Tree.fromstring(line) for line in path.read_text().splitlines()]

    trees = table("trees/trec.train.tsv")[1]
    yield from _rows(
        "`read`, the trees of `trec`", "\n".join(trees) + "\n", len(trees), "nltk", peer, 5
    )
