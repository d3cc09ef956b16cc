"""Kernels as the command line spells them: ``all-subsequence:decay=0.3,normalize=false``."""

import re
import shlex
from contextlib import suppress
from typing import Any

from .._registry import FAMILIES, is_public, kernels_of, public
from ._base import Kernel

_CLASSES = {name: kind for family in FAMILIES for name, kind in kernels_of(family).items()}
_NAMES = {kind: name for name, kind in _CLASSES.items()}


def parse_kernel(spec: str) -> Kernel:
    name, _, settings = spec.partition(":")
    name = name.strip().lower().replace("_", "-")
    if name not in _CLASSES:
        raise ValueError(f"there is no kernel {name!r}; choose from {', '.join(_CLASSES)}")
    kernel = public(_CLASSES[name])._usual()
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
    if not is_public(type(kernel)) or type(kernel).__name__ not in _NAMES:
        return " ".join(str(kernel).split())
    usual = kernel._usual().get_params()
    shown = [
        f"{key}={str(value).lower() if isinstance(value, bool) else value}"
        for key, value in kernel.get_params().items()
        if not isinstance(value, bool) or value != usual[key]
    ]
    return f"{_NAMES[type(kernel).__name__]}:{','.join(shown)}".removesuffix(":")


def flags(kernel: Any, C: float) -> str:
    """Those that repeat a choice."""
    return shlex.join(["--kernel", format_kernel(kernel), "-C", repr(C).removesuffix(".0")])


def _value(text: str) -> object:
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "auto": "auto"}.get(text.lower(), text)
