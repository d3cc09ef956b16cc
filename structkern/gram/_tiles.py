"""Cuts a matrix into tiles of about equal cost.

The cuts depend on the items alone, never on the number of threads, so neither do the results.
"""

import math
from dataclasses import dataclass

import numpy as np

from .._typing import Floats

_TILES_WANTED = 128  # enough to keep many cores busy to the end
_SHORTEST_TILE = 1e7  # ns; a tile has fixed costs
_LONGEST_TILE = 2e8  # ns; so that progress is steady
LONGEST_SIDE = 1000  # items; bounds a thread's memory. A power of two would thrash the cache
_WIDEST_VECTOR = 8  # items


@dataclass(frozen=True)
class Tile:
    rows: slice
    columns: slice
    triangle: bool
    cost: float


def plan_tiles(row_sizes: Floats, column_sizes: Floats | None) -> list[Tile]:
    """Tiles that cover the matrix or, without ``column_sizes``, its lower triangle."""
    if column_sizes is None:
        runs = cut(row_sizes, math.sqrt(_tile_cost(row_sizes.sum() ** 2 / 2)))
        return [
            Tile(rows, columns, i == j, height * width / (2 if i == j else 1))
            for i, (rows, height) in enumerate(runs)
            for j, (columns, width) in enumerate(runs[: i + 1])
        ]
    height, width = row_sizes.sum(), column_sizes.sum()
    cost = _tile_cost(height * width)
    # Square if there is room; a thin matrix gets long tiles.
    row_runs = cut(row_sizes, cost / min(math.sqrt(cost), width))
    column_runs = cut(column_sizes, cost / min(math.sqrt(cost), height))
    return [
        Tile(rows, columns, False, height * width)
        for rows, height in row_runs
        for columns, width in column_runs
    ]


def plan_diagonal(sizes: Floats) -> list[tuple[slice, float]]:
    costs = 4 * sizes**2 + 200  # a lone pair shares no work with its neighbours
    return cut(costs, _tile_cost(costs.sum()))


def cut(sizes: Floats, budget: float) -> list[tuple[slice, float]]:
    """Runs of consecutive items, each with its total size: at most ``budget``, or one item."""
    before = np.concatenate([[0], np.cumsum(sizes)])
    runs, start = [], 0
    while start < len(sizes):
        fitting = int(np.searchsorted(before, before[start] + budget, side="right")) - 1 - start
        count = min(max(fitting, 1), LONGEST_SIDE)
        if count > _WIDEST_VECTOR and start + count < len(sizes):
            count -= count % _WIDEST_VECTOR
        runs.append((slice(start, start + count), float(before[start + count] - before[start])))
        start += count
    return runs


def _tile_cost(total: float) -> float:
    return min(max(total / _TILES_WANTED, _SHORTEST_TILE), _LONGEST_TILE)
