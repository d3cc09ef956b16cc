"""The losses of string kernels, one per symbol."""

from typing import Any

import numpy as np

from .. import _native
from .._typing import Codes, Floats
from ..gram._values import scalar
from ..items._encode import encode_strings
from ..items._ragged import Ragged
from ..kernels._spectrum import numbered_windows, terminated
from ..kernels._strands import encode_strands
from ..kernels._windows import MismatchKernel
from ._term import Term

_PLAIN_BITS = 400  # under a smaller weight, what underflows in float64 is negligible


def all_subsequence(term: Term) -> Floats:
    strings, decay = encode_strings(term.collections), float(term.kernel.decay)
    s, supports = strings.item(0), strings[1:]
    mantissas, exponents = (term.weights * scalar(decay)).split()
    return term.summed(
        lambda run, stop: _native.string_losses.subsequence(
            s, supports[run], decay, mantissas[run], exponents[run], stop
        ),
        (len(s) + 8.0) * (supports.lengths + 8),
    )


def gap_weighted(term: Term) -> Floats:
    strings, kernel = encode_strings(term.collections), term.kernel
    s, supports, decay = strings.item(0), strings[1:], float(kernel.decay)
    settings = min(int(kernel.length), len(s) + 1), decay, bool(kernel.cumulative)
    mantissas, exponents = (term.weights * scalar(decay) ** 2).split()

    def work(run: slice, stop: bytearray) -> Floats:
        def losses(wide: bool) -> Floats:
            weights = mantissas[run], exponents[run]
            return _native.string_losses.gap_weighted(
                s, supports[run], *settings, wide, *weights, stop
            )

        if abs(exponents[run]).max() < _PLAIN_BITS and np.isfinite(plain := losses(False)).all():
            return plain
        return losses(True)

    return term.summed(work, settings[0] * (len(s) + 8.0) * (supports.lengths + 8))


def spectrum(term: Term) -> Floats:
    """Masking a symbol loses every k-mer that covers it."""
    rows, columns, symbols = encode_strands(term.collections, term.kernel.reverse_complement)
    text, weights = _joined(rows, columns, term)
    count = len(rows.item(0))
    k, losses = min(int(term.kernel.k), count + 1), np.zeros(count)
    levels = numbered_windows(text, symbols, k, term.kernel.cumulative)
    for length, (numbers, kinds) in enumerate(levels, 1 if term.kernel.cumulative else k):
        # Windows with a break are numbered -1.
        worth: Any = np.bincount(numbers + 1, weights[: len(numbers)], kinds + 1)
        worth[0] = 0
        losses += _covering(worth[numbers[:count] + 1], length)
    return losses


def windows(term: Term) -> Floats:
    """A masked symbol puts a window outside the mismatch kernel's alphabet, and so loses all of it.

    For gapped k-mers it is one more mismatch, wherever it matched.
    """
    rows, columns, symbols, length, by_distance = term.kernel._windows(term.collections)
    text, weights = _joined(rows, columns, term)
    count = len(rows.item(0))
    [(numbers, kinds)] = numbered_windows(text, symbols, length, False)
    starts = np.flatnonzero(numbers[:count] >= 0)
    places = count + np.flatnonzero(numbers[count:] >= 0)
    if not (len(starts) and len(places)):
        return np.zeros(count)

    worth: Any = np.bincount(numbers[places], weights[places], kinds)
    shown_at = np.zeros(kinds, np.intp)
    shown_at[numbers[places]] = places
    distinct = np.flatnonzero(worth)
    worth, shown_at = worth[distinct], shown_at[distinct]
    codes: Any = text.astype(np.uint8) if symbols < 256 else text
    whole = isinstance(term.kernel, MismatchKernel)
    after = [0] * len(by_distance) if whole else [*by_distance[1:], 0]
    drops = np.array([now - then for now, then in zip(by_distance, after, strict=True)], float)

    def work(run: slice, stop: bytearray) -> Floats:
        others = np.stack([codes[place:].take(shown_at[run]) for place in range(length)])
        own = codes[:count]
        return _native.window_losses.losses(own, starts, others, worth[run], drops, whole, stop)

    return np.zeros(count) + term.summed(work, np.full(len(worth), 20 + len(starts) / 2))


def weighted_degree(term: Term) -> Floats:
    """Masking a symbol cuts a run of matches in two."""
    strings, degree = encode_strings(term.collections), int(term.kernel.degree)
    s, supports = strings.item(0), terminated(strings[1:])
    places = np.arange(len(supports.values)) - np.repeat(supports.offsets[:-1], supports.lengths)
    matches = np.flatnonzero(supports.values == np.r_[s, -2].take(places, mode="clip"))
    firsts = np.flatnonzero(np.diff(matches, prepend=-2) > 1)
    lengths = np.diff(firsts, append=len(matches))
    whole, before = (
        np.repeat(lengths, lengths),
        np.arange(len(matches)) - np.repeat(firsts, lengths),
    )

    # A run of n is worth Σ over k of (d − k + 1)(n − k + 1), a double sum of the k-mers' weights.
    steps = np.maximum(degree - np.arange(len(s)), 0)
    worth = np.r_[0, steps.cumsum().cumsum()]
    lost = (worth[whole] - worth[before] - worth[whole - before - 1]) / (degree * (degree + 1) / 2)
    weights = np.repeat(term.weights.floats(), supports.lengths)[matches]
    return np.bincount(places[matches], weights * lost, len(s)).astype(float)


def _joined(rows: Ragged, columns: Ragged, term: Term) -> tuple[Codes, Floats]:
    """The item and then the support vectors, each with a break, and the weight at each place."""
    own, others = terminated(rows[:1]).values, terminated(columns[1:])
    weights = np.r_[np.zeros(len(own)), np.repeat(term.weights.floats(), others.lengths)]
    return np.r_[own, others.values], weights


def _covering(values: Floats, length: int) -> Floats:
    """At each place, the sum of the values of the windows that cover it. Nothing is subtracted."""
    totals, done = np.zeros(len(values)), 0
    for bit in range(length.bit_length()):  # `values` sums 2^bit windows
        if length >> bit & 1:
            totals[done:] += values[: max(0, len(values) - done)]
            done += 2**bit
        values = values + np.r_[np.zeros(2**bit), values][: len(values)]
    return totals
