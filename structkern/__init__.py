"""Exact, fast kernels for strings, trees and sets, with a dual SVM."""

from importlib import import_module
from typing import TYPE_CHECKING

from ._errors import GramWarning, KernelOverflowError, NotSeparableError

if TYPE_CHECKING:
    from .items._tree import Tree
    from .kernels._base import Kernel
    from .kernels._sets import AllSubsetKernel
    from .kernels._strings import AllSubsequenceKernel
    from .kernels._trees import AllSubtreeKernel
    from .learn._classifier import KernelSVC

__version__ = "0.1.0"

__all__ = [
    "AllSubsequenceKernel",
    "AllSubsetKernel",
    "AllSubtreeKernel",
    "GramWarning",
    "Kernel",
    "KernelOverflowError",
    "KernelSVC",
    "NotSeparableError",
    "Tree",
]

# Imported on first use: scikit-learn takes a second to load, and `structkern --help` needs none.
_HOMES = {
    "AllSubsequenceKernel": "kernels._strings",
    "AllSubsetKernel": "kernels._sets",
    "AllSubtreeKernel": "kernels._trees",
    "Kernel": "kernels._base",
    "KernelSVC": "learn._classifier",
    "Tree": "items._tree",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
