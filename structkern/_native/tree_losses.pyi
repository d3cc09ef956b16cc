from .._typing import Codes, Floats
from ..items._ragged import Ragged

def fragments(
    x: Codes,
    supports: Ragged,
    key_column: int,
    decay: float,
    depth_decay: float | None,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> Floats: ...
