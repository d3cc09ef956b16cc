from .._typing import Floats
from ..items._ragged import Ragged

def fill(
    strings: Ragged, symbols: int, levels: int, decay: float, out: Floats, stop: bytearray
) -> None: ...
