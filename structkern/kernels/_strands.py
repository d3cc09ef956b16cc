"""Strings for kernels of windows, in which a negative code is a break that no window spans."""

from collections.abc import Sequence

import numpy as np

from ..items._coder import Coder
from ..items._collection import Items
from ..items._encode import encode_strings
from ..items._ragged import Ragged

BREAK = -1
IUPAC = "ACGTRYKMBVDHSWNacgtrykmbvdhswn"
_COMPLEMENTS = dict(zip(IUPAC, "TGCAYRMKVBHDSWNtgcayrmkvbhdswn", strict=True))


def encode_strands(collections: Sequence[Items], both: bool) -> tuple[Ragged, Ragged, int]:
    """The items as rows and as columns, and the number of symbols.

    With ``both``, a column is the string, a break, and its reverse complement.
    """
    coder = Coder()
    strings = encode_strings(collections, coder)
    if not both:
        return strings, strings, len(coder.vocabulary)

    for code, symbol in enumerate(coder.vocabulary):
        if symbol not in _COMPLEMENTS:
            place = int(np.argmax(strings.values == code))
            position = int(np.searchsorted(strings.offsets, place, side="right")) - 1
            names = [items.where(at) for items in collections for at in range(len(items))]
            raise ValueError(
                f"{names[position]}: reverse_complement needs IUPAC DNA, not the symbol {symbol!r}"
            )
    complements = np.array(
        [coder.code(_COMPLEMENTS[str(symbol)]) for symbol in list(coder.vocabulary)], np.int32
    )
    pieces, gap = [strings.values[:0]], np.array([BREAK], np.int32)
    for position in range(len(strings)):
        forward = strings.item(position)
        pieces += [forward, gap, complements[forward[::-1]]]
    columns = Ragged.from_lengths(np.concatenate(pieces), 2 * strings.lengths + 1)
    return strings, columns, len(coder.vocabulary)
