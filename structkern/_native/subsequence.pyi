from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
    decay: float,
    triangle: bool,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
def diagonal(
    strings: Ragged, decay: float, mantissas: Floats, exponents: Floats, stop: bytearray
) -> None: ...
