"""Kernels as the command line spells them: ``all-subsequence:decay=0.3,normalize=false``."""

import re
from contextlib import suppress
from typing import Any

from sklearn.base import clone

from ._base import Kernel
from ._choice import PRACTICAL
from .strings._gap_weighted import GapWeightedKernel
from .strings._spectrum import SpectrumKernel
from .strings._weighted_degree import WeightedDegreeKernel
from .strings._windows import GappedKmerKernel, MismatchKernel
from .trees._complete_subtree import CompleteSubtreeKernel
from .trees._partial_tree import PartialTreeKernel
from .vectors._dot_products import LinearKernel, PolynomialKernel

_USUAL: list[Kernel] = [
    *PRACTICAL.values(),
    GapWeightedKernel(normalize=True),
    SpectrumKernel(normalize=True),
    MismatchKernel(normalize=True),
    GappedKmerKernel(normalize=True),
    WeightedDegreeKernel(normalize=True),
    CompleteSubtreeKernel(0.4, normalize=True),
    PartialTreeKernel(normalize=True),
    LinearKernel(normalize=True),
    PolynomialKernel(normalize=True),
]


def _name(kernel: object) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", "-", type(kernel).__name__.removesuffix("Kernel")).lower()


_NAMED = {_name(kernel): kernel for kernel in _USUAL}


def parse_kernel(spec: str) -> Kernel:
    name, _, settings = spec.partition(":")
    name = name.strip().lower().replace("_", "-")
    if name not in _NAMED:
        raise ValueError(f"there is no kernel {name!r}; choose from {', '.join(_NAMED)}")
    kernel = clone(_NAMED[name])
    for setting in filter(None, re.split("[,:]", settings)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.lower().replace("-", "_")
        if not equals or key not in kernel.get_params():
            raise ValueError(
                f"cannot read {setting!r} in --kernel: {name} takes NAME=VALUE, "
                f"where NAME is one of {', '.join(kernel.get_params())}"
            )
        kernel.set_params(**{key: _value(value)})
    return kernel


def format_kernel(kernel: Any) -> str:
    """A spelling that `parse_kernel` turns back into ``kernel``, or else Python's."""
    if _name(kernel) not in _NAMED:
        return " ".join(str(kernel).split())
    usual = _NAMED[_name(kernel)].get_params()
    shown = [
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in kernel.get_params().items()
        if not isinstance(value, bool) or value != usual[key]
    ]
    return f"{_name(kernel)}:{','.join(shown)}".removesuffix(":")


def _value(text: str) -> object:
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "auto": "auto"}.get(text.lower(), text)
