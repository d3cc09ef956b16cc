"""From batches to a finished matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._errors import KernelOverflowError
from ._batch import Batch
from ._tiles import Tile, plan_diagonal, plan_tiles
from ._values import Values
from ._workers import Workers


def assemble(
    rows: Batch,
    columns: Batch | None,
    out: NDArray[Any],
    workers: Workers,
    name_pair: Callable[[int, int], str],
    log: bool = False,
) -> None:
    """Fill ``out`` with values or their logarithms. Without ``columns``, it is symmetric."""
    if out.size == 0:
        return
    against = rows if columns is None else columns
    passes = _native.tile

    def fill(tile: Tile, stop: bytearray) -> None:
        values = rows[tile.rows].block(against[tile.columns], tile.triangle, stop)
        if stop[0]:
            return
        floats = values.logs() if log else values.floats()
        target = out[tile.rows, tile.columns]
        if passes.store(floats, target, tile.triangle):
            faulty = ~np.isfinite(target)
            if log:
                faulty &= values.mantissas != 0
            for row, column in np.argwhere(np.tril(faulty) if tile.triangle else faulty)[:1]:
                pair = name_pair(tile.rows.start + row, tile.columns.start + column)
                if log and values.mantissas[row, column] < 0:
                    raise ValueError(f"the value of {pair} is negative, and so has no logarithm")
                raise overflow(pair, out.dtype, log)
        if columns is None:
            passes.store_transposed(floats, out[tile.columns, tile.rows], tile.triangle)

    tiles = plan_tiles(rows.sizes(), None if columns is None else columns.sizes())
    workers.map(fill, tiles, [tile.cost for tile in tiles], "Gram matrix")


def self_values(batch: Batch, workers: Workers) -> Values:
    mantissas, exponents = np.zeros((2, len(batch)))

    def fill(run: slice, stop: bytearray) -> None:
        mantissas[run], exponents[run] = batch[run].diagonal(stop).split()

    plan = plan_diagonal(batch.sizes())
    workers.map(fill, [run for run, _ in plan], [cost for _, cost in plan], "Self-values")
    return Values(mantissas, exponents)


def overflow(pair: str, dtype: object, log: bool = False) -> KernelOverflowError:
    if log:
        return KernelOverflowError(
            f"even the logarithm of the value of {pair} is beyond {dtype}; use normalize=True"
        )
    return KernelOverflowError(
        f"the value of {pair} is beyond {dtype}; use normalize=True, or log_gram for logarithms"
    )
