"""Against a build of an earlier commit: ``python benchmarks/released.py [WORK ...]``.

Two processes take turns on one core, on every instruction set. The first run builds that commit.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
from harness import table  # as a script, since `benchmarks` would be the other build's

import structkern as sk

COMMIT, ROOT = "1a717e1", Path(__file__).parents[1]
NOISE = 1.05  # by which a wider instruction set may seem slower


def gram(kernel, name, parse=str):
    return partial(kernel, list(map(parse, table(name)[1])), n_jobs=1, progress=False)


def solver():
    labels, items = table("strings/EP300.train.tsv", "strings/EP300.test.tsv")
    items = [item.upper() for item in items]
    matrix = sk.AllSubsequenceKernel("auto", normalize=True).calibrate(items)(items, progress=False)
    model = sk.KernelSVC("precomputed", C=100, n_jobs=1)
    return lambda: model.fit(matrix, labels).dual_objective_


def words(text):
    return set(text.split())


EP300, TREC = "strings/EP300.train.tsv", "trees/trec.train.tsv"
# The title, the floor on the widest instruction set, and the aim.
WORK = {
    "subsequence": ("All-subsequence, `EP300`", 1.3, "80% of the limit"),
    "trec": ("All-subtree, `trec`", 1.3, "2 ×"),
    "sentiment": ("All-subtree, `sentiment`", 1.3, "2 ×"),
    "subset": ("All-subset, `r8`", 1.2, "2 ×"),
    "partial": ("Partial tree, `trec`", 2, "5 ×"),
    "gapped": ("Gapped k-mer (10,6), both strands, `EP300`", 1.5, "3 ×"),
    "degree": ("Weighted degree 20, `EP300`", 0.9, ""),
    "solver": ("`fit`, precomputed 4,000 × 4,000, C = 100", 1.5, "2.5 ×"),
}
CALLS = {
    "subsequence": lambda: gram(sk.AllSubsequenceKernel(), EP300, str.upper),
    "trec": lambda: gram(sk.AllSubtreeKernel(0.4), TREC),
    "sentiment": lambda: gram(sk.AllSubtreeKernel(0.4), "trees/sentiment.train.tsv"),
    "subset": lambda: gram(sk.AllSubsetKernel(), "sets/r8.train.tsv", words),
    "partial": lambda: gram(sk.PartialTreeKernel(), TREC),
    "gapped": lambda: gram(sk.GappedKmerKernel(10, 6, True), EP300, str.upper),
    "degree": lambda: gram(sk.WeightedDegreeKernel(20), EP300, str.upper),
    "solver": solver,
}


def serve():
    """For each line that names a work and an instruction set, print its time and a checksum."""
    call_of = cache(lambda name: CALLS[name]())
    for name, instruction_set in map(str.split, sys.stdin):
        call, os.environ["STRUCTKERN_SIMD"] = call_of(name), instruction_set
        start = time.perf_counter()
        result = call()
        print(time.perf_counter() - start, np.log1p(result[::7]).sum(), flush=True)
        del result


def server(folder):
    settings = os.environ | {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT / 'benchmarks'}"}
    command = [sys.executable, "-P", "-c", "import released; released.serve()"]
    return subprocess.Popen(command, env=settings, stdin=-1, stdout=-1, text=True, bufsize=1)


def built(folder):
    if not list(folder.glob("structkern/_native/*.so")):
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        subprocess.run(
            [sys.executable, "setup.py", "-q", "build_ext", "-i"], cwd=folder, check=True
        )
    return folder


def race(servers, name, sets, rounds):
    """The best time of each instruction set and build."""
    results = np.empty((rounds, len(sets), len(servers), 2))
    for round, at, side in np.ndindex(results.shape[:3]):
        print(name, sets[at], file=servers[side].stdin)
        results[round, at, side] = servers[side].stdout.readline().split()
    np.testing.assert_allclose(results[..., 1], results[0, 0, 0, 1], rtol=1e-7)
    return results[..., 0].min(axis=0)


def main():
    from structkern._native import SUPPORTED

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", help=f"any of {', '.join(WORK)}; all by default")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / COMMIT)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sets", nargs="+", default=SUPPORTED)
    given, missed = parser.parse_args(), False
    print(
        f"| Work | {' | '.join(given.sets)} | Floor | Aim |\n"
        + "|---" * (len(given.sets) + 3)
        + "|"
    )
    with server(ROOT) as ours, server(built(given.build.resolve())) as theirs:
        for name in given.works or WORK:
            title, floor, aim = WORK[name]
            now, then = race([ours, theirs], name, given.sets, given.rounds).T
            cells = [f"{own:.3f} s, {old / own:.2f} ×" for own, old in zip(now, then, strict=True)]
            is_met = then[-1] / now[-1] >= floor and now[-1] <= NOISE * now.min()
            cells[-1] += "" if is_met else " (missed)"
            print(f"| {title} | {' | '.join(cells)} | {floor:g} × | {aim} |", flush=True)
            missed |= not is_met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
