from .._typing import Codes, Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    groups: Codes,
    index: tuple[Codes, ...],
    decay: float,
    depth_decay: float,
    mantissas: Floats,
    exponents: Floats,
    stop: bytearray,
) -> None: ...
def expand(
    rows: Ragged,
    groups: Codes,
    index: tuple[Codes, ...],
    decay: float,
    depth_decay: float,
    tables: Floats,
    out: Floats,
    stop: bytearray,
) -> None: ...
