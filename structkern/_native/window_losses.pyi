from typing import Any

from numpy.typing import NDArray

from .._typing import Floats, Indices

def losses(
    s: NDArray[Any],
    starts: Indices,
    own: Floats,
    windows: NDArray[Any],
    weights: Floats,
    drops: Floats,
    whole: bool,
    stop: bytearray,
) -> Floats: ...
