"""The kernels that a search can afford when the user names none."""

import warnings

from sklearn.base import clone

from ..gram._batch import Batch
from ..items._collection import Items
from ..items._encoding import Encoding
from ..kernels import _auto
from ..kernels._base import Kernel
from ..kernels._candidates import suited
from ._routes import Routes, Workload
from ._svm import SupportVectorMachine

# A candidate is skipped if its share of the search is estimated to pass both of these.
_AFFORDABLE_SECONDS = 120  # on one core, so that the choice is the same on every machine
_AFFORDABLE_MULTIPLE = 10  # of the cheapest candidate's


def candidates(
    template: SupportVectorMachine, items: Items, workload: Workload, family: str | None = None
) -> list[Kernel]:
    kernels = suited(items, family)
    costs = [Routes(_raw_batch(each, template, items), workload).cost / 1e9 for each in kernels]
    limit = max(_AFFORDABLE_SECONDS, _AFFORDABLE_MULTIPLE * min(costs))
    for kernel, cost in zip(kernels, costs, strict=True):
        if cost > limit:
            warnings.warn(
                f"the search skips {kernel}, which would take about {cost / 60:,.0f} "
                "minutes on one core; name it as a candidate to try it",
                stacklevel=4,
            )
    return [kernel for kernel, cost in zip(kernels, costs, strict=True) if cost <= limit]


def recomputes(
    kernel: Kernel, template: SupportVectorMachine, items: Items, workload: Workload
) -> bool:
    """Whether each fold would compute its own values, for want of memory and of products."""
    if template._cache_bytes(len(items)) is None:
        return False
    routes = Routes(_raw_batch(kernel, template, items), workload, fits_in_memory=False)
    return routes.by_matrix <= routes.by_products


def _raw_batch(kernel: Kernel, template: SupportVectorMachine, items: Items) -> Batch:
    # What "auto" will become does not change the cost.
    stand_ins = {name: 1.0 for name, value in kernel.get_params().items() if _auto.is_auto(value)}
    kernel = clone(kernel).set_params(**stand_ins)
    kernel._check()
    return kernel._encode(Encoding([items]), template._workers().on_cpu())
