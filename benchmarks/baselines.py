"""The baselines. Each takes items, and returns a call that does the timed part of the work."""

import ctypes
import os
import subprocess
import tempfile
from collections import defaultdict
from functools import cache
from itertools import chain, count
from pathlib import Path

import numpy as np
from scipy import sparse


@cache
def library():
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "baselines.so")
        source = Path(__file__).with_name("baselines.c")
        flags = ["-O3", "-march=native", "-fPIC", "-shared"]
        # A fused multiply-add lengthens the scalar DP's chain of dependent operations.
        flags += ["-ffp-contract=off"]
        subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-o", built], check=True)
        return ctypes.CDLL(str(built))


def lower_triangle(function, size, *arguments):
    types = {int: ctypes.c_int64, float: ctypes.c_double, np.ndarray: lambda array: array.ctypes}

    def call():
        out = np.zeros((size, size))
        function(*(types[type(argument)](argument) for argument in (*arguments, out)))
        return out

    return call


def scalar_dp(strings, decay):
    text = np.frombuffer("".join(strings).encode("ascii"), np.uint8)
    offsets = np.cumsum([0, *map(len, strings)])
    return lower_triangle(library().scalar_dp, len(strings), text, offsets, len(strings), decay)


def merge(trees, decay):
    """Numbering and sorting the productions is not timed."""
    numbers = defaultdict(count().__next__)

    def production(node):
        return numbers[node.label, tuple(child.label for child in node.children)]

    nodes, children, offsets = [], [], [0]
    for tree in trees:
        inner = [tree]
        for node in inner:
            inner += [child for child in node.children if child.children]
        inner.sort(key=production)
        place = {id(node): position for position, node in enumerate(inner)}
        for node in inner:
            nodes.append((production(node), len(node.children), len(children)))
            children += [place.get(id(child), -1) for child in node.children]
        offsets.append(len(nodes))
    arrays = np.array(nodes, np.int32), np.array(children, np.int32), np.array(offsets)
    largest = int(np.diff(offsets).max())
    return lower_triangle(library().merge, len(trees), *arrays, len(trees), largest, decay)


def smoothed(trees, vectors, decay, depth_decay, root_decay):
    """Neither the encoding nor the table of all cosines is timed."""
    words, others = defaultdict(count().__next__), defaultdict(count(1).__next__)
    nodes, children, offsets = [], [], [0]

    def add(node, depth):
        below = [add(child, depth + 1) for child in node.children]
        label = words[node.label] if node.label in vectors else -others[node.label]
        nodes.append((label, len(below), len(children), depth))
        children.extend(below)
        return len(nodes) - 1 - offsets[-1]

    for tree in trees:
        add(tree, 0)
        offsets.append(len(nodes))
    units = np.array([vectors[word] for word in words], float)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    largest = int(np.diff(offsets).max())
    arrays = np.array(nodes, np.int32), np.array(children, np.int32), np.array(offsets)
    settings = units @ units.T, len(units), decay, depth_decay, root_decay ** np.arange(2 * largest)
    return lower_triangle(library().smoothed, len(trees), *arrays, len(trees), largest, *settings)


def numpy_subsets(sets, base, dense_share, symmetric):
    """base^|A∩B| by float32 BLAS for elements in over `dense_share` of the sets, SciPy for others.

    It works on bands of rows that stay in cache and, if `symmetric`, on one triangle alone.
    """

    def call():
        numbers = defaultdict(count().__next__)
        offsets = np.cumsum([0, *map(len, sets)])
        codes = np.fromiter(map(numbers.__getitem__, chain(*sets)), np.int32, offsets[-1])
        matrix = sparse.csr_array((np.ones(len(codes), np.float32), codes, offsets))
        common = np.bincount(codes) > dense_share * len(sets)
        dense, rare = matrix[:, common].toarray(), matrix[:, ~common]
        rare_columns = rare.T.tocsr()
        powers = base ** np.arange(np.diff(offsets).max() + 1)

        out = np.empty((len(sets), len(sets)))
        for start in range(0, len(sets), 256):
            band = slice(start, start + 256)
            before = slice(0, band.stop if symmetric else None)
            shared = dense[band] @ dense[before].T
            if rare.nnz:
                shared += (rare[band] @ rare_columns).toarray()[:, before]
            if symmetric:
                out[band, before] = values = powers.take(shared.astype(np.intp), mode="clip")
                out[before, band] = values.T
            else:
                powers.take(shared.astype(np.intp), mode="clip", out=out[band])
        return out

    return call


def explicit_mismatch(strings, k, by_product):
    """The (k, 1) mismatch kernel of equally long DNA, from dense features in float32."""
    digits = np.indices([4] * k).reshape(k, -1).T
    neighbours = ((digits[:, None] != digits).sum(axis=2) <= 1).astype(np.float32)

    def call():
        text = np.frombuffer("".join(strings).encode(), np.uint8).reshape(len(strings), -1)
        letters, width = (text >> 1 & 3).astype(np.intp), text.shape[1] - k + 1
        codes = sum(letters[:, at : at + width] << 2 * at for at in range(k))
        cells = codes * len(strings) + np.arange(len(strings))[:, None]
        counts = np.bincount(cells.ravel(), minlength=4**k * len(strings)).astype(np.float32)
        if by_product:
            features = neighbours @ counts.reshape(4**k, -1)
        else:
            counts = counts.reshape([4] * k + [-1])
            features = counts * (1 - k)
            for axis in range(k):
                features += counts.sum(axis=axis, keepdims=True)
            features = features.reshape(4**k, -1)
        return (features.T @ features).astype(np.float64)

    return call


def bare_cells():
    """Gives the number of cells whose arithmetic it has done."""
    library().bare_cells.restype = ctypes.c_int64
    return library().bare_cells(ctypes.c_int64(200_000_000), ctypes.c_double(0.5))
