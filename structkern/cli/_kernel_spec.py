"""Kernels as the command line spells them: ``all-subsequence:decay=0.3,normalize=false``."""

import re
from contextlib import suppress

from sklearn.base import clone

from ..kernels._base import Kernel
from ..kernels._choice import PRACTICAL
from ..kernels._complete_subtree import CompleteSubtreeKernel
from ..kernels._gap_weighted import GapWeightedKernel
from ..kernels._partial_tree import PartialTreeKernel
from ..kernels._spectrum import SpectrumKernel
from ..kernels._weighted_degree import WeightedDegreeKernel
from ..kernels._windows import GappedKmerKernel, MismatchKernel


def _name(kernel: Kernel) -> str:
    words = re.findall("[A-Z][a-z]*", type(kernel).__name__.removesuffix("Kernel"))
    return "-".join(words).lower()


_FAMILIES: dict[str, list[Kernel]] = {
    "string": [
        PRACTICAL["string"],
        GapWeightedKernel(normalize=True),
        SpectrumKernel(normalize=True),
        MismatchKernel(normalize=True),
        GappedKmerKernel(normalize=True),
        WeightedDegreeKernel(normalize=True),
    ],
    "tree": [
        PRACTICAL["tree"],
        CompleteSubtreeKernel(0.4, normalize=True),
        PartialTreeKernel(normalize=True),
    ],
    "set": [PRACTICAL["set"]],
}
_NAMED = {
    _name(kernel): (family, kernel) for family, kernels in _FAMILIES.items() for kernel in kernels
}


def parse_kernel(spec: str) -> tuple[str, Kernel]:
    """The family of items that the kernel takes, and the kernel."""
    name, _, settings = spec.partition(":")
    name = name.strip().lower().replace("_", "-")
    if name not in _NAMED:
        raise ValueError(f"there is no kernel {name!r}; choose from {', '.join(_NAMED)}")
    family, kernel = _NAMED[name][0], clone(_NAMED[name][1])
    for setting in filter(None, re.split("[,:]", settings)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.lower().replace("-", "_")
        if not equals or key not in kernel.get_params():
            raise ValueError(
                f"cannot read {setting!r} in --kernel: {name} takes NAME=VALUE, "
                f"where NAME is one of {', '.join(kernel.get_params())}"
            )
        kernel.set_params(**{key: _value(value)})
    return family, kernel


def format_kernel(kernel: Kernel) -> str:
    """A spelling that `parse_kernel` turns back into ``kernel``."""
    settings = kernel.get_params()
    usual = _NAMED[_name(kernel)][1].get_params()
    shown = [
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in settings.items()
        if not isinstance(value, bool) or value != usual[key]
    ]
    return f"{_name(kernel)}:{','.join(shown)}"


def _value(text: str) -> object:
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "auto": "auto"}.get(text.lower(), text)
