"""Whether TF-MoDISco finds the Oct4–Sox2 motif in the hypothetical scores of the Nanog model.

``python -m benchmarks.modisco`` needs the ``modisco`` command and h5py: ``pip install modisco``.
"""

import subprocess
import sys
import tempfile

import h5py
import numpy as np

from .harness import DATA

MOTIF = "TTGTTATGCAAAT"


def agreement(consensus):
    """The most letters of the motif that it has at one offset, on either strand."""
    strands = consensus, consensus[::-1].translate(str.maketrans("ACGT", "TGCA"))
    return max(
        sum(a == b for a, b in zip(strand[at:], MOTIF, strict=False))
        for strand in strands
        for at in range(len(strand))
    )


with tempfile.TemporaryDirectory() as folder:
    inputs = [
        (DATA / "nanog" / n).resolve() for n in ("lsgkm.model.txt.gz", "positives.test.fa.gz")
    ]
    for command in (
        [sys.executable, "-m", "structkern", "explain", *inputs, "-o", "a.npz"],
        [
            "modisco",
            "motifs",
            "-s",
            "a.onehot.npz",
            "-a",
            "a.npz",
            "-n",
            "2000",
            "-w",
            "200",
            "-o",
            "found.h5",
        ],
    ):
        subprocess.run(command, check=True, cwd=folder)
    found = []
    with h5py.File(f"{folder}/found.h5") as results:
        for name, pattern in results["pos_patterns"].items():
            consensus = "".join(np.array(list("ACGT"))[pattern["sequence"][:].argmax(axis=1)])
            found.append(agreement(consensus))
            print(name, consensus, f"{found[-1]} of {len(MOTIF)}", pattern["seqlets/n_seqlets"][0])
sys.exit(0 if max(found) >= len(MOTIF) - 1 else 1)
