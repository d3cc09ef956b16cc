"""Items of different lengths in one flat array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._typing import Codes, Indices, Selection

_COPIED_ONE_BY_ONE = 64  # from this mean length on, a loop beats an index per value


@dataclass(frozen=True)
class Ragged:
    """Item ``i`` is ``values[offsets[i]:offsets[i + 1]]``."""

    values: Codes
    offsets: Indices

    @classmethod
    def from_lengths(cls, values: Codes, lengths: Sequence[int] | Indices) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.intp)
        offsets[1:] = np.cumsum(lengths)
        return cls(values, offsets)

    @property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def item(self, position: int) -> Codes:
        return self.values[self.offsets[position] : self.offsets[position + 1]]

    def __getitem__(self, selection: Selection) -> "Ragged":
        if isinstance(selection, slice):
            start, stop, _ = selection.indices(len(self))
            offsets = self.offsets[start : stop + 1]
            return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        lengths = self.offsets[selection + 1] - self.offsets[selection]
        if lengths.sum() > _COPIED_ONE_BY_ONE * len(lengths):
            return Ragged.from_lengths(np.concatenate(list(map(self.item, selection))), lengths)
        shifts = self.offsets[selection] - (np.cumsum(lengths) - lengths)
        places = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        return Ragged.from_lengths(self.values[places], lengths)
