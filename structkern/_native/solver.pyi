from .._typing import Floats, Indices

class Rows:
    def __init__(self, matrix: Floats, index: Indices, cache_bytes: int) -> None: ...
    def subtract(
        self, which: Indices, amounts: Floats, residuals: Floats, stop: bytearray
    ) -> None: ...

def offsets(coefficients: Floats, lower: Floats, upper: Floats, epsilon: float) -> Floats: ...
def optimise(
    rows: Rows,
    diagonal: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    coefficients: Floats,
    residuals: Floats,
    tolerance: float,
    overshoot: float,
    most_steps: int,
    stop: bytearray,
) -> tuple[int, bool]: ...
