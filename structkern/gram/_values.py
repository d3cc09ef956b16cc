"""Arrays of kernel values of any magnitude."""

from dataclasses import dataclass

import numpy as np

from .._typing import Floats, Selection

_BEYOND_FLOAT64 = 4000  # an exponent that takes any mantissa to 0 or to infinity


@dataclass(frozen=True)
class Values:
    """``mantissas * 2**exponents``, where the exponents are whole numbers, or None for all 0.

    A kernel leaves the exponents out only if no value overflows and none, zeros apart, is below
    2^-500: there must be room left to normalise.
    """

    mantissas: Floats
    exponents: Floats | None = None

    @classmethod
    def of(cls, mantissas: Floats, exponents: Floats) -> "Values":
        return cls(mantissas, exponents if exponents.any() else None)

    def __getitem__(self, selection: Selection) -> "Values":
        exponents = None if self.exponents is None else self.exponents[selection]
        return Values(self.mantissas[selection], exponents)

    def transposed(self) -> "Values":
        exponents = None if self.exponents is None else np.ascontiguousarray(self.exponents.T)
        return Values(np.ascontiguousarray(self.mantissas.T), exponents)

    def split(self) -> tuple[Floats, Floats]:
        """Mantissas of size 0.5 to 1, or 0, and their exponents."""
        mantissas, exponents = np.frexp(self.mantissas)
        return mantissas, exponents + (0.0 if self.exponents is None else self.exponents)

    def floats(self) -> Floats:
        """Rounded to float64: infinite where too large."""
        if self.exponents is None:
            return self.mantissas
        exponents = np.clip(self.exponents, -_BEYOND_FLOAT64, _BEYOND_FLOAT64).astype(np.int32)
        with np.errstate(over="ignore", under="ignore"):
            return np.ldexp(self.mantissas, exponents)

    def logs(self) -> Floats:
        """Natural logarithms: -inf for 0, and NaN for a negative value."""
        with np.errstate(divide="ignore", invalid="ignore"):
            logs = np.log(self.mantissas)
        return logs if self.exponents is None else logs + self.exponents * np.log(2)
