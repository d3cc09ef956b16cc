"""The compiled loops, and the choice of instruction set.

The numerical Cython sources are built once per instruction set: ``_native.solver`` is the
build of ``solver.pyx`` for the set in use. These modules trust their callers for shapes and
offsets, and release the GIL. Long ones take ``stop``, a ``bytearray`` of one byte, and return
early, with meaningless results, once it is non-zero.
"""

import os
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from .cpu import supported

if TYPE_CHECKING:
    from . import counts as counts
    from . import descent as descent
    from . import gap_features as gap_features
    from . import gap_weighted as gap_weighted
    from . import partial_tree as partial_tree
    from . import solver as solver
    from . import string_losses as string_losses
    from . import subsequence as subsequence
    from . import subset as subset
    from . import subtree as subtree
    from . import tile as tile
    from . import weighted_degree as weighted_degree
    from . import window_losses as window_losses
    from . import window_pairs as window_pairs
    from . import window_profile as window_profile
    from . import window_sweep as window_sweep
    from . import window_table as window_table

SUPPORTED = supported()
VARIABLE = "STRUCTKERN_SIMD"


def instruction_set() -> str:
    """The widest set that this processor has, unless the environment forces another."""
    chosen = os.environ.get(VARIABLE, "").strip().lower() or SUPPORTED[-1]
    if chosen not in SUPPORTED:
        raise ValueError(f"{VARIABLE} is {chosen!r}, but this processor has {', '.join(SUPPORTED)}")
    return chosen


def __getattr__(name: str) -> object:
    if name not in _built():
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}_{instruction_set()}")


@cache
def _built() -> set[str]:
    """The sources that are built per instruction set."""
    names, suffix = [module.name for module in iter_modules(__path__)], f"_{SUPPORTED[0]}"
    return {name.removesuffix(suffix) for name in names if name.endswith(suffix)}
