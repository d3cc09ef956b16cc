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
    "io._model_file": ["load", "save"],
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
    "kernels._function": ["FunctionKernel"],
    "kernels._mercer": ["MercerReport", "check_mercer"],
    "kernels._all_subset": ["AllSubsetKernel"],
    "kernels._all_subsequence": ["AllSubsequenceKernel"],
    "kernels._all_subtree": ["AllSubtreeKernel"],
    "kernels._vectors": ["LinearKernel", "PolynomialKernel", "RBFKernel"],
    "kernels._complete_subtree": ["CompleteSubtreeKernel"],
    "kernels._gap_weighted": ["GapWeightedKernel"],
    "kernels._partial_tree": ["PartialTreeKernel"],
    "kernels._spectrum": ["SpectrumKernel"],
    "kernels._weighted_degree": ["WeightedDegreeKernel"],
    "kernels._windows": ["GappedKmerKernel", "MismatchKernel"],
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
