from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
    length: int,
    symbols: int,
    factors: Floats,
    triangle: bool,
    out: Floats,
    stop: bytearray,
) -> None: ...
def diagonal(
    rows: Ragged,
    columns: Ragged,
    length: int,
    symbols: int,
    factors: Floats,
    out: Floats,
    stop: bytearray,
) -> None: ...
