"""What a window kernel loses when each symbol is masked."""

from dataclasses import replace
from typing import Any

import numpy as np

from ... import _native
from ..._typing import Floats
from .._share import Share
from ._spectrum import covering, numbered_windows
from ._strands import terminated, window_starts


def window_losses(share: Share, whole: bool) -> Floats:
    """With ``whole``, a masked symbol loses its windows. Else it is one more mismatch."""
    fold, x = share.fold, share.x
    if fold is None or len((places := fold.places(x)).strays):
        return _by_pairs(share, whole)
    found = share.tabulated(
        lambda weights: (fold.table(weights), None if whole else fold.masked_table(weights))
    )
    if found is None:
        return _by_pairs(share, whole)
    (table, masked), scale = found
    text, numbers = x.strings.values, places.numbers
    starts = window_starts(x.strings, x.length)
    if masked is None:
        losses = covering(np.bincount(starts, table[numbers], len(text)).astype(float), x.length)
    else:
        losses = np.zeros(len(text))
        for offset in range(x.length):
            unit = fold.base ** (x.length - 1 - offset)
            blanks = numbers - fold.digits[text[starts + offset]] * unit
            kept = masked[blanks + unit * np.arange(fold.base)[:, None]].sum(axis=0)
            losses[starts + offset] += x.amounts()[starts] * (table[numbers] - kept)
    losses *= scale
    if share.coefficients[fold.strays].any():
        coefficients = np.zeros(len(share.coefficients))
        coefficients[fold.strays] = share.coefficients[fold.strays]
        losses += _by_pairs(replace(share, coefficients=coefficients), whole)
    return losses


def _by_pairs(share: Share, whole: bool) -> Floats:
    """Each window of x against each distinct window of the support vectors."""
    x, others = share.x, terminated(columns := share.supports.as_columns())
    length, text, own = x.length, others.values, x.strings.values
    [(numbers, kinds)], _ = numbered_windows(text, x.symbols, length, False, [])
    starts, places = window_starts(x.strings, length), np.flatnonzero(numbers >= 0)
    if not (len(starts) and len(places)):
        return np.zeros(len(own))

    weights = np.repeat(share.weights.floats(), others.lengths)
    weights[text >= 0] *= share.supports.column_amounts()[columns.values >= 0]
    worth: Any = np.bincount(numbers[places], weights[places], kinds)
    shown_at = np.zeros(kinds, np.intp)
    shown_at[numbers[places]] = places
    distinct = np.flatnonzero(worth)
    worth, shown_at = worth[distinct], shown_at[distinct]
    codes, s = (part.astype(np.uint8) if x.symbols < 256 else part for part in (text, own))
    after = [0] * len(x.weights) if whole else [*x.weights[1:], 0]
    drops = np.array([now - then for now, then in zip(x.weights, after, strict=True)], float)

    def work(run: slice, stop: bytearray) -> Floats:
        windows = np.stack([codes[place:].take(shown_at[run]) for place in range(length)])
        weighed = x.amounts(), windows, worth[run]
        return _native.window_losses.losses(s, starts, *weighed, drops, whole, stop)

    return np.zeros(len(own)) + share.summed(work, np.full(len(worth), 20 + len(starts) / 2))
