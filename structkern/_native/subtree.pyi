from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged, columns: Ragged, decay: float, triangle: bool, mantissas: Floats, stop: bytearray
) -> Floats | None: ...
def diagonal(
    trees: Ragged, decay: float, mantissas: Floats, exponents: Floats, stop: bytearray
) -> None: ...
