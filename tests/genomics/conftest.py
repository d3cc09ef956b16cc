import textwrap

import pytest

from structkern import GkmKernel, KernelSVC, save
from tests.support import motif_strings, random_strings

# Generated. The second is soft-masked, and has a run of N.
CONTIGS = dict(zip(["chr1", "chr2", "chrM"], random_strings(3, 3000, 3000, seed=7), strict=True))
CONTIGS["chr2"] = CONTIGS["chr2"][:1000].lower() + "N" * 100 + CONTIGS["chr2"][1100:]


def fasta(contigs):
    return "".join(f">{name} x\n{textwrap.fill(text, 60)}\n" for name, text in contigs.items())


@pytest.fixture
def genome(file):
    return file(fasta(CONTIGS), "genome.fa")


@pytest.fixture(scope="session")
def model():
    return KernelSVC(GkmKernel(6, 4, 2, normalize=True)).fit(*motif_strings(60))


@pytest.fixture
def saved(model, tmp_path):
    save(model, tmp_path / "model.skm")
    return tmp_path / "model.skm"
