from typing import Any

from .._typing import Codes, Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    notes: tuple[Any, ...],
    index: tuple[Codes, ...],
    decays: tuple[float, float, float],
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
def expand(
    rows: Ragged,
    notes: tuple[Any, ...],
    index: tuple[Codes, ...],
    decays: tuple[float, float, float],
    tables: Floats,
    out: Floats,
    stop: bytearray,
) -> None: ...
