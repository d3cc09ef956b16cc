import numpy as np
from numpy.typing import NDArray

from .._typing import Floats
from ..items._ragged import Ragged

def block(
    rows: Ragged,
    columns: Ragged,
    length: int,
    symbols: int,
    factors: NDArray[np.uint32],
    stretch: int,
    triangle: bool,
    out: Floats,
    stop: bytearray,
) -> None: ...
def diagonal(
    rows: Ragged,
    columns: Ragged,
    length: int,
    symbols: int,
    factors: NDArray[np.uint32],
    stretch: int,
    out: Floats,
    stop: bytearray,
) -> None: ...
