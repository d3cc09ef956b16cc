"""Kernels as the command line spells them: ``all-subsequence:decay=0.3,normalize=false``."""

import re
from contextlib import suppress

from sklearn.base import clone

from ..kernels._base import Kernel
from ..kernels._choice import PRACTICAL


def _name(kernel: Kernel) -> str:
    words = re.findall("[A-Z][a-z]*", type(kernel).__name__.removesuffix("Kernel"))
    return "-".join(words).lower()


_NAMED = {
    _name(kernel): (family, kernel) for family, kernel in PRACTICAL.items() if family != "vector"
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
        kernel.set_params(**{key: _value(value.lower())})
    return family, kernel


def format_kernel(kernel: Kernel) -> str:
    """A spelling that `parse_kernel` turns back into ``kernel``."""
    settings = kernel.get_params()
    usual = _NAMED[_name(kernel)][1].get_params()
    shown = [
        f"{key}={str(value).lower()}"
        for key, value in settings.items()
        if not isinstance(value, bool) or value != usual[key]
    ]
    return f"{_name(kernel)}:{','.join(shown)}"


def _value(text: str) -> object:
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text, text)
