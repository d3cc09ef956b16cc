"""Exact, fast kernels for strings, trees and sets, with a dual SVM."""

from importlib import import_module

__version__ = "0.1.0"

# Imported on first use: scikit-learn takes a second to load, and `structkern --help` needs none.
# __init__.pyi lists the same names for editors and type checkers.
_PUBLIC = {
    "_errors": [
        "GramWarning",
        "KernelOverflowError",
        "ModelFileError",
        "NotSeparableError",
        "ReadError",
    ],
    "explanation._explain": ["Explanation", "explain"],
    "store._file": ["load", "save"],
    "io._read": ["Dataset", "read"],
    "items._collection": ["as_items"],
    "items._tree": ["Tree"],
    "kernels._algebra": [
        "ExpKernel",
        "FieldKernel",
        "NormalizedKernel",
        "PowerKernel",
        "ProductKernel",
        "ScaledKernel",
        "SumKernel",
    ],
    "kernels._base": ["Kernel"],
    "kernels.custom._pairs": ["FunctionKernel"],
    "kernels._mercer": ["MercerReport", "check_mercer"],
    "kernels.sets._all_subset": ["AllSubsetKernel"],
    "kernels.strings._all_subsequence": ["AllSubsequenceKernel"],
    "kernels.trees._all_subtree": ["AllSubtreeKernel"],
    "kernels.vectors._dot_products": ["LinearKernel", "PolynomialKernel", "RBFKernel"],
    "kernels.trees._complete_subtree": ["CompleteSubtreeKernel"],
    "kernels.strings._gap_weighted": ["GapWeightedKernel"],
    "kernels.trees._partial_tree": ["PartialTreeKernel"],
    "kernels.strings._spectrum": ["SpectrumKernel"],
    "kernels.strings._weighted_degree": ["WeightedDegreeKernel"],
    "kernels.strings._windows": ["GappedKmerKernel", "MismatchKernel"],
    "learn._classifier": ["KernelSVC"],
    "learn._nystroem": ["NystroemFeatures"],
    "learn._regressor": ["KernelSVR"],
    "learn._search": ["KernelSearchCV"],
    "learn._transformer": ["GramTransformer"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
