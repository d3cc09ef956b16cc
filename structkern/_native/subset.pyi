from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged, columns: Ragged, table: Floats, triangle: bool, values: Floats, stop: bytearray
) -> None: ...
