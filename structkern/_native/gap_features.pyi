from .._typing import Codes, Floats
from ..items._ragged import Ragged

def fill(
    strings: Ragged, symbols: int, levels: int, decay: float, out: Floats, stop: bytearray
) -> None: ...
def losses(s: Codes, symbols: int, levels: int, decay: float, table: Floats) -> Floats: ...
