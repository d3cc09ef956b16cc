import numpy as np
from numpy.typing import NDArray

from .._typing import Indices

def gather(
    source: NDArray[np.uint8], starts: Indices, bounds: Indices, out: NDArray[np.uint8]
) -> None: ...
