from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
    likeness: Floats | None,
    levels: int,
    decay: float,
    cumulative: bool,
    triangle: bool,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
def diagonal(
    strings: Ragged,
    likeness: Floats | None,
    levels: int,
    decay: float,
    cumulative: bool,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
