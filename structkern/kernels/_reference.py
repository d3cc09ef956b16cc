"""Items that are encoded once, and then compared with many others."""

from .._typing import Floats
from ..gpu._batch import might_pay
from ..gram._assemble import NamePair
from ..gram._batch import Batch
from ..gram._expansion import Columns
from ..gram._workers import Once, Workers
from ..items._collection import Items
from ..items._encoding import Encoding
from ._base import Kernel


class Reference:
    """New items never change it, so threads may share it."""

    def __init__(self, kernel: Kernel, items: Items, workers: Workers) -> None:
        self.kernel, self.items, self.encoding = kernel, items, Encoding([items])
        self._workers, self._columns = workers.on_cpu(), Once[Columns]()

    @property
    def columns(self) -> Columns:
        return self._columns(lambda: Columns(self.kernel._batch(self.encoding, self._workers)))

    def encode(self, items: Items, workers: Workers) -> tuple[Encoding, Batch]:
        """New items, in codes that `columns` shares."""
        _ = self.columns
        encoding = Encoding([items], self.encoding)
        return encoding, self.kernel._batch(encoding, workers.on_cpu())

    def gram(self, items: Items, workers: Workers) -> Floats:
        if self.takes_gpu(items, workers):  # which packs the two sides together
            return self.kernel._gram(items, self.items, workers)
        return self.columns.gram(self.encode(items, workers)[1], workers, self.names(items))

    def takes_gpu(self, items: Items, workers: Workers) -> bool:
        if workers.device != "auto":
            return workers.needs_gpu
        return might_pay(len(items) * self.columns.size**2 / max(1, len(self.items)), workers)

    def names(self, items: Items) -> NamePair:
        return lambda row, column: f"{items.where(row)} and {self.items.where(column)}"
