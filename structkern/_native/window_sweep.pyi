from collections.abc import Sequence

from .._typing import Floats
from ..items._ragged import Ragged

def passes(weights: Sequence[int]) -> list[tuple[int, float, bytes]]: ...
def block(
    rows: Ragged,
    columns: Ragged,
    length: int,
    weights: Sequence[int],
    triangle: bool,
    out: Floats,
    stop: bytearray,
) -> None: ...
def diagonal(
    rows: Ragged, columns: Ragged, length: int, weights: Sequence[int], out: Floats, stop: bytearray
) -> None: ...
