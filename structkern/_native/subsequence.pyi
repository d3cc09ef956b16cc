from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
    likeness: Floats | None,
    decay: float,
    triangle: bool,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
def diagonal(
    strings: Ragged,
    likeness: Floats | None,
    decay: float,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
