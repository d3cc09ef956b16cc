from .._typing import Floats, Indices

class Rows:
    def __init__(
        self,
        matrix: Floats,
        index: Indices,
        cache_bytes: int,
        corners: tuple[Floats, Floats] | None = None,
    ) -> None: ...
    def subtract(
        self, which: Indices, amounts: Floats, residuals: Floats, stop: bytearray
    ) -> None: ...

def survey(
    diagonal: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    targets: Floats,
    coefficients: Floats,
    residuals: Floats,
) -> list[float]: ...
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
def optimise_small(
    matrix: Floats,
    index: Indices,
    starts: Indices,
    diagonal: Floats,
    lower: Floats,
    upper: Floats,
    targets: Floats,
    tolerance: float,
    most_steps: int,
    largest: int,
    stop: bytearray,
) -> tuple[Floats, Floats, Indices, Floats]: ...
