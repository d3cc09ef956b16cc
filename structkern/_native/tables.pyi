from .._typing import Codes, Floats, Indices

def banded(
    places: Codes, offsets: Indices, amounts: Floats | None, shift: int, bands: int
) -> tuple[Codes, Floats | None, Indices]: ...
def scatter(
    entries: Codes, amounts: Floats | None, weights: Floats, table: Floats, first: int, end: int
) -> None: ...
def gather(
    places: Codes, offsets: Indices, amounts: Floats | None, table: Floats, out: Floats
) -> None: ...
