"""Timing, the public data, and the rows of the table."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

from structkern import read

DATA = Path(os.environ.get("STRUCTKERN_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass
class Row:
    work: str
    ours: str
    against: str
    ratio: float
    floor: float
    aim: float | None = None

    def __str__(self):
        aim = f"{self.aim:g} ×" if self.aim else ""
        missed = "" if self.ratio >= self.floor else " (missed)"
        cells = self.work, self.ours, self.against, f"{self.ratio:.2f} ×{missed}"
        return f"| {' | '.join(cells)} | {self.floor:g} × | {aim} |"


def race(*calls, rounds=5):
    """The best time of each call. They take turns, so that a busy machine slows all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for position, call in enumerate(calls):
            start = time.perf_counter()
            result = call()
            best[position] = min(best[position], time.perf_counter() - start)
            del result  # freeing it is not part of the call
    return best


def one_core():
    """For calls that take no n_jobs: inside this, n_jobs=None means one thread."""
    return mock.patch("structkern.gram._workers._cores", return_value=1)


def table(*names):
    """The labels and the items of ``label<TAB>item`` files."""
    lines = [line for name in names for line in (DATA / name).read_text("utf-8").split("\n")]
    labels, items = zip(*(line.split("\t", 1) for line in lines if line), strict=True)
    return list(labels), list(items)


def generated_dna(count, seed=0, noise=0.0):
    """Strings of 100 nt. Every other one has a motif in its middle, 30% of it left to chance.

    ``noise`` is the share of labels that are flipped.
    """
    rng, labels = np.random.default_rng(seed), np.arange(count) % 2
    letters = rng.choice(np.frombuffer(b"ACGT", np.uint8), (count, 100))
    planted = (rng.random((count, 10)) < 0.7) & (labels[:, None] == 1)
    letters[:, 45:55] = np.where(planted, np.frombuffer(b"TGACTCAGCA", np.uint8), letters[:, 45:55])
    return [row.tobytes().decode() for row in letters], labels ^ (rng.random(count) < noise)


def genome(name):
    return "".join((DATA / "genomes" / f"{name}.fasta").read_text().splitlines()[1:]).upper()


def gue(name):
    """The labels and the sequences of a GUE file, such as ``tf0.train``."""
    data = read(DATA / "gue" / f"{name}.csv.gz")
    return np.array(data.labels, int), data.items
