from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged, columns: Ragged, degree: float, triangle: bool, out: Floats, stop: bytearray
) -> None: ...
def diagonal(strings: Ragged, degree: float, out: Floats) -> None: ...
