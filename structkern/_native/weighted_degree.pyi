from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
    likeness: Floats | None,
    degree: float,
    shift: int,
    triangle: bool,
    out: Floats,
    stop: bytearray,
) -> None: ...
def diagonal(
    strings: Ragged,
    likeness: Floats | None,
    degree: float,
    shift: int,
    out: Floats,
    stop: bytearray,
) -> None: ...
