from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
    kinds: int,
    weights: Floats | None,
    weight_exponents: Floats | None,
    triangle: bool,
    mantissas: Floats,
    exponents: Floats | None,
    stop: bytearray,
) -> None: ...
def diagonal(
    rows: Ragged,
    columns: Ragged,
    kinds: int,
    weights: Floats | None,
    weight_exponents: Floats | None,
    mantissas: Floats,
    exponents: Floats,
) -> None: ...
