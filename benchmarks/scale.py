"""Past memory, and past one machine. Each row runs in a process of its own, to take its memory.

``python -m benchmarks.scale`` prints the table, and exits with 1 if a row does not hold.
"""

import argparse
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from structkern import (
    AllSubsequenceKernel,
    GappedKmerKernel,
    KernelSVC,
    NystroemFeatures,
    Similarity,
    WeightedDegreeKernel,
    save,
)

from .harness import generated_dna, race, table

DEGREE = WeightedDegreeKernel(normalize=True)
SUBSEQUENCE = AllSubsequenceKernel(0.05, normalize=True)


def peak_gb(whose=resource.RUSAGE_SELF):
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(whose).ru_maxrss * unit / 1e9


def timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def training():
    model = KernelSVC(DEGREE, cache_size=2000, progress=False)
    _, seconds = timed(partial(model.fit, *generated_dna(50_000)))
    found = f"{peak_gb():.2f} GB, {seconds:.0f} s, {len(model.support_):,} support vectors"
    yield "50,000 strings, weighted degree, `cache_size=2000`", found, "Under 3 GB", peak_gb() < 3


def products(count):
    kernel = GappedKmerKernel(10, 6, reverse_complement=True, normalize=True)
    model = KernelSVC(kernel, progress=False)
    _, seconds = timed(partial(model.fit, *generated_dna(count, noise=0.1)))
    found = f"{peak_gb():.2f} GB, {seconds:.0f} s, {len(model.support_):,} support vectors"
    target, holds = ("Under 2 GB", peak_gb() < 2) if count < 10**6 else ("Exact", True)
    work = f"{count:,} strings, a tenth mislabelled, gapped k-mer (10,6)"
    yield work, found, target, holds and model.kkt_violation_[0] <= 1e-3


def small_cache():
    X, y = generated_dna(10_000)
    for name, kernel in ("weighted degree", DEGREE), ("all-subsequence", SUBSEQUENCE):
        whole, parts = (KernelSVC(kernel, cache_size=size, progress=False) for size in (None, 80))
        rounds = 3 if kernel is DEGREE else 1
        usual, ours = race(partial(whole.fit, X, y), partial(parts.fit, X, y), rounds=rounds)
        gap = abs(parts.dual_objective_[0] / whole.dual_objective_[0] - 1)
        found = f"{ours / usual:.2f} × {usual:.1f} s; objectives {gap:.0e} apart"
        work = f"10,000 strings, {name}, a cache of a tenth"
        yield work, found, "3 × the in-memory time; 1e-5", ours <= 3 * usual and gap <= 1e-5


def to_disk(suffix):
    with tempfile.TemporaryDirectory() as folder:
        options = {"dtype": np.float32, "out": Path(folder, "gram" + suffix), "progress": False}
        X = generated_dna(30_000)[0]
        gram, seconds = timed(partial(DEGREE, X, **options))
        found = f"{peak_gb():.2f} GB, {seconds:.0f} s"
        np.testing.assert_allclose(gram[-3:], DEGREE(X[-3:], X), rtol=1e-6)
    yield f"30,000 × 30,000 float32 to `{suffix}`", found, "Under 1 GB", peak_gb() < 1


def cluster():
    return LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    )


def dask():
    X = generated_dna(6000)[0]
    gram = partial(SUBSEQUENCE, X, progress=False)
    with cluster() as workers, Client(workers) as client:
        threads, ours = race(partial(gram, n_jobs=2), partial(gram, executor=client), rounds=3)
    found = f"{threads / ours:.0%}; {len(X) ** 2 / 2 / ours / 2e6:.2f} M pairs/s a worker"
    work = "Two Dask workers, all-subsequence, 6,000 strings"
    yield work, found, "80% of two threads' speed", threads / ours >= 0.8


def _remote_run(address, path):
    with Client(address) as client:
        SUBSEQUENCE(generated_dna(4000)[0], out=path, executor=client, progress=False)


def killed():
    def written(path):
        files = {file for file in path.glob("c/*/*") if file.suffix != ".partial"}
        whole = [file for file in files if path / "c" / file.name / file.parent.name in files]
        return {file: file.stat().st_mtime_ns for file in whole}

    expected = SUBSEQUENCE(generated_dna(4000)[0], progress=False)
    with cluster() as workers, Client(workers) as client, tempfile.TemporaryDirectory() as folder:
        for victim in "A worker", "The client":
            client.wait_for_workers(2)
            path, worker = Path(folder, f"{victim}.zarr"), min(client.run(os.getpid).values())
            run = get_context("spawn").Process(
                target=_remote_run, args=(workers.scheduler_address, path)
            )
            run.start()
            while len(before := written(path)) < 30:
                time.sleep(0.05)
            os.kill(worker if victim == "A worker" else run.pid, signal.SIGKILL)
            run.join()
            assert run.exitcode == (0 if victim == "A worker" else -signal.SIGKILL)
            gram = SUBSEQUENCE(generated_dna(4000)[0], out=path, executor=client, progress=False)
            again, gap = len(before.items() - written(path).items()), abs(gram[:] - expected).max()
            found = f"Differs by {gap:.0e}; {again} of {len(before)} finished chunks written again"
            yield f"{victim} killed mid-run", found, "The same; none", gap < 1e-12 and not again


def million():
    features = NystroemFeatures(DEGREE, n_components=500, random_state=0, progress=False)
    features.fit(generated_dna(10_000)[0])
    model, start, seconds = SGDClassifier(random_state=0), time.perf_counter(), []
    for seed in range(1, 51):
        X, y = generated_dna(20_000, seed)
        model.partial_fit(features.transform(X), y, classes=[0, 1])
        seconds.append(time.perf_counter() - start)
    X, y = generated_dna(10_000, 99)
    growth, accuracy = seconds[49] / seconds[4], model.score(features.transform(X), y)
    found = (
        f"{peak_gb():.2f} GB, {seconds[49]:.0f} s, {growth:.1f} × a tenth; accuracy {accuracy:.3f}"
    )
    work = "A million strings, 500 landmarks, `SGDClassifier`"
    yield work, found, "Under 2 GB; linear", peak_gb() < 2 and growth < 13


def genome():
    from .genomics import PUBLISHED, write_genome, write_variants

    with tempfile.TemporaryDirectory() as folder:
        fasta, vcf, out = (Path(folder, name) for name in ("g.fa", "v.vcf", "out"))
        write_genome(fasta, 50, 20_000_000)
        write_variants(vcf, fasta, 10**6)
        for work, count, arguments in [
            ("A million variants", 10**6 + 1, ["variants", PUBLISHED, vcf, "--genome", fasta]),
            ("A scan", 5 * 10**6, ["scan", PUBLISHED, fasta, "--window", "200", "--step", "200"]),
        ]:
            command = [sys.executable, "-m", "structkern", *arguments, "-o", out]
            _, seconds = timed(partial(subprocess.run, command, check=True))
            assert out.read_bytes().count(b"\n") == count
            peak = peak_gb(resource.RUSAGE_CHILDREN)
            work += ", a generated genome of 1 GB, the `nanog` model"
            yield work, f"{peak:.2f} GB, {seconds:.0f} s", "Under 1 GB", peak < 1


def word_vectors():
    with tempfile.TemporaryDirectory() as folder:
        rows = np.random.default_rng(0).normal(size=(1000, 300))
        lines = [" ".join(f"{value:.5f}" for value in row) for row in rows]
        with open(path := Path(folder, "vectors.txt"), "w") as file:
            file.writelines(f"w{number} {lines[number % 1000]}\n" for number in range(400_000))
        similarity, seconds = timed(partial(Similarity.from_vectors, path))
        X = [[f"w{(at * 7 + step) % 400_000}" for step in range(9)] for at in range(200)]
        model = KernelSVC(AllSubsequenceKernel("auto", similarity=similarity, normalize=True))
        save(model.fit(X, np.arange(200) % 2), Path(folder, "model"))
    found = f"{peak_gb():.2f} GB; read in {seconds:.0f} s"
    yield (
        "400,000 × 300 generated vectors: read, train, save",
        found,
        "Under 1.5 GB",
        peak_gb() < 1.5,
    )


def sms():
    y, X = table("strings/sms.tsv")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    linear = make_pipeline(NystroemFeatures(random_state=0, progress=False), LinearSVC())
    exact, ours = (
        cross_val_score(m, X, y, cv=folds).mean() for m in (KernelSVC(progress=False), linear)
    )
    found = f"Accuracy {ours:.4f}; exact {exact:.4f}"
    yield "`sms`, 1,000 landmarks, `LinearSVC`, 5 folds", found, "Within 0.01", ours >= exact - 0.01


ROWS = {
    row.__name__: row
    for row in (training, small_cache, dask, killed, million, sms, genome, word_vectors)
}
ROWS |= {"products": partial(products, 300_000), "exact_million": partial(products, 10**6)}
ROWS |= {"npy": partial(to_disk, ".npy"), "zarr": partial(to_disk, ".zarr")}


def _rows(name):
    return list(ROWS[name]())


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any of {', '.join(ROWS)}; all by default")
    print("| Work | Measured | Must hold |\n|---|---|---|")
    missed = False
    for name in parser.parse_args().rows or ROWS:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            for work, found, target, holds in process.submit(_rows, name).result():
                print(f"| {work} | {found}{'' if holds else ' (missed)'} | {target} |", flush=True)
                missed |= not holds
    sys.exit(1 if missed else 0)
