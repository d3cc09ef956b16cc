"""Kernels as the command line spells them: ``all-subsequence:decay=0.3,normalize=false``."""

import re
import shlex
from contextlib import suppress
from typing import Any

from .._registry import FAMILIES, is_public, kernels_of, public
from ._algebra import RBFOfKernel
from ._base import Kernel

_CLASSES = {name: kind for family in FAMILIES for name, kind in kernels_of(family).items()}
_NAMES = {kind: name for name, kind in _CLASSES.items()}


def parse_kernel(spec: str) -> Kernel:
    name, _, settings = spec.partition(":")
    name = name.strip().lower().replace("_", "-")
    if name not in _CLASSES:
        raise ValueError(f"there is no kernel {name!r}; choose from {', '.join(_CLASSES)}")
    kernel = public(_CLASSES[name])._usual()
    gamma: Any = None
    for setting in filter(None, re.split("[,:]", settings)):
        key, equals, value = (part.strip() for part in setting.partition("="))
        key = key.lower().replace("-", "_")
        if equals and key == "rbf":
            gamma = _value(value)
            continue
        if not equals or key not in kernel.get_params():
            raise ValueError(
                f"cannot read {setting!r} in --kernel: {name} takes NAME=VALUE, "
                f"where NAME is one of {', '.join(kernel.get_params())}, rbf"
            )
        kernel.set_params(**{key: _value(value)})
    return kernel if gamma is None else kernel.rbf(gamma)


def format_kernel(kernel: Any) -> str:
    """A spelling that `parse_kernel` turns back into ``kernel``, or else Python's."""
    inner = kernel.kernel if type(kernel) is RBFOfKernel else kernel
    if not is_public(type(inner)) or type(inner).__name__ not in _NAMES:
        return " ".join(str(kernel).split())
    usual = inner._usual().get_params()
    shown = [
        f"{key}={_text(value)}"
        for key, value in inner.get_params().items()
        if not isinstance(value, bool | None) or value != usual[key]
    ]
    shown += [] if inner is kernel else [f"rbf={kernel.gamma}"]
    return f"{_NAMES[type(inner).__name__]}:{','.join(shown)}".removesuffix(":")


def flags(kernel: Any, C: float) -> str:
    """Those that repeat a choice."""
    return shlex.join(["--kernel", format_kernel(kernel), "-C", repr(C).removesuffix(".0")])


def _text(value: object) -> str:
    if isinstance(value, tuple | list):
        return "/".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _value(text: str) -> object:
    if re.fullmatch(r"[\d.]+ */ *[\d.e+-]+", text):
        return tuple(map(_value, text.split("/")))
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "auto": "auto"}.get(text.lower(), text)
