"""The GPU back end on 20,000 generated strings of 100 nt: the whole call, copies included.

``python -m benchmarks.gpu`` prints the table, and exits with 1 if a floor is missed.
"""

import argparse
import sys
from functools import partial

import numpy as np
from numpy.testing import assert_allclose

from structkern import AllSubsequenceKernel, GappedKmerKernel, GapWeightedKernel
from structkern.gpu._device import open_gpu

from .harness import Row, generated_dna, race


def seconds(kernel, items, device):
    """The first call, which compiles, also checks the values."""
    assert_allclose(kernel(items[:200], device=device), kernel(items[:200]), rtol=1e-11)
    return race(partial(kernel, items, device=device, progress=False), rounds=3)[0]


def peer_rate(kernel, items):
    """Pairs per second on the GPU. It computes, and is credited with, both triangles."""
    import cupy
    from gkmsvm import one_hot_encode
    from gkmsvm.gram import compute_gram
    from gkmsvm.kernels.direct import DirectGkmKernel

    theirs = DirectGkmKernel(10, 6, normalize=False, include_rc=False)
    encoded = cupy.asarray(np.stack([one_hot_encode(item) for item in items]))

    def call():
        return cupy.asnumpy(compute_gram(theirs, encoded, encoded))

    assert_allclose(call(), kernel(items), rtol=1e-6)
    return len(items) ** 2 / race(call, rounds=3)[0]


def rows(items):
    pairs = len(items) * (len(items) + 1) / 2
    for work, kernel, floor, aim in [
        ("All-subsequence", AllSubsequenceKernel(), 1, 4),
        ("Gap-weighted, length 5", GapWeightedKernel(5), 0.25, 0.7),
    ]:
        rate = pairs * 100**2 / seconds(kernel, items, "cuda") / 1e12
        yield Row(work, f"{rate:.3g} T cells/s", "1 T cells/s", rate, floor, aim)

    kernel = GappedKmerKernel(10, 6)
    rate = pairs / seconds(kernel, items, "cuda")
    try:
        name, theirs, floor = "`gkmsvm-lite` on the GPU", peer_rate(kernel, items[:3000]), 3
    except Exception as error:
        print(f"gkmsvm-lite does not run here: {error!r}", file=sys.stderr)
        name, theirs, floor = "our CPU path on every core", pairs / seconds(kernel, items, "cpu"), 5
    against = f"{name}, {theirs / 1e6:.3g} M pairs/s"
    yield Row(
        "Gapped k-mer (10,6)", f"{rate / 1e6:.3g} M pairs/s", against, rate / theirs, floor, 20
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--count", type=int, default=20_000, help="of strings")
    count = parser.parse_args().count
    try:
        print(f"GPU: {open_gpu(0).name}\n")
    except (ImportError, RuntimeError) as error:
        parser.exit(2, f"{error}\n")
    print("| Work | structkern | Against | Ratio | Floor | Aim |\n|---|---|---|---|---|---|")
    table = list(rows(generated_dna(count)[0]))
    print(*table, sep="\n")
    sys.exit(any(row.ratio < row.floor for row in table))


if __name__ == "__main__":
    main()
