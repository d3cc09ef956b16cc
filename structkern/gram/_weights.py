"""The weights of an expansion: a row per item, and a column per binary problem."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np

from .._typing import Floats, Indices


@dataclass(frozen=True)
class Weights:
    """The items come in groups, such as classes, and a group has weights in only some columns."""

    values: Floats  # a row for each of an item's columns, and a column per item
    bounds: Indices  # of the groups
    columns: Indices  # per group, the column of each row of `values`
    width: int

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        count, width = matrix.shape
        return cls(matrix.T, np.array([0, count]), np.arange(width)[None], width)

    def applied(self, gram: Any) -> Floats:
        """``gram``, which has a column per item, times the weights."""
        if len(self.columns) == 1 or self.width == 1:
            return np.asarray(gram @ self.values.T)
        result = np.zeros((self.width, gram.shape[0]))
        for columns, (start, end) in zip(self.columns, pairwise(self.bounds), strict=True):
            result[columns] += self.values[:, start:end] @ gram[:, start:end].T
        return result.T

    def combined(self, shares: Floats) -> Floats:
        """The weights times ``shares``, which has an entry per column."""
        return (np.repeat(shares[self.columns], np.diff(self.bounds), 0) * self.values.T).sum(1)

    def dense(self) -> Floats:
        matrix = np.zeros((self.values.shape[1], self.width))
        for columns, (start, end) in zip(self.columns, pairwise(self.bounds), strict=True):
            matrix[start:end, columns] = self.values[:, start:end].T
        return matrix
