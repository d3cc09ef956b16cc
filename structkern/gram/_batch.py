"""The seam between a kernel and the Gram assembly."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from .._typing import Floats, Selection
from ._values import Values
from ._workers import Workers


class Batch(ABC):
    """Encoded items, together with the kernel's checked parameters.

    A batch never changes, so threads share it freely. Only parts of one batch can be compared
    with each other, since codes mean nothing outside it. ``stop`` is one byte: once it is
    non-zero, a method should return soon, and what it returns is ignored.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, selection: Selection) -> Self: ...

    @abstractmethod
    def sizes(self) -> Floats:
        """Per item, a number such that a pair takes about the product of its two, in ns."""

    @abstractmethod
    def block(self, columns: Self, triangle: bool, stop: bytearray) -> Values:
        """Every item of this batch against every item of ``columns``, in new C-ordered arrays.

        Neither is empty. With ``triangle`` they are the same items, and only the diagonal and
        what lies below it is read; the rest may be left 0.
        """

    @abstractmethod
    def diagonal(self, stop: bytearray) -> Values:
        """Every item against itself."""

    def normalized(self, workers: Workers) -> "Batch":
        """The same items under the normalised kernel. Override it where a formula is safer."""
        from ._normalize import NormalizedBatch  # itself a Batch

        return NormalizedBatch.of(self, workers)

    def gpu_program(self) -> Any:
        """A `gpu._programs.Program` for the same values, or None."""
        return None

    def blank(self, columns: Self, triangle: bool) -> Floats:
        """An array for `block` to fill."""
        return (np.zeros if triangle else np.empty)((len(self), len(columns)))
