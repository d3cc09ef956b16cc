from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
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
    levels: int,
    decay: float,
    cumulative: bool,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
