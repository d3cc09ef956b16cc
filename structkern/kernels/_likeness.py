"""A `Similarity` for the symbols that items hold, from which each block makes a small table."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._typing import Codes, Floats
from ..gram._batch import Batch
from ..gram._tiles import cut
from ..items._dependencies import is_marked
from ..items._encode import Coded
from ..items._encoding import Encoding, form
from ..items._ragged import Ragged
from ._share import Share
from ._similarity import Similarity

MASKED = -1  # a code that is like nothing
_SYMBOLS_TOGETHER = 200
_MASKED_AT_ONCE = 2**20  # parts


class Symbols(NamedTuple):
    codes: Any
    rows: Any
    known: Any


@dataclass(frozen=True)
class Likeness:
    matrix: Floats | None  # else the rows are unit vectors
    earlier: Symbols  # the masked one, then those of the known items
    later: Symbols

    @property
    def cost(self) -> float:
        """The ns of one entry of a table."""
        return 3 if self.matrix is not None else 3 + self.earlier.rows.shape[1] / 12

    @property
    def count(self) -> int:
        return len(self.earlier.codes) + len(self.later.codes)

    def knows(self, codes: Codes) -> Any:
        return np.concatenate([self.earlier.known, self.later.known]).take(codes + 1)

    def among(self, codes: Codes) -> tuple[Symbols, Codes]:
        """The distinct symbols of these codes, and each code's place among them."""
        present = np.bincount(codes + 1, minlength=self.count) > 0
        first = len(self.earlier.codes)
        parts = zip(self.earlier, self.later, strict=True)
        found = (np.concatenate([old[present[:first]], new[present[first:]]]) for old, new in parts)
        return Symbols(*found), (present.cumsum(dtype=np.int32) - 1).take(codes + 1)

    def table(self, down: Symbols, across: Symbols) -> Floats:
        """σ, with one more column of zeros for padding."""
        table = np.zeros((len(down.codes), len(across.codes) + 1))
        if self.matrix is None:
            np.matmul(down.rows, across.rows.T, out=table[:, :-1])
        else:
            table[:, :-1] = self.matrix[np.ix_(down.rows, across.rows)]
        same, rows, columns = np.intersect1d(down.codes, across.codes, True, True)
        is_one = (same != MASKED) & (~down.known[rows] | (self.matrix is None))
        table[rows[is_one], columns[is_one]] = 1
        return table


def tabulated(rows: Any, columns: Any) -> tuple[Ragged, Ragged, Floats | None]:
    """The strings of two batches and, if they have a ``likeness``, the table that they index."""
    if rows.likeness is None:
        return rows.strings, columns.strings, None
    (down, first), (across, second) = (b.likeness.among(b.strings.values) for b in (rows, columns))
    table = rows.likeness.table(down, across)
    return replace(rows.strings, values=first), replace(columns.strings, values=second), table


def check_similarity(similarity: object) -> None:
    if not (similarity is None or isinstance(similarity, Similarity)):
        raise TypeError(
            f"similarity must be None or a Similarity, such as Similarity.blosum62(), not "
            f"{similarity!r:.60}"
        )


def likeness_of(
    encoding: Encoding, encode: Callable[[Encoding], Coded], similarity: Similarity | None
) -> Likeness | None:
    return None if similarity is None else _likeness(encoding, encode, similarity)


@form
def _likeness(
    encoding: Encoding,
    known: Likeness | None,
    encode: Callable[[Encoding], Coded],
    similarity: Similarity,
) -> Likeness:
    coder = encode(encoding).coder
    symbols = list(coder.vocabulary)
    own = Symbols(np.arange(len(coder) - len(symbols), len(coder)), *similarity._rows(symbols))
    if known is not None:
        return replace(known, later=own)

    words = [not (isinstance(symbol, str) and is_marked(symbol)) for symbol in symbols]
    if 2 * len(lacking := np.flatnonzero(~own.known & np.array(words, bool))) > max(4, sum(words)):
        warnings.warn(
            f"the similarity does not know most symbols of {encoding.collections[0].name}, such as "
            f"{', '.join(repr(symbols[at]) for at in lacking[:3]):.80}; does their case differ?",
            stacklevel=7,
        )
    masked = Symbols(np.array([MASKED]), *similarity._rows([object()]))
    # The place of an unknown symbol, −1, leads to zeros.
    matrix = np.pad(similarity._numbers, (0, 1)) if similarity._kind == "matrix" else None
    everyone = Symbols(*map(np.concatenate, zip(masked, own, strict=True)))
    return Likeness(matrix, everyone, Symbols(*(part[:0] for part in own)))


def masked_losses(
    share: Share, parts: Ragged, rebuild: Callable[[Ragged], Batch], mask: int = MASKED
) -> Floats:
    """Losses by their definition: a row of the Gram matrix for each masked copy of x.

    ``parts`` holds x, with a code per part, or a row per part that starts with its code.
    """
    count, supports = len(parts.values), share.supports.indexed()
    step = max(1, min(_MASKED_AT_ONCE // max(count, len(supports)), count // 8 + 1))

    def work(run: slice, stop: bytearray) -> Floats:
        losses = np.zeros(count)
        for first in range(run.start, run.stop, step):
            places = np.arange(first, min(first + step, run.stop))
            copies = parts[np.zeros(len(places) + 1, np.intp)]  # the last stays as it is
            copies.values.reshape(len(copies.values), -1)[copies.offsets[:-2] + places, 0] = mask
            values = (rebuild(copies).block(supports, False, stop) * share.weights).floats()
            losses[places] = (values[-1] - values[:-1]).sum(axis=1)
        return losses

    return share.summed(work, np.full(count, share.x.sizes()[0] * supports.sizes().sum()))


def tabulated_runs(batch: Any) -> Iterator[tuple[slice, Ragged, Floats | None]]:
    """For self-values: runs of strings, so short that a table among their symbols is small."""
    if batch.likeness is None or batch.likeness.count < _SYMBOLS_TOGETHER:
        yield slice(None), *tabulated(batch, batch)[::2]
        return
    for run, _ in cut(batch.strings.lengths.astype(float), _SYMBOLS_TOGETHER):
        yield run, *tabulated(batch[run], batch[run])[::2]
