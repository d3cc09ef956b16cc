from .._typing import Codes, Indices

def prepare(
    labels: Codes, arities: Codes, offsets: Indices, keep_leaves: bool
) -> tuple[Codes, Indices]: ...
